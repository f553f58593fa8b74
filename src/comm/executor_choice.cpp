#include "comm/executor_choice.hpp"

#include <algorithm>
#include <utility>

#include "comm/mpi_devices.hpp"
#include "comm/placement.hpp"
#include "core/fail.hpp"

namespace linden {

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
    finalize_mpi_before_runtimes();
  } else if (comm.all(backend == "auto" && !candidates.empty())) {
    untried_ = std::move(candidates);
  }
}

int ExecutorChoice::place(const std::vector<gpu::DeviceInfo>& devices) const {
  const int near = place_ranks(node_.all_gather(view_devices(devices)))[node_.rank()];
  const auto current = std::ranges::find_if(devices, &gpu::DeviceInfo::is_current);
  return current == devices.end() ? near : static_cast<int>(current - devices.begin());
}

const Executor& ExecutorChoice::for_rows(GlobalIndex rows) {
  if (rows / comm_.size() < least_rows_for_a_gpu) return *usual_;
  try {
    if (!untried_.empty()) open_gpu(std::exchange(untried_, {}));
  } catch (const ResourceError& error) {
    gpu_.reset();
    no_gpu_ = error.what();
  }
  return gpu_ && passed_over(rows).empty() ? *gpu_ : *usual_;
}

std::string ExecutorChoice::passed_over(GlobalIndex rows) const {
  if (!gpu_ && untried_.empty()) return no_gpu_;
  const GlobalIndex share = rows / comm_.size();
  if (share < least_rows_for_a_gpu) return fmt::format("a rank has under {} rows", least_rows_for_a_gpu);
  constexpr double gib = 1 << 30;
  const double bytes = least_bytes_per_row * static_cast<double>(share);
  if (!gpu_ || bytes <= gpu_bytes_) return "";
  return fmt::format("a rank needs at least {:.1f} GiB of its memory, and has {:.1f}", bytes / gib,
                     gpu_bytes_ / gib);
}

void ExecutorChoice::open_gpu(const std::vector<DeviceSource>& candidates) {
  std::vector<gpu::DeviceInfo> devices;
  const DeviceSource* source = nullptr;
  comm_.together([&] {
    std::string cause;
    for (const DeviceSource& candidate : candidates) {
      try {
        devices = candidate.devices();
        if (!devices.front().is_gpu) fail<ResourceError>("{} is no GPU", devices.front().name);
        source = &candidate;
        return;
      } catch (const ResourceError& error) {
        cause = error.what();
      }
    }
    throw ResourceError(cause);
  });
  const int device = place(devices);
  // A launcher may show each rank only its own device, so numbers do not tell who shares one.
  const std::string& address = devices[device].pci_address;
  const std::size_t identity = address.empty() ? device : std::hash<std::string>()(address);
  const auto sharers = std::ranges::count(node_.all_gather(identity), identity);
  if (comm_.any(sharers > most_ranks_for_a_gpu))
    fail<ResourceError>("more than {} ranks would share one", most_ranks_for_a_gpu);
  gpu_bytes_ = comm_.min(static_cast<double>(devices[device].memory_bytes) / static_cast<double>(sharers));
  comm_.together([&] { gpu_ = source->open(device); });
  finalize_mpi_before_runtimes();
}

}  // namespace linden
