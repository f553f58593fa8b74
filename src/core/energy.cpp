#include "core/energy.hpp"

#include <condition_variable>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "core/shared_library.hpp"
#include "core/signals.hpp"

namespace linden {
namespace {

namespace fs = std::filesystem;
using Reading = std::optional<std::uint64_t>;

/// A hardware counter that only rises, until it wraps.
class Counter {
 public:
  Counter(std::function<Reading()> read, double joules_per_tick, Reading range)
      : read_(std::move(read)), joules_per_tick_(joules_per_tick), range_(range) {
    restart();
  }

  void restart() {
    last_ = read_();
    ticks_ = 0;
  }

  /// After a reading that fails, the total is unknown until a restart.
  void sample() {
    if (!last_) return;
    Reading now = read_();
    if (now && *now < *last_ && !range_) now.reset();
    if (now) ticks_ += *now >= *last_ ? *now - *last_ : *range_ - *last_ + *now;
    last_ = now;
  }

  std::optional<double> joules() const {
    return last_ ? std::optional(static_cast<double>(ticks_) * joules_per_tick_) : std::nullopt;
  }

 private:
  std::function<Reading()> read_;
  double joules_per_tick_;
  Reading range_, last_;
  std::uint64_t ticks_ = 0;
};

template <class Value>
std::optional<Value> first_word(const fs::path& path) {
  Value value{};
  return std::ifstream(path) >> value ? std::optional(value) : std::nullopt;
}

/// The other zones (core, uncore, psys, and the twins under intel-rapl-mmio) overlap these. AMD's
/// processors use the same names.
std::vector<Counter> rapl_counters(const fs::path& powercap) {
  std::vector<Counter> counters;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(powercap, absent)) {
    const fs::path& zone = entry.path();
    if (!zone.filename().string().starts_with("intel-rapl:")) continue;
    const std::string name = first_word<std::string>(zone / "name").value_or("");
    if (!name.starts_with("package") && name != "dram") continue;
    counters.emplace_back([file = zone / "energy_uj"] { return first_word<std::uint64_t>(file); }, 1e-6,
                          first_word<std::uint64_t>(zone / "max_energy_range_uj"));
  }
  return counters;
}

std::vector<Counter> nvml_counters(const std::string& path) {
  int (*start)() = nullptr;
  int (*count_devices)(unsigned*) = nullptr;
  int (*open_device)(unsigned, void**) = nullptr;
  int (*read_millijoules)(void*, unsigned long long*) = nullptr;
  const SharedLibrary nvml{path};
  unsigned count = 0;
  if (!nvml.find("nvmlInit_v2", start) || !nvml.find("nvmlDeviceGetCount_v2", count_devices) ||
      !nvml.find("nvmlDeviceGetHandleByIndex_v2", open_device) ||
      !nvml.find("nvmlDeviceGetTotalEnergyConsumption", read_millijoules) || start() != 0 ||
      count_devices(&count) != 0) {
    return {};
  }
  std::vector<Counter> counters;
  for (unsigned index = 0; index < count; ++index) {
    void* device = nullptr;
    if (open_device(index, &device) != 0) continue;  // The device belongs to another job.
    const auto read = [=] {
      unsigned long long millijoules = 0;
      return read_millijoules(device, &millijoules) == 0 ? Reading(millijoules) : std::nullopt;
    };
    counters.emplace_back(read, 1e-3, std::nullopt);
  }
  return counters;
}

/// Unknown if any counter is, since a partial sum would be taken for the total. Also unknown if it is zero,
/// which is what the counters of a virtual machine give.
std::optional<double> total_of(std::vector<Counter>& counters) {
  double total = 0;
  for (Counter& counter : counters) {
    counter.sample();
    if (!counter.joules()) return std::nullopt;
    total += *counter.joules();
  }
  return total > 0 ? std::optional(total) : std::nullopt;
}

}  // namespace

struct EnergyMeter::State {
  std::vector<Counter> processors, devices;
  std::mutex mutex;
  std::condition_variable_any stopping;
  std::jthread sampler;
};

EnergyMeter::EnergyMeter(const EnergySources& sources) : state_(std::make_unique<State>()) {
  state_->processors = rapl_counters(sources.powercap);
  state_->devices = nvml_counters(sources.nvml);
  if (state_->processors.empty()) return;
  const BlockedSignals blocked;
  state_->sampler =
      std::jthread([&state = *state_, interval = sources.interval](const std::stop_token& stop) {
        std::unique_lock lock(state.mutex);
        while (!state.stopping.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) {
          for (Counter& counter : state.processors) counter.sample();
        }
      });
}

EnergyMeter::~EnergyMeter() = default;

Energy EnergyMeter::read() {
  const std::lock_guard lock(state_->mutex);
  return {.processors = total_of(state_->processors), .devices = total_of(state_->devices)};
}

void EnergyMeter::restart() {
  const std::lock_guard lock(state_->mutex);
  for (Counter& counter : state_->processors) counter.restart();
  for (Counter& counter : state_->devices) counter.restart();
}

}  // namespace linden
