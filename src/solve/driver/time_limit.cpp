#include "solve/driver/time_limit.hpp"

#include <optional>

#include "core/timer.hpp"
#include "linden/cancellation.hpp"

namespace linden {

bool factors_in_time(const Communicator& comm, double max_seconds, const std::function<void()>& work) {
  std::optional<Timer> timer;
  bool out_of_time = false;
  const std::function<bool()> clock = [&] {
    if (!timer) timer.emplace();
    return out_of_time = timer->seconds() >= max_seconds;
  };
  try {
    const CancellationScope scope(max_seconds > 0 ? clock : nullptr);
    work();
    return true;
  } catch (const Cancelled&) {
    if (!comm.any(out_of_time)) throw;
    return false;
  }
}

}  // namespace linden
