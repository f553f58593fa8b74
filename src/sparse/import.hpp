#pragma once

// Matrices from a caller's arrays, which are checked as they are copied.

#include <span>
#include <string_view>

#include "sparse/matrix_data.hpp"

namespace linden {

/// A caller's 32- or 64-bit indices, counted from `base`. `name` stands for them in errors.
class Indices {
 public:
  template <class Index>
  Indices(std::string_view name, std::span<const Index> indices, int base = 0)
      : name_(name),
        data_(indices.data()),
        size_(std::ssize(indices)),
        base_(base),
        wide_(sizeof(Index) == 8) {}

  std::string_view name() const { return name_; }
  Offset size() const { return size_; }
  int base() const { return base_; }
  std::int64_t as_given(Offset k) const {
    return wide_ ? static_cast<const std::int64_t*>(data_)[k] : static_cast<const std::int32_t*>(data_)[k];
  }
  /// Counted from zero.
  std::int64_t operator[](Offset k) const {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(as_given(k)) - base_);
  }
  /// The same, but refused unless it is one of `count`.
  std::int64_t below(std::int64_t count, Offset k) const {
    const std::int64_t index = (*this)[k];
    if (index < 0 || index >= count) refuse(count, k);
    return index;
  }

 private:
  [[noreturn]] void refuse(std::int64_t count, Offset k) const;

  std::string_view name_;
  const void* data_;
  Offset size_;
  int base_;
  bool wide_;
};

/// A caller's values, with the name and the base that errors use.
template <class T>
struct Values {
  std::string_view name;
  std::span<const T> values;
  int base = 0;
};

template <class T>
struct Imported {
  Matrix<T> matrix;
  bool in_order = false;  ///< The matrix stores its entries just as they were given.
};

/// Where each of `rows` rows starts among `columns`, counted from zero, and where the last ends.
HostVector<Offset> import_offsets(const Indices& given, LocalIndex rows, const Indices& columns);

/// A square matrix from this rank's compressed rows, with global columns in any order. Repeated
/// entries are summed. Collective, as are the others.
template <class T>
Imported<T> import_rows(const Layout& layout, const Indices& offsets, const Indices& columns,
                        const Values<T>& values);

/// Any rank may give any entry.
template <class T>
Imported<T> import_triplets(const Layout& layout, const Indices& rows, const Indices& columns,
                            const Values<T>& values);

/// Other values for a matrix that was imported in order.
template <class T>
Matrix<T> import_values(const Matrix<T>& A, const Values<T>& values);

}  // namespace linden
