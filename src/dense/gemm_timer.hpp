#pragma once

#include <vector>

#include "dense/scheduler.hpp"

namespace linden::dense {

/// Times a scheduler on GEMMs shaped like LU's updates. Rates are flop/s. Not collective, and not
/// inside `Scheduler::run`. It clears the scheduler's throughput counters.
class GemmTimer {
 public:
  /// `for_all_at_once` allocates the extra matrices that `together` needs.
  GemmTimer(Scheduler& scheduler, Scalar scalar, Offset block, bool for_all_at_once = false);

  /// One worker while the others rest, at its best; a device with the operands in its own memory.
  double alone(int worker, double seconds);
  /// All workers at once, with the operands on the host. Each call sizes its GEMMs from the last
  /// one's pace, so the first reads low.
  double together(double seconds);
  /// Quickly: each device alone, then the sum of the cores.
  std::vector<double> devices_then_cores();

 private:
  AnyGemmArgs args_for(int column, Offset rows) const;

  Scheduler& scheduler_;
  AnyGemmArgs first_;  ///< The first block column's GEMM; the others differ only in C.
  int columns_;
  double pace_ = 0;
  std::shared_ptr<std::byte> memory_;
};

}  // namespace linden::dense
