#pragma once

#include <optional>

#include "sparse/ghosted_csr.hpp"
#include "sparse/spgemm.hpp"

namespace linden {

/// A square matrix's rows as one block, with the diagonal of every column and the entry (j, i) for each (i,
/// j).
template <class T>
class MirroredCsr {
 public:
  /// Collective.
  explicit MirroredCsr(const Matrix<T>& A)
      : rows_(to_ghosted(A)), diagonal_(linden::diagonal(data_of(A).owned)) {
    diagonal_.resize(halo().extent());
    halo().scatter_forward(diagonal_);
    if (comm_of(A.layout()).size() > 1) transposed_ = transpose(A);
  }

  const Csr<T>& block() const { return rows_.block; }
  const Halo& halo() const { return *rows_.halo; }
  /// Of an owned row or a ghost.
  Accumulator<T> diagonal(LocalIndex column) const { return diagonal_[column]; }

  /// The entry (column, row), for an owned row.
  Accumulator<T> mirrored(LocalIndex row, LocalIndex column) const {
    if (column < block().rows()) return block().at(column, row);
    const MatrixData<T>& other = data_of(transposed_.value());
    const std::span<const GlobalIndex> ghosts = other.halo->ghosts();
    const auto found = std::ranges::lower_bound(ghosts, halo().global(column));
    if (found == ghosts.end() || *found != halo().global(column)) return 0;
    return other.ghost.at(row, static_cast<LocalIndex>(found - ghosts.begin()));
  }

  /// Whether √|a(i, j) a(j, i)| is above `share` times √|a(i, i) a(j, j)|, which no scaling of rows or
  /// columns changes.
  bool couples_both_ways(LocalIndex row, Offset position, double share) const {
    const LocalIndex column = block().index(position);
    const auto root = [](Accumulator<T> value) { return std::sqrt(std::abs(value)); };
    return root(block().value(position)) * root(mirrored(row, column)) >
           share * root(diagonal(row)) * root(diagonal(column));
  }

 private:
  GhostedCsr<T> rows_;
  HostVector<T> diagonal_;
  std::optional<Matrix<T>> transposed_;
};

}  // namespace linden
