// The `cuda` back end: every kernel, compiled for NVIDIA's GPUs.

#include <cuda_runtime.h>
#include <dlfcn.h>

#include <string>

#include "linden/error.hpp"

#define RUNTIME(Name) cuda##Name

namespace {

struct Vendor {
  static constexpr const char* name = "cuda";
  using Properties = cudaDeviceProp;
  using PointerAttributes = cudaPointerAttributes;

  // The runtime cannot tell that a thread has no device yet, and would start device 0 to restore it. So the
  // driver is asked for the thread's context. With none to restore, Linden's stays, as a GPU-aware MPI needs
  // one.
  using Current = void*;
  template <class Function>
  static Function* from_driver(const char* name) {
    static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
    return driver ? reinterpret_cast<Function*>(dlsym(driver, name)) : nullptr;
  }
  static Current current() {
    static const auto get = from_driver<int(Current*)>("cuCtxGetCurrent");
    Current context = nullptr;
    return get && get(&context) == 0 ? context : nullptr;
  }
  static void restore(Current context) {
    static const auto set = from_driver<int(Current)>("cuCtxSetCurrent");
    if (context && set) set(context);
  }
  static int callers_device() {
    int device = -1;
    return current() && cudaGetDevice(&device) == cudaSuccess ? device : -1;
  }

  __device__ static int group_size() { return 32; }
  __device__ static int shuffle(int word, int lane) { return __shfl_sync(0xffffffff, word, lane); }
  __device__ static unsigned ballot(bool vote) { return __ballot_sync(0xffffffff, vote); }
  __device__ static void group_barrier() { __syncwarp(); }

  /// With unified addressing, which all supported devices have, kernels use the host's address.
  static cudaError_t allocate_pinned(void** block, std::size_t bytes) {
    return cudaHostAlloc(block, bytes, cudaHostAllocMapped | cudaHostAllocPortable);
  }
  static cudaError_t free_pinned(void* block) { return cudaFreeHost(block); }

  /// The driver compiles the library's PTX for devices newer than any that it was built for.
  static void require_code_for(const Properties& device) {
    constexpr int built_for[] = {__CUDA_ARCH_LIST__};
    if (const int capability = 10 * device.major + device.minor; capability < built_for[0] / 10) {
      throw linden::ResourceError(std::string("the cuda back end needs sm_") +
                                  std::to_string(built_for[0] / 10) + " or later, but " + device.name +
                                  " is sm_" + std::to_string(capability) +
                                  "; add that to LINDEN_CUDA_ARCHITECTURES and build again");
    }
  }

  static std::string why_absent(const std::string& cause) {
    const auto text = [](int version) {
      return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
    };
    int driver = 0;
    cudaDriverGetVersion(&driver);
    const std::string need = "it needs an NVIDIA GPU and a driver for CUDA " +
                             text(CUDART_VERSION / 1000 * 1000) + " or later, but ";
    if (driver == 0) return need + "no driver is installed";
    return need + (driver / 1000 < CUDART_VERSION / 1000 ? "the driver is for CUDA " + text(driver) : cause);
  }
};

}  // namespace

#include "exec/cuda/runtime_platform.hpp"

LINDEN_EXPORT_PLATFORM(linden::gpu::RuntimePlatform)
