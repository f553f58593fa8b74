// The `hip` back end: every kernel, compiled for AMD's GPUs.

// Before HIP's header, whose macro __noinline__ breaks that of GCC 12.
#include <memory>
#include <string>

// clang-format off
#include <hip/hip_runtime.h>
// clang-format on

#include "linden/error.hpp"

#define RUNTIME(Name) hip##Name
// hipcc drops the quotes from a definition on its command line.
#define QUOTED(words) #words
#define TEXT_OF(macro) QUOTED(macro)

namespace {

struct Vendor {
  static constexpr const char* name = "hip";
  using Properties = hipDeviceProp_t;
  using PointerAttributes = hipPointerAttribute_t;

  using Current = int;
  static Current current() {
    int device = 0;
    return hipGetDevice(&device) == hipSuccess ? device : 0;
  }
  static void restore(Current device) { static_cast<void>(hipSetDevice(device)); }
  /// Device 0 is also that of a thread that has chosen none.
  static int callers_device() { return current() > 0 ? current() : -1; }

  __device__ static int group_size() { return warpSize; }
  __device__ static int shuffle(int word, int lane) { return __shfl(word, lane); }
  __device__ static unsigned long long ballot(bool vote) { return __ballot(vote); }
  __device__ static void group_barrier() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
  }

  static hipError_t allocate_pinned(void** block, std::size_t bytes) {
    return hipHostMalloc(block, bytes, hipHostMallocMapped | hipHostMallocPortable | hipHostMallocCoherent);
  }
  static hipError_t free_pinned(void* block) { return hipHostFree(block); }

  /// The runtime would end the process at the first launch.
  static void require_code_for(const Properties& device) {
    const std::string built_for = TEXT_OF(LINDEN_HIP_ARCHITECTURES), target = device.gcnArchName,
                      architecture = target.substr(0, target.find(':'));
    if (built_for.find(architecture) == std::string::npos) {
      throw linden::ResourceError("the hip back end was built for " + built_for + ", but " + device.name +
                                  " is " + architecture +
                                  "; add that to LINDEN_HIP_ARCHITECTURES and build again");
    }
  }

  static std::string why_absent(const std::string& cause) {
    return "it needs an AMD GPU that this user may open through /dev/kfd, but " + cause;
  }
};

}  // namespace

#include "exec/cuda/runtime_platform.hpp"

LINDEN_EXPORT_PLATFORM(linden::gpu::RuntimePlatform)
