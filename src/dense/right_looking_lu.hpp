#pragma once

#include <array>
#include <optional>

#include "dense/broadcast.hpp"
#include "dense/panel.hpp"
#include "dense/row_exchange.hpp"

namespace linden::dense {

/// The order of work in a right-looking LU, after Endo, Nukada, Matsuoka and Maruyama (2010): the
/// driver factors panels and communicates, and leaves the updates to the scheduler as one job for each block
/// column and step. A job waits only for the one before it on its column, so steps overlap.
template <class T>
class RightLookingLu {
 public:
  /// The most steps under way at once, each with its own panel.
  static constexpr int steps_at_once = 3;

  RightLookingLu(DenseMatrix<T>& A, std::span<GlobalIndex> pivots, Options options);

  /// On the scheduler's driver. Collective over the grid.
  void run(const std::function<void(double)>& progress);
  std::optional<GlobalIndex> zero_pivot() const { return factorizer_.zero_pivot(); }

 private:
  struct Step {
    Offset k = 0;
    MatrixView<T> top, below;  ///< The panel: its diagonal block, and this rank's rows under that.
    Broadcast broadcast;
    std::optional<RowExchange> exchange;
    std::vector<Scheduler::JobHandle> jobs;
    std::vector<DeviceClient*> holders;  ///< The devices that have a copy of `below`.
  };
  /// The state of one of this rank's block columns.
  struct Column {
    Scheduler::JobHandle last_job;
    int device = -1;  ///< Where its rows below the current step live, if not on the host.
  };

  Step& step(Offset k) { return steps_[k % steps_at_once]; }
  Column& state_of(Offset j) { return columns_[A_.columns().blocks_before(j)]; }
  std::span<GlobalIndex> pivots_of(Offset k) const {
    return pivots_.subspan(A_.rows().start(k), A_.rows().width(k));
  }
  /// Where block (k, j) of U is on this rank.
  MatrixView<T> u_of(Offset k, Offset j) const;

  void start_panel(Offset k);
  void await_panel(Step& step);
  void update(Step& step, std::span<const Offset> columns, bool urgent);
  void exchange_rows(const Step& step, std::span<const Offset> columns);
  void submit(Step& step, Offset j, bool urgent);
  void retire(Step& step);

  void move_shares_to_devices();
  /// For a column that lives on a device: the rows that a step's exchange reads, or has changed.
  void fetch_rows(const Step& step, Offset j, int device) const;
  void store_rows(const Step& step, Offset j, int device) const;

  /// Works on updates, and keeps the messages moving.
  void help_until(const std::function<bool()>& condition);
  void await(const Scheduler::JobHandle& job);

  DenseMatrix<T>& A_;
  Scheduler& scheduler_;
  std::span<GlobalIndex> pivots_;
  Options options_;
  PanelFactorizer<T> factorizer_;
  /// Buffers for data of other ranks: each step's panel, and a block of U for each column.
  Offset panel_rows_;
  std::shared_ptr<T> panels_, u_blocks_;
  HostVector<T> buffer_;
  std::array<Step, steps_at_once> steps_;
  std::vector<Column> columns_;
  std::vector<int>
      device_of_column_;  ///< For each column, the device whose share it is; a larger number is the host.
};

}  // namespace linden::dense
