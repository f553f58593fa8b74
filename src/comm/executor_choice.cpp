#include "comm/executor_choice.hpp"

#include <algorithm>
#include <utility>

#include "comm/placement.hpp"
#include "linden/error.hpp"

namespace linden {
namespace {

/// Whether the action went without a ResourceError: `auto` passes over what the machine lacks.
template <class Action>
bool succeeds(const Action& action) {
  try {
    action();
  } catch (const ResourceError&) {
    return false;
  }
  return true;
}

}  // namespace

ExecutorChoice::ExecutorChoice(const Communicator& comm, const Communicator& node, std::string_view backend,
                               std::vector<DeviceSource> candidates)
    : comm_(comm), node_(node) {
  std::vector<gpu::DeviceInfo> devices;
  comm.together([&] {
    if (is_device_backend(backend)) {
      devices = device_source(backend).devices();
    } else {
      usual_ = Executor::named(backend == "auto" ? "cpu" : backend);
    }
  });
  if (comm.any(!devices.empty())) {
    const int device = place(devices);
    comm.together([&] {
      if (device >= 0) usual_ = device_source(backend).open(device);
    });
  } else if (comm.all(backend == "auto" && !candidates.empty())) {
    untried_ = std::move(candidates);
  }
}

int ExecutorChoice::place(const std::vector<gpu::DeviceInfo>& devices) const {
  return place_ranks(node_.all_gather(view_devices(devices)))[node_.rank()];
}

const Executor& ExecutorChoice::for_rows(GlobalIndex rows) {
  if (rows / comm_.size() < least_rows_for_a_gpu) return *usual_;
  if (!untried_.empty()) try_gpus(std::exchange(untried_, {}));
  return gpu_ ? *gpu_ : *usual_;
}

void ExecutorChoice::try_gpus(const std::vector<DeviceSource>& candidates) {
  std::vector<gpu::DeviceInfo> devices;
  const auto source = std::ranges::find_if(candidates, [&](const DeviceSource& candidate) {
    return succeeds([&] { devices = candidate.devices(); }) && devices.front().is_gpu;
  });
  if (!comm_.all(source != candidates.end())) return;
  const int device = place(devices);
  // A launcher may show each rank only its own device, so numbers do not tell who shares one.
  const std::string& address = devices[device].pci_address;
  const std::size_t identity = address.empty() ? device : std::hash<std::string>()(address);
  if (comm_.any(std::ranges::count(node_.all_gather(identity), identity) > most_ranks_for_a_gpu)) return;
  if (!comm_.all(succeeds([&] { gpu_ = source->open(device); }))) gpu_.reset();
}

}  // namespace linden
