// The `sycl` back end: every kernel, compiled for Intel's GPUs and any other device that takes SPIR-V.

#include <sycl/sycl.hpp>

#include <algorithm>
#include <mutex>
#include <string>
#include <string_view>

#include "exec/device_fault.hpp"
#include "exec/gpu/launchers.hpp"
#include "linden/error.hpp"

namespace linden::gpu {
namespace {

constexpr int lanes = 32;

struct SyclThread {
  static constexpr int block_size = 256;
  sycl::nd_item<1> item;

  int index() const { return static_cast<int>(item.get_local_linear_id()); }
  int block() const { return static_cast<int>(item.get_group_linear_id()); }
  int blocks() const { return static_cast<int>(item.get_group_range(0)); }
  int group_size() const { return lanes; }
  std::uint64_t ballot(bool vote) const {
    const sycl::sub_group group = item.get_sub_group();
    return sycl::reduce_over_group(group, std::uint64_t{vote} << group.get_local_linear_id(),
                                   sycl::bit_or<>());
  }
  void group_barrier() const { sycl::group_barrier(item.get_sub_group()); }
  void barrier() const { sycl::group_barrier(item.get_group()); }
  void fence() const { sycl::atomic_fence(sycl::memory_order::acq_rel, sycl::memory_scope::device); }
  unsigned increment(unsigned* counter) const {
    return sycl::atomic_ref<unsigned, sycl::memory_order::relaxed, sycl::memory_scope::device,
                            sycl::access::address_space::global_space>(*counter)++;
  }
  template <class V>
  V shuffle(const V& value, int lane) const {
    return sycl::select_from_group(item.get_sub_group(), value, lane);
  }
};

template <class Program>
struct Entry {
  Program program;
  sycl::local_accessor<typename Program::Shared> shared;
  [[sycl::reqd_sub_group_size(lanes)]] void operator()(sycl::nd_item<1> item) const {
    program.run(SyclThread{item}, shared[0]);
  }
};

/// The runtime has a code for a failed allocation of its own, but names the driver's only in its message.
bool lacks_memory(const sycl::exception& error) {
  const std::string_view text = error.what();
  return error.code() == sycl::errc::memory_allocation || text.find("OUT_OF_DEVICE_MEMORY") != text.npos ||
         text.find("OUT_OF_HOST_MEMORY") != text.npos;
}

template <class Action>
auto checked(const char* what, const Action& action) {
  try {
    return action();
  } catch (const sycl::exception& error) {
    const std::string message = std::string("sycl failed to ") + what + ": " + error.what();
    if (lacks_memory(error)) throw ResourceError(message);
    throw DeviceFault(message);
  }
}

bool suits(const sycl::device& device) {
  const std::vector<std::size_t> sizes = device.get_info<sycl::info::device::sub_group_sizes>();
  return device.has(sycl::aspect::fp64) && device.has(sycl::aspect::usm_device_allocations) &&
         device.has(sycl::aspect::usm_host_allocations) &&
         std::count(sizes.begin(), sizes.end(), lanes) > 0 &&
         device.get_info<sycl::info::device::max_work_group_size>() >= SyclThread::block_size;
}

/// Those of one platform, since a GPU shows under both Level Zero and OpenCL. Processors come last.
std::vector<sycl::device> usable_devices() {
  for (const auto type : {sycl::info::device_type::gpu, sycl::info::device_type::cpu}) {
    for (const sycl::platform& platform : sycl::platform::get_platforms()) {
      std::vector<sycl::device> devices = platform.get_devices(type);
      std::erase_if(devices, [](const sycl::device& device) { return !suits(device); });
      if (!devices.empty()) return devices;
    }
  }
  return {};
}

DeviceInfo describe(const sycl::device& device) {
  namespace intel = sycl::ext::intel::info::device;
  // A GPU's compute unit is a vector engine, which holds eight sub-groups.
  const auto units = static_cast<int>(device.get_info<sycl::info::device::max_compute_units>());
  return {.name = device.get_info<sycl::info::device::name>(),
          .pci_address =
              device.has(sycl::aspect::ext_intel_pci_address) ? device.get_info<intel::pci_address>() : "",
          .memory_bytes = device.get_info<sycl::info::device::global_mem_size>(),
          .group_size = lanes,
          .resident_threads = units * (device.is_gpu() ? 8 * lanes : 2 * SyclThread::block_size),
          .is_gpu = device.is_gpu()};
}

void rethrow_first(const sycl::exception_list& errors) {
  if (errors.size() > 0) std::rethrow_exception(*errors.begin());
}

class SyclDevice final : public Driver {
 public:
  using Thread = SyclThread;
  explicit SyclDevice(const sycl::device& device)
      : info_(describe(device)), queue_(device, rethrow_first, sycl::property::queue::in_order()) {}

  const DeviceInfo& info() const override { return info_; }
  void add_kernels(KernelTable& table) override { gpu::add_kernels(table); }

  void* reserve(std::size_t bytes, Memory memory) override {
    constexpr std::size_t alignment = 256;
    const auto kind = memory == Memory::device ? sycl::usm::alloc::device : sycl::usm::alloc::host;
    return checked("allocate memory", [&]() -> void* {
      try {
        return sycl::aligned_alloc(alignment, bytes, queue_, kind);
      } catch (const sycl::exception& error) {
        if (!lacks_memory(error)) throw;
        return nullptr;
      }
    });
  }
  void free(void* block, Memory /*memory*/) noexcept override { sycl::free(block, queue_); }

  /// Not every runtime can tell; the device's whole memory then stands in.
  std::size_t free_bytes() override {
    const sycl::device device = queue_.get_device();
    if (!device.has(sycl::aspect::ext_intel_free_memory)) return info_.memory_bytes;
    return checked("measure its free memory",
                   [&] { return device.get_info<sycl::ext::intel::info::device::free_memory>(); });
  }

  std::string unreachable(const void* pointer) override {
    return checked("look a pointer up", [&]() -> std::string {
      const sycl::device own = queue_.get_device();
      const sycl::usm::alloc kind = sycl::get_pointer_type(pointer, queue_.get_context());
      if (kind == sycl::usm::alloc::device && sycl::get_pointer_device(pointer, queue_.get_context()) != own)
        return "another device's memory";
      // A processor could read it, but is used to rehearse for GPUs.
      const bool reaches_host = own.is_gpu() && own.has(sycl::aspect::usm_system_allocations);
      return kind != sycl::usm::alloc::unknown || reaches_host ? ""
                                                               : "host memory, or in another SYCL context's";
    });
  }

  void* native_stream() override { return &queue_; }

  void copy(void* to, const void* from, std::size_t bytes, Direction /*direction*/) override {
    if (to != from) checked("copy", [&] { queue_.memcpy(to, from, bytes); });
  }
  void synchronize() override {
    checked("finish its work", [&] { queue_.wait_and_throw(); });
  }
  void record_event() override {
    const std::lock_guard lock(event_mutex_);
    event_ = checked("record an event", [&] { return queue_.ext_oneapi_submit_barrier(); });
  }
  void wait_for_event() override {
    const std::lock_guard lock(event_mutex_);
    checked("reach an event", [&] { event_.wait_and_throw(); });
  }

  template <class Program>
  int resident_blocks() const {
    return std::max(info_.resident_threads / Thread::block_size, 1);
  }

  template <class Program>
  void launch(const Program& program, int blocks) {
    const sycl::nd_range<1> range(static_cast<std::size_t>(blocks) * Thread::block_size, Thread::block_size);
    checked("launch a kernel", [&] {
      queue_.submit([&](sycl::handler& handler) {
        handler.parallel_for(range, Entry<Program>{program, {1, handler}});
      });
    });
  }

 private:
  DeviceInfo info_;
  sycl::queue queue_;
  std::mutex event_mutex_;
  sycl::event event_;
};

struct SyclPlatform final : Platform {
  std::vector<DeviceInfo> devices() const override {
    std::vector<DeviceInfo> found;
    checked("list its devices", [&] {
      for (const sycl::device& device : usable_devices()) found.push_back(describe(device));
    });
    if (found.empty())
      throw ResourceError(
          "it needs a device with double precision and sub-groups of 32, but its runtime sees none");
    return found;
  }

  std::unique_ptr<Driver> open(int device) const override {
    return checked("open a device",
                   [&] { return std::make_unique<SyclDevice>(usable_devices().at(device)); });
  }
};

template <class Kernel>
constexpr Launcher launcher_of = launch_kernel<SyclDevice, Kernel>;

}  // namespace
}  // namespace linden::gpu

LINDEN_EXPORT_PLATFORM(linden::gpu::SyclPlatform)
