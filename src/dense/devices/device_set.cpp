#include "dense/devices/device_set.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "comm/placement.hpp"
#include "core/fail.hpp"
#include "exec/devices.hpp"

namespace linden::dense {
namespace {

/// The devices that a rank sees.
struct VisibleDevices {
  std::vector<gpu::DeviceInfo> devices;
  std::function<std::vector<Executor>(int device)> open_streams;
};

VisibleDevices devices_of(const DeviceSource& source) {
  return {source.devices(), [source](int device) {
            std::vector<Executor> streams;
            std::generate_n(std::back_inserter(streams), DeviceServer::lanes,
                            [&] { return source.open(device); });
            return streams;
          }};
}

VisibleDevices find_devices(std::string_view backend, const Options& options) {
  if (is_device_backend(backend)) return devices_of(device_source(backend));
  if (backend == "emulated") {
    // Each executor is a device of its own, with one stream.
    return {std::vector<gpu::DeviceInfo>(options.devices < 0 ? 1 : options.devices),
            [](int /*device*/) { return std::vector{Executor::named("emulated")}; }};
  }
  for (const DeviceSource& source :
       backend == "auto" ? likely_device_sources() : std::vector<DeviceSource>()) {
    try {
      if (VisibleDevices visible = devices_of(source); visible.devices.front().is_gpu) return visible;
    } catch (const ResourceError&) {
      continue;  // "auto" passes over what the machine lacks.
    }
  }
  return {};
}

/// A launcher may show each rank only its own devices, so their numbers do not tell which are the same.
std::size_t identity_of(const VisibleDevices& visible, int device) {
  const std::string& address = visible.devices[device].pci_address;
  return address.empty() ? device + 1 : std::hash<std::string>()(address);
}

}  // namespace

DeviceSet DeviceSet::of_node(const Communicator& comm, std::string_view backend, const Options& options) {
  DeviceSet set;
  VisibleDevices visible;
  comm.together([&] {
    if (options.devices != 0) visible = find_devices(backend, options);
  });
  if (options.devices > 0 && options.devices < std::ssize(visible.devices))
    visible.devices.resize(options.devices);
  if (!comm.any(!visible.devices.empty())) return set;

  // Each rank takes a device near it. Any that are left over go to the ranks in turn.
  const Communicator node = comm.split_by_node();
  const int first = place_ranks(node.all_gather(view_devices(visible.devices)))[node.rank()];
  const std::size_t identity = first < 0 ? 0 : identity_of(visible, first);
  const std::vector<std::size_t> firsts = node.all_gather(identity);
  std::set<std::size_t> taken(firsts.begin(), firsts.end());
  std::vector<int> own;
  for (bool any_taken = true; any_taken;) {
    const std::size_t before = taken.size();
    for (int rank = 0; rank < node.size(); ++rank) {
      std::vector<std::size_t> claim;
      for (int device = 0; rank == node.rank() && claim.empty() && device < std::ssize(visible.devices);
           ++device) {
        if (taken.contains(identity_of(visible, device))) continue;
        claim.push_back(identity_of(visible, device));
        own.push_back(device);
      }
      node.broadcast(claim, rank);
      taken.insert(claim.begin(), claim.end());
    }
    any_taken = taken.size() > before;
  }

  const Communicator sharers =
      node.split(static_cast<int>(std::ranges::find(firsts, identity) - firsts.begin()));
  std::string address;
  const auto serve = [&](int device, int ranks) {
    return set.servers
        .emplace_back(std::make_unique<DeviceServer>(visible.open_streams(device), ranks, options.priority))
        ->address();
  };
  comm.together([&] {
    if (first >= 0 && sharers.rank() == 0) address = serve(first, sharers.size());
  });
  sharers.broadcast(address);
  comm.together([&] {
    if (first >= 0) set.clients.push_back(std::make_unique<DeviceClient>(address));
    for (const int device : own) set.clients.push_back(std::make_unique<DeviceClient>(serve(device, 1)));
  });
  return set;
}

DeviceSet DeviceSet::of_executor(const Executor& executor, const Options& options) {
  DeviceSet set;
  if (executor.is_host() || options.devices == 0) return set;
  set.servers.push_back(std::make_unique<DeviceServer>(std::vector{executor}, 1, options.priority));
  set.clients.push_back(std::make_unique<DeviceClient>(set.servers[0]->address()));
  return set;
}

std::shared_ptr<void> DeviceSet::allocate(std::size_t bytes) const {
  if (clients.empty() || bytes == 0)
    return {allocate_host(bytes), [bytes](void* memory) { release_host(memory, bytes); }};
  // The file has no name, so it ends with the last process that has it mapped.
  const Descriptor file(memfd_create("linden", MFD_CLOEXEC));
  if (file.get() < 0 || ftruncate(file.get(), static_cast<off_t>(bytes)) != 0)
    fail<ResourceError>("could not make {} MiB of shared memory: {}", (bytes >> 20) + 1,
                        std::strerror(errno));
  std::shared_ptr<void> memory = map_shared(file, bytes);
  for (const auto& client : clients) {
    client->attach(file, {static_cast<std::byte*>(memory.get()), bytes});
    memory = {memory.get(), [&device = *client, mapping = memory](void* start) { device.detach(start); }};
  }
  return memory;
}

}  // namespace linden::dense
