#include "dense/gemm_trial.hpp"

#include <algorithm>

#include "core/parallel.hpp"
#include "dense/matrix.hpp"

namespace linden::dense {
namespace {

constexpr Offset fewest_rows = 96;

}  // namespace

GemmTrial::GemmTrial(Crew& crew, Scalar scalar, Offset block, bool for_all_at_once)
    : crew_(crew), columns_(for_all_at_once ? 2 + crew.workers() : 1) {
  with_type(scalar, [&]<class T>(T /*zero*/) {
    const Offset rows = (crew.has_gpu() ? 8 : 12) * block, stride = DenseMatrix<T>::stride_for(block);
    const Offset count = (block + (1 + columns_) * rows) * stride;
    memory_ = crew.allocate<std::byte>(count * sizeof(T));
    const Block<T> all{reinterpret_cast<T*>(memory_.get()), count / stride, block, stride};
    // Varied bits draw as much power as a real matrix, and so run at its clock.
    parallel_for(count, [&](Offset i) {
      all.data[i] = T(static_cast<Real<T>>(i * 7919 % 1009) / 1009 - Real<T>(0.5));
    });
    first_ = Product::of(all.part(block, 0, rows, block), all.part(0, 0, block, block),
                         all.part(block + rows, 0, rows, block));
  });
}

Product GemmTrial::product(int column, Offset rows) const {
  Product product = first_.rows(0, rows);
  product.c += column * first_.m * first_.c_stride * first_.entry_bytes();
  return product;
}

double GemmTrial::alone(int worker, double seconds) {
  DeviceClient* device = worker >= crew_.cores() ? &crew_.device(worker - crew_.cores()) : nullptr;
  const bool held = device && device->hold({first_.b, first_.c + first_.c_bytes()});
  double best = 0;
  crew_.run([&] {
    // The products grow until they are long enough to time. The first one only warms up.
    Offset rows = std::min(fewest_rows, first_.m);
    const Timer all;
    for (int round = 0; round < 2 || all.seconds() < seconds; ++round) {
      crew_.clear_tallies();
      const Crew::Ticket job = crew_.submit({.product = product(0, rows), .only_for = worker});
      crew_.help_until([&] { return Crew::is_done(job); });
      const Crew::Tally tally = crew_.tally(worker).flops > 0 ? crew_.tally(worker) : crew_.tally(0);
      const bool grows = tally.seconds < seconds / 8 && rows < first_.m;
      best = grows || round == 0 ? tally.rate() : std::max(best, tally.rate());
      if (grows) rows = std::min(2 * rows, first_.m);
    }
  });
  if (held) crew_.attempt([&] { device->release(first_.b); });
  crew_.rethrow_failure();
  return best;
}

double GemmTrial::together(double seconds) {
  const double affordable_rows = pace_ * seconds / columns_ / first_.flops_per_row();
  const Offset rows = std::min(std::max(static_cast<Offset>(affordable_rows), fewest_rows), first_.m);
  const Timer timer;
  crew_.clear_tallies();
  crew_.run([&] {
    std::vector<Crew::Ticket> jobs(columns_);
    for (int turn = 0; turn < columns_ || timer.seconds() < seconds; ++turn) {
      Crew::Ticket& job = jobs[turn % columns_];
      crew_.help_until([&] { return Crew::is_done(job); });
      job = crew_.submit({.product = product(turn % columns_, rows)});
    }
    crew_.help_until([&] { return std::ranges::all_of(jobs, Crew::is_done); });
  });
  crew_.rethrow_failure();
  double rate = 0, flops = 0;
  for (int worker = 0; worker < crew_.workers(); ++worker) {
    rate += crew_.tally(worker).rate();
    flops += crew_.tally(worker).flops;
  }
  pace_ = flops / timer.seconds();
  return rate;
}

std::vector<double> GemmTrial::devices_then_cores() {
  constexpr double seconds = 0.01;
  std::vector<double> speeds(crew_.devices() + 1);
  for (int device = 0; device < crew_.devices(); ++device)
    speeds[device] = alone(crew_.worker_of_device(device), seconds);
  speeds.back() = crew_.cores() * alone(0, seconds);
  return speeds;
}

}  // namespace linden::dense
