#pragma once

#include <algorithm>
#include <memory>
#include <span>

#include "core/scalar.hpp"
#include "graph/pattern.hpp"

namespace linden {

/// One rank's block of a matrix, in CSR format in host memory. Pattern and values never change and are shared
/// by copies; fast formats and factors are derived from them.
template <class T>
class Csr {
 public:
  Csr() : Csr(Pattern{}, {}) {}
  Csr(Pattern pattern, HostVector<T> values)
      : Csr(std::make_shared<const Pattern>(std::move(pattern)), std::move(values)) {}
  Csr(std::shared_ptr<const Pattern> pattern, HostVector<T> values)
      : Csr(std::make_shared<const HostVector<T>>(std::move(values)), std::move(pattern)) {}
  /// For a caller that reuses the values' memory once every copy is gone.
  Csr(std::shared_ptr<const HostVector<T>> values, std::shared_ptr<const Pattern> pattern)
      : pattern_(std::move(pattern)),
        owner_(std::move(values)),
        offsets_(pattern_->offsets),
        indices_(pattern_->indices),
        values_(*owner_) {}

  LocalIndex rows() const { return static_cast<LocalIndex>(offsets_.size() - 1); }
  LocalIndex columns() const { return pattern_->columns; }
  Offset nonzeros() const { return offsets_.back(); }

  /// Row i's entries are at the positions [begin(i), end(i)).
  Offset begin(LocalIndex row) const { return offsets_[row]; }
  Offset end(LocalIndex row) const { return offsets_[row + 1]; }
  LocalIndex length(LocalIndex row) const { return static_cast<LocalIndex>(end(row) - begin(row)); }
  LocalIndex index(Offset position) const { return indices_[position]; }
  T value(Offset position) const { return values_[position]; }

  /// The position of the row's first entry at or after `column`; `end(row)` if there is none.
  Offset lower_bound(LocalIndex row, LocalIndex column) const {
    return std::lower_bound(indices_.data() + begin(row), indices_.data() + end(row), column) -
           indices_.data();
  }
  /// Zero where nothing is stored.
  T at(LocalIndex row, LocalIndex column) const {
    const Offset position = lower_bound(row, column);
    return position < end(row) && index(position) == column ? value(position) : T(0);
  }

  std::span<const Offset> offsets() const { return offsets_; }
  std::span<const LocalIndex> indices() const { return indices_; }
  std::span<const T> values() const { return values_; }
  const std::shared_ptr<const Pattern>& pattern() const { return pattern_; }
  std::shared_ptr<const void> values_owner() const { return owner_; }

 private:
  std::shared_ptr<const Pattern> pattern_;
  std::shared_ptr<const HostVector<T>> owner_;
  std::span<const Offset> offsets_;
  std::span<const LocalIndex> indices_;
  std::span<const T> values_;
};

/// The entries (i, i), zero where none is stored.
template <class T>
HostVector<T> diagonal(const Csr<T>& A);

/// Not conjugated.
template <class T>
Csr<T> transpose(const Csr<T>& A);

/// The same pattern with the values in another precision.
template <class To, class From>
Csr<To> convert(const Csr<From>& A);

/// Row i of the result is row `perm[i]` of A, and column j of A becomes column `iperm[j]`.
/// Either may be empty, for no change; `perm` may pick only some rows.
template <class T>
Csr<T> permute(const Csr<T>& A, std::span<const LocalIndex> perm, std::span<const LocalIndex> iperm);

/// A block with no entries.
template <class T>
Csr<T> empty_block(LocalIndex rows, LocalIndex columns = 0);

}  // namespace linden
