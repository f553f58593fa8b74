#include "dense/gemm_timer.hpp"

#include <algorithm>

#include "core/parallel.hpp"
#include "dense/matrix.hpp"

namespace linden::dense {
namespace {

constexpr Offset fewest_rows = 96;

}  // namespace

GemmTimer::GemmTimer(Scheduler& scheduler, Scalar scalar, Offset block, bool for_all_at_once)
    : scheduler_(scheduler), columns_(for_all_at_once ? 2 + scheduler.workers() : 1) {
  with_type(scalar, [&]<class T>(T /*zero*/) {
    const Offset rows = (scheduler.has_gpu() ? 8 : 12) * block, stride = DenseMatrix<T>::stride_for(block);
    const Offset count = (block + (1 + columns_) * rows) * stride;
    memory_ = scheduler.allocate<std::byte>(count * sizeof(T));
    const MatrixView<T> all{reinterpret_cast<T*>(memory_.get()), count / stride, block, stride};
    // Varied bits draw as much power as a real matrix, and so run at its clock.
    parallel_for(count, [&](Offset i) {
      all.data[i] = T(static_cast<Real<T>>(i * 7919 % 1009) / 1009 - Real<T>(0.5));
    });
    first_ = AnyGemmArgs::of(all.part(block, 0, rows, block), all.part(0, 0, block, block),
                             all.part(block + rows, 0, rows, block));
  });
}

AnyGemmArgs GemmTimer::args_for(int column, Offset rows) const {
  AnyGemmArgs args = first_.rows(0, rows);
  args.c += column * first_.m * first_.c_stride * first_.entry_bytes();
  return args;
}

double GemmTimer::alone(int worker, double seconds) {
  DeviceClient* device =
      worker >= scheduler_.cores() ? &scheduler_.device(worker - scheduler_.cores()) : nullptr;
  const bool held = device && device->hold({first_.b, first_.c + first_.c_bytes()});
  double best = 0;
  scheduler_.run([&] {
    // The GEMMs grow until they are long enough to time. The first one only warms up.
    Offset rows = std::min(fewest_rows, first_.m);
    const Timer all;
    for (int round = 0; round < 2 || all.seconds() < seconds; ++round) {
      scheduler_.reset_throughput();
      const Scheduler::JobHandle job = scheduler_.submit({.gemm = args_for(0, rows), .only_for = worker});
      scheduler_.help_until([&] { return Scheduler::is_done(job); });
      const Scheduler::Throughput throughput =
          scheduler_.throughput(worker).flops > 0 ? scheduler_.throughput(worker) : scheduler_.throughput(0);
      const bool grows = throughput.seconds < seconds / 8 && rows < first_.m;
      best = grows || round == 0 ? throughput.rate() : std::max(best, throughput.rate());
      if (grows) rows = std::min(2 * rows, first_.m);
    }
  });
  if (held) scheduler_.run_guarded([&] { device->release(first_.b); });
  scheduler_.rethrow_failure();
  return best;
}

double GemmTimer::together(double seconds) {
  const double affordable_rows = pace_ * seconds / columns_ / first_.flops_per_row();
  const Offset rows = std::min(std::max(static_cast<Offset>(affordable_rows), fewest_rows), first_.m);
  const Timer timer;
  scheduler_.reset_throughput();
  scheduler_.run([&] {
    std::vector<Scheduler::JobHandle> jobs(columns_);
    for (int turn = 0; turn < columns_ || timer.seconds() < seconds; ++turn) {
      Scheduler::JobHandle& job = jobs[turn % columns_];
      scheduler_.help_until([&] { return Scheduler::is_done(job); });
      job = scheduler_.submit({.gemm = args_for(turn % columns_, rows)});
    }
    scheduler_.help_until([&] { return std::ranges::all_of(jobs, Scheduler::is_done); });
  });
  scheduler_.rethrow_failure();
  double rate = 0, flops = 0;
  for (int worker = 0; worker < scheduler_.workers(); ++worker) {
    rate += scheduler_.throughput(worker).rate();
    flops += scheduler_.throughput(worker).flops;
  }
  pace_ = flops / timer.seconds();
  return rate;
}

std::vector<double> GemmTimer::devices_then_cores() {
  constexpr double seconds = 0.01;
  std::vector<double> speeds(scheduler_.devices() + 1);
  for (int device = 0; device < scheduler_.devices(); ++device)
    speeds[device] = alone(scheduler_.worker_of_device(device), seconds);
  speeds.back() = scheduler_.cores() * alone(0, seconds);
  return speeds;
}

}  // namespace linden::dense
