#include "sampling/run/queue.hpp"

#include <algorithm>

namespace linden::sampling {

std::optional<SampleRange> TaskQueue::draw(int worker, double seconds_left) {
  constexpr double usual_task_seconds = 0.03;  // Short enough for an interruption to be prompt.
  const std::lock_guard lock(mutex_);
  for (SampleRange& span : spans_) {
    const auto [speed, grain, capacity] = throughputs_[worker][span.level];
    if (span.count == 0 || grain == 0 || seconds_left <= 0) continue;
    if (speed > 0 && (grain / speed > seconds_left || is_better_left_to_others(worker, span.level))) continue;
    const double fair = speed * std::min(seconds_to_finish(-1) / 2, seconds_left);
    const double wanted = std::min(fair, std::max<double>(capacity, speed * usual_task_seconds));
    const std::int64_t grains = std::max<std::int64_t>(1, static_cast<std::int64_t>(wanted) / grain);
    const SampleRange task{span.level, span.first, std::min(span.count, grains * grain)};
    span.first += task.count;
    span.count -= task.count;
    return task;
  }
  working_[worker] = false;
  return std::nullopt;
}

void TaskQueue::report(int worker, const SampleRange& task, double seconds) {
  const std::lock_guard lock(mutex_);
  WorkerThroughput& throughput = throughputs_[worker][task.level];
  // Lanes that stay empty take as long as the others.
  const std::int64_t lanes = (task.count + throughput.grain - 1) / throughput.grain * throughput.grain;
  const double speed = static_cast<double>(lanes) / std::max(seconds, 1e-9);
  throughput.speed = throughput.speed == 0 ? speed : (throughput.speed + speed) / 2;
}

double TaskQueue::seconds_to_finish(int except) const {
  double seconds = 0;
  for (const SampleRange& span : spans_) {
    double speed = 0;
    for (int worker = 0; worker < std::ssize(working_) && span.count > 0; ++worker)
      speed += working_[worker] && worker != except ? throughputs_[worker][span.level].speed : 0;
    if (speed > 0) seconds += static_cast<double>(span.count) / speed;
  }
  return seconds;
}

// The fastest of those still working never declines, so every sample finds a worker.
bool TaskQueue::is_better_left_to_others(int worker, int level) const {
  const WorkerThroughput& mine = throughputs_[worker][level];
  bool outpaced = false;
  for (int other = 0; other < std::ssize(working_); ++other)
    outpaced |= working_[other] && throughputs_[other][level].speed > 2 * mine.speed;
  return outpaced && mine.grain / mine.speed > seconds_to_finish(worker);
}

}  // namespace linden::sampling
