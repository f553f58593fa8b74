#pragma once

#include <functional>
#include <memory>
#include <span>

#include "dense/grid.hpp"
#include "dense/scheduler.hpp"
#include "linden/layout.hpp"

namespace linden::dense {

/// A square matrix on a grid of ranks. A rank's part of each block column is one piece of memory,
/// stored by rows. So a panel is sent, and a tile is copied to a device, without packing, and
/// exchanging two rows moves whole cache lines.
template <class T>
class DenseMatrix {
 public:
  /// The entries are left unset. The grid and the scheduler must outlive it. Collective.
  DenseMatrix(const ProcessGrid& grid, Scheduler& scheduler, GlobalIndex order, Offset block);

  /// The entries from one row of a block column to the next.
  static Offset stride_for(Offset block);

  const ProcessGrid& grid() const { return grid_; }
  Scheduler& scheduler() const { return scheduler_; }
  GlobalIndex order() const { return order_; }
  Offset block() const { return block_; }
  Offset stride() const { return stride_; }
  const BlockDistribution& rows() const { return rows_; }
  const BlockDistribution& columns() const { return columns_; }

  /// This rank's rows of block column `k`, which it owns.
  MatrixView<T> column(Offset k) const {
    const Offset height = rows_.local_size();
    return {data_.get() + columns_.blocks_before(k) * height * stride_, height, columns_.width(k), stride_};
  }

  /// Calls `body(k, first, count)` on all threads, for ranges of local rows of each block column of this
  /// rank's. Calls that run at the same time have different rows.
  void for_each_piece(const std::function<void(Offset k, Offset first, Offset count)>& body) const;

  /// Takes the entries from ranks that own whole rows. `write_row(i, row)` is given `order()` zeros for
  /// the i-th of this rank's rows of `layout`, on any thread. Collective.
  void assign_rows(const Layout& layout, const std::function<void(LocalIndex, T*)>& write_row);

  /// y = A x. Every rank has all of both. Collective.
  void multiply(std::span<const T> x, std::span<T> y) const;

 private:
  const ProcessGrid& grid_;
  Scheduler& scheduler_;
  GlobalIndex order_;
  Offset block_, stride_;
  BlockDistribution rows_, columns_;
  std::shared_ptr<T> data_;
};

/// Replaces each rank's values with the sums over all ranks. Collective.
template <class T>
void sum_over(const Communicator& comm, std::span<T> values);

}  // namespace linden::dense
