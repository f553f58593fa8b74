#include "sampling/run/queue.hpp"

#include <algorithm>

namespace linden::sampling {

std::optional<Span> Queue::draw(int worker, double seconds_left) {
  constexpr double usual_task_seconds = 0.03;  // Short enough for an interruption to be prompt.
  const std::lock_guard lock(mutex_);
  for (Span& span : spans_) {
    const auto [speed, grain, capacity] = abilities_[worker][span.level];
    if (span.count == 0 || grain == 0 || seconds_left <= 0) continue;
    if (speed > 0 && (grain / speed > seconds_left || is_better_left_to_others(worker, span.level))) continue;
    const double fair = speed * std::min(seconds_to_finish(-1) / 2, seconds_left);
    const double wanted = std::min(fair, std::max<double>(capacity, speed * usual_task_seconds));
    const std::int64_t grains = std::max<std::int64_t>(1, static_cast<std::int64_t>(wanted) / grain);
    const Span task{span.level, span.first, std::min(span.count, grains * grain)};
    span.first += task.count, span.count -= task.count;
    return task;
  }
  working_[worker] = false;
  return std::nullopt;
}

void Queue::report(int worker, const Span& task, double seconds) {
  const std::lock_guard lock(mutex_);
  Ability& ability = abilities_[worker][task.level];
  // Lanes that stay empty take as long as the others.
  const std::int64_t lanes = (task.count + ability.grain - 1) / ability.grain * ability.grain;
  const double speed = static_cast<double>(lanes) / std::max(seconds, 1e-9);
  ability.speed = ability.speed == 0 ? speed : (ability.speed + speed) / 2;
}

double Queue::seconds_to_finish(int except) const {
  double seconds = 0;
  for (const Span& span : spans_) {
    double speed = 0;
    for (int worker = 0; worker < std::ssize(working_) && span.count > 0; ++worker)
      speed += working_[worker] && worker != except ? abilities_[worker][span.level].speed : 0;
    if (speed > 0) seconds += static_cast<double>(span.count) / speed;
  }
  return seconds;
}

// The fastest of those still working never declines, so every sample finds a worker.
bool Queue::is_better_left_to_others(int worker, int level) const {
  const Ability& mine = abilities_[worker][level];
  bool outpaced = false;
  for (int other = 0; other < std::ssize(working_); ++other)
    outpaced |= working_[other] && abilities_[other][level].speed > 2 * mine.speed;
  return outpaced && mine.grain / mine.speed > seconds_to_finish(worker);
}

}  // namespace linden::sampling
