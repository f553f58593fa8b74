#pragma once

// The devices of CUDA, and of HIP, whose runtime is CUDA's under other names. The including file
// defines RUNTIME(Name) to spell those names, and a struct `Vendor` with what differs.

#include <algorithm>
#include <deque>
#include <string>
#include <vector>

#include "exec/device_fault.hpp"
#include "exec/gpu/launchers.hpp"

namespace linden::gpu {
namespace {

using RuntimeStatus = RUNTIME(Error_t);

struct RuntimeThread {
  static constexpr int block_size = 256;

  LINDEN_DEVICE int index() const { return threadIdx.x; }
  LINDEN_DEVICE int block() const { return blockIdx.x; }
  LINDEN_DEVICE int blocks() const { return gridDim.x; }
  LINDEN_DEVICE int group_size() const { return Vendor::group_size(); }
  LINDEN_DEVICE std::uint64_t ballot(bool vote) const { return Vendor::ballot(vote); }
  LINDEN_DEVICE void group_barrier() const { Vendor::group_barrier(); }
  LINDEN_DEVICE void barrier() const { __syncthreads(); }
  LINDEN_DEVICE unsigned increment(unsigned* counter) const { return atomicAdd(counter, 1U); }
  LINDEN_DEVICE void fence() const { __threadfence(); }

  template <class V>
  LINDEN_DEVICE V shuffle(V value, int lane) const {
    static_assert(sizeof(V) % sizeof(int) == 0);
    int words[sizeof(V) / sizeof(int)];
    __builtin_memcpy(words, &value, sizeof value);
    LINDEN_UNROLL
    for (int& word : words) word = Vendor::shuffle(word, lane);
    __builtin_memcpy(&value, words, sizeof value);
    return value;
  }
};

// Without the second bound, ptxas squeezes kernels into 32 registers by issuing their loads one by one.
template <class Program>
__global__ void __launch_bounds__(RuntimeThread::block_size, 2) run_program(const Program program) {
  __shared__ typename Program::Shared shared;
  program.run(RuntimeThread{}, shared);
}

/// Clears the error, unless it has ruined the context, so that it is not blamed on a later call.
std::string explain(RuntimeStatus status) {
  static_cast<void>(RUNTIME(GetLastError)());
  return std::string(RUNTIME(GetErrorString)(status)) + " (error " + std::to_string(status) + ")";
}

void check(RuntimeStatus status, const char* action) {
  if (status == RUNTIME(Success)) return;
  const std::string message = std::string(Vendor::name) + " failed to " + action + ": " + explain(status);
  if (status == RUNTIME(ErrorMemoryAllocation)) throw ResourceError(message);
  throw DeviceFault(message);
}

/// Makes a device the thread's current one while it lives. That belongs to the caller, whose own runtime
/// shares it with Linden's.
class Selection {
 public:
  explicit Selection(int device) { check(RUNTIME(SetDevice)(device), "open a device"); }
  Selection(const Selection&) = delete;
  Selection& operator=(const Selection&) = delete;
  ~Selection() { Vendor::restore(callers_); }

 private:
  Vendor::Current callers_ = Vendor::current();
};

Vendor::Properties properties_of(int device) {
  Vendor::Properties properties{};
  check(RUNTIME(GetDeviceProperties)(&properties, device), "describe a device");
  return properties;
}

DeviceInfo describe(int device, const Vendor::Properties& properties) {
  char address[32] = {};
  check(RUNTIME(DeviceGetPCIBusId)(address, sizeof address, device), "locate a device");
  DeviceInfo info;
  info.name = properties.name;
  info.pci_address = address;
  info.memory_bytes = properties.totalGlobalMem;
  info.group_size = properties.warpSize;
  info.resident_threads = properties.multiProcessorCount * properties.maxThreadsPerMultiProcessor;
  return info;
}

/// A chain of kernels. It is built node by node, since capturing a stream would restrict what the caller's
/// other threads may do meanwhile.
class RuntimeGraph final : public Graph {
 public:
  RuntimeGraph(int device, RUNTIME(Stream_t) stream) : device_(device), stream_(stream) {
    const Selection selection(device_);
    check(RUNTIME(GraphCreate)(&graph_, 0), "make a graph");
  }
  RuntimeGraph(const RuntimeGraph&) = delete;
  RuntimeGraph& operator=(const RuntimeGraph&) = delete;
  ~RuntimeGraph() override {
    // Only CUDA promises to put off the release of a graph that still runs.
    if (executable_) static_cast<void>(RUNTIME(StreamSynchronize)(stream_));
    if (executable_) static_cast<void>(RUNTIME(GraphExecDestroy)(executable_));
    static_cast<void>(RUNTIME(GraphDestroy)(graph_));
  }

  void add(void* function, const void* program, std::size_t bytes, int blocks) {
    const Selection selection(device_);
    Arguments& kept = arguments_.emplace_back();
    kept.program.assign(static_cast<const char*>(program), static_cast<const char*>(program) + bytes);
    kept.list[0] = kept.program.data();
    RUNTIME(KernelNodeParams) node{};
    node.func = function;
    node.gridDim = dim3(blocks);
    node.blockDim = dim3(RuntimeThread::block_size);
    node.kernelParams = kept.list;
    const RUNTIME(GraphNode_t) before = last_;
    check(RUNTIME(GraphAddKernelNode)(&last_, graph_, before ? &before : nullptr, before ? 1 : 0, &node),
          "add a kernel to a graph");
  }

  void launch() override {
    if (!last_) return;
    const Selection selection(device_);
    if (!executable_) check(RUNTIME(GraphInstantiateWithFlags)(&executable_, graph_, 0), "finish a graph");
    check(RUNTIME(GraphLaunch)(executable_, stream_), "launch a graph");
  }

 private:
  /// Kept, since only CUDA promises to copy them.
  struct Arguments {
    std::vector<char> program;
    void* list[1];
  };

  int device_;
  RUNTIME(Stream_t) stream_;
  RUNTIME(Graph_t) graph_ = nullptr;
  RUNTIME(GraphExec_t) executable_ = nullptr;
  RUNTIME(GraphNode_t) last_ = nullptr;
  std::deque<Arguments> arguments_;
};

class RuntimeDevice final : public Driver {
 public:
  using Thread = RuntimeThread;

  explicit RuntimeDevice(int device) : device_(device) {
    const auto properties = properties_of(device);
    info_ = describe(device, properties);
    multiprocessors_ = properties.multiProcessorCount;
    reaches_host_ = properties.pageableMemoryAccess != 0;
    Vendor::require_code_for(properties);
    const Selection selection(device_);
    check(RUNTIME(StreamCreateWithFlags)(&stream_, RUNTIME(StreamNonBlocking)), "make a stream");
    check(RUNTIME(EventCreateWithFlags)(&event_, RUNTIME(EventDisableTiming)), "make an event");
  }

  // At a program's exit the runtime may be gone already, and with it all that is freed here.
  ~RuntimeDevice() override {
    static_cast<void>(RUNTIME(EventDestroy)(event_));
    static_cast<void>(RUNTIME(StreamDestroy)(stream_));
  }

  const DeviceInfo& info() const override { return info_; }
  void add_kernels(KernelTable& table) override { gpu::add_kernels(table); }

  void* reserve(std::size_t bytes, Memory memory) override {
    const Selection selection(device_);
    void* block = nullptr;
    const RuntimeStatus status =
        memory == Memory::device ? RUNTIME(Malloc)(&block, bytes) : Vendor::allocate_pinned(&block, bytes);
    if (status == RUNTIME(ErrorMemoryAllocation)) {
      static_cast<void>(RUNTIME(GetLastError)());
      return nullptr;
    }
    check(status, "allocate memory");
    return block;
  }

  void free(void* block, Memory memory) noexcept override {
    static_cast<void>(memory == Memory::device ? RUNTIME(Free)(block) : Vendor::free_pinned(block));
  }

  std::size_t free_bytes() override {
    const Selection selection(device_);
    std::size_t available = 0, total = 0;
    check(RUNTIME(MemGetInfo)(&available, &total), "measure its free memory");
    return available;
  }

  bool lock_pages(void* memory, std::size_t bytes) override {
    const Selection selection(device_);
    const bool locked =
        RUNTIME(HostRegister)(memory, bytes, RUNTIME(HostRegisterPortable)) == RUNTIME(Success);
    if (!locked) static_cast<void>(RUNTIME(GetLastError)());
    return locked;
  }
  void unlock_pages(void* memory) noexcept override { static_cast<void>(RUNTIME(HostUnregister)(memory)); }
  void as_current(const std::function<void()>& work) override {
    const Selection selection(device_);
    work();
  }

  std::string unreachable(const void* pointer) override {
    const Selection selection(device_);
    Vendor::PointerAttributes found{};
    if (RUNTIME(PointerGetAttributes)(&found, pointer) != RUNTIME(Success)) {
      static_cast<void>(RUNTIME(GetLastError)());
      found = {};
    }
    if (found.devicePointer && !found.hostPointer && found.device != device_)
      return "the memory of device " + std::to_string(found.device) + ", while Linden works on device " +
             std::to_string(device_);
    return found.devicePointer || reaches_host_ ? "" : "host memory";
  }

  void* native_stream() override { return stream_; }
  std::unique_ptr<Graph> make_graph() override { return std::make_unique<RuntimeGraph>(device_, stream_); }

  void copy(void* to, const void* from, std::size_t bytes, Direction /*direction*/) override {
    const Selection selection(device_);
    // The runtime tells the direction from the addresses, since the device's side may be in its Overflow.
    if (to != from) check(RUNTIME(MemcpyAsync)(to, from, bytes, RUNTIME(MemcpyDefault), stream_), "copy");
  }

  void synchronize() override { check(RUNTIME(StreamSynchronize)(stream_), "finish its work"); }
  void record_event() override {
    const Selection selection(device_);
    check(RUNTIME(EventRecord)(event_, stream_), "record an event");
  }
  void wait_for_event() override { check(RUNTIME(EventSynchronize)(event_), "reach an event"); }

  template <class Program>
  int resident_blocks() {
    static const int on_each = [&] {
      const Selection selection(device_);
      int blocks = 0;
      check(RUNTIME(OccupancyMaxActiveBlocksPerMultiprocessor)(&blocks, run_program<Program>,
                                                               Thread::block_size, 0),
            "load a kernel");
      return std::max(blocks, 1);
    }();
    return on_each * multiprocessors_;
  }

  template <class Program>
  void launch(Program program, int blocks) {
    const Selection selection(device_);
    void* arguments[] = {&program};
    check(RUNTIME(LaunchKernel)(reinterpret_cast<const void*>(&run_program<Program>), dim3(blocks),
                                dim3(Thread::block_size), arguments, 0, stream_),
          "launch a kernel");
  }

  template <class Program>
  void add(Graph& graph, const Program& program, int blocks) {
    static_cast<RuntimeGraph&>(graph).add(reinterpret_cast<void*>(&run_program<Program>), &program,
                                          sizeof program, blocks);
  }

 private:
  int device_, multiprocessors_ = 0;
  bool reaches_host_ = false;  ///< Kernels may use any of its memory, as on Grace Hopper.
  DeviceInfo info_;
  RUNTIME(Stream_t) stream_ = nullptr;
  RUNTIME(Event_t) event_ = nullptr;
};

struct RuntimePlatform final : Platform {
  std::vector<DeviceInfo> devices() const override {
    int count = 0;
    const RuntimeStatus status = RUNTIME(GetDeviceCount)(&count);
    if (status != RUNTIME(Success) || count == 0) {
      const bool none = status == RUNTIME(Success) || status == RUNTIME(ErrorNoDevice);
      throw ResourceError(Vendor::why_absent(none ? "its driver sees no device" : explain(status)));
    }
    std::vector<DeviceInfo> found;
    for (int device = 0; device < count; ++device) found.push_back(describe(device, properties_of(device)));
    if (const int current = Vendor::callers_device(); current >= 0 && current < count)
      found[current].is_current = true;
    return found;
  }

  std::unique_ptr<Driver> open(int device) const override { return std::make_unique<RuntimeDevice>(device); }
};

template <class Kernel>
constexpr Launcher launcher_of = launch_kernel<RuntimeDevice, Kernel>;

}  // namespace
}  // namespace linden::gpu
