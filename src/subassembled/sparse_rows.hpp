#pragma once

#include "sparse/spmv/csr_arrays.hpp"

namespace linden::subassembled {

/// Doubly compressed rows (DCSR): only rows with entries are stored, so a product touches only those.
template <class T>
class SparseRows {
 public:
  struct Position {
    LocalIndex row, column;
  };

  SparseRows() = default;
  /// `positions` are in the order of their rows. The values are ones until `set_values`.
  SparseRows(const Executor& executor, std::span<const Position> positions) {
    std::vector<LocalIndex> rows, indices;
    std::vector<Offset> offsets;
    for (const auto& [row, column] : positions) {
      if (rows.empty() || rows.back() != row) {
        rows.push_back(row);
        offsets.push_back(std::ssize(indices));
      }
      indices.push_back(column);
    }
    offsets.push_back(std::ssize(indices));
    rows_ = upload(executor, std::move(rows));
    entries_.offsets = upload(executor, std::move(offsets));
    entries_.indices = upload(executor, std::move(indices));
    set_values(executor, HostVector<T>(positions.size(), T(1)));
  }

  void set_values(const Executor& executor, HostVector<T> values) {
    entries_.values = upload(executor, std::move(values));
  }

  /// y += A x.
  void add(const Executor& executor, const T* x, T* y) const { apply(executor, x, y, kernels::Update::add); }
  /// y -= A x.
  void subtract(const Executor& executor, const T* x, T* y) const {
    apply(executor, x, y, kernels::Update::residual);
  }

 private:
  void apply(const Executor& executor, const T* x, T* y, kernels::Update update) const {
    executor.map(static_cast<LocalIndex>(rows_.size()),
                 kernels::GhostSpmv<T>{.A = entries_.view(),
                                       .rows = rows_.data(),
                                       .ghosts = x,
                                       .v = {.x = nullptr, .y = y, .update = update}});
  }

  Array<const LocalIndex> rows_;
  CsrArrays<T> entries_;
};

}  // namespace linden::subassembled
