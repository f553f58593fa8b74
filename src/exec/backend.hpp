#pragma once

// What a back end implements. Everything else uses it through Executor.

#include <cstddef>
#include <string>

#include "linden/types.hpp"

namespace linden {

class Backend;

struct Launch {
  Backend* backend;
  LocalIndex size;  ///< Items, or what a tuned kernel says. A reduction may have none.
  void* result;     ///< Where a reduction leaves its values, in the back end's memory,
  void* mirror;     ///< and, unless null, in pinned memory too.
};

/// Runs one kind of kernel. `kernel` points at its struct, which is gone after the call.
using Launcher = void (*)(const void* kernel, const Launch& launch);

class KernelTable {
 public:
  /// `name` is `typeid(Kernel).name()`, on which all supported compilers agree.
  virtual void add(const char* name, Launcher launcher) = 0;

 protected:
  ~KernelTable() = default;
};

enum class Memory {
  device,  ///< What kernels work on; on a processor, plain memory.
  pinned,  ///< Host memory that a device can copy from, and write results to, asynchronously.
};

enum class Direction { to_device, to_host, within };

struct BackendInfo {
  std::string name;    ///< As in `--backend`.
  std::string detail;  ///< The SIMD level or the device.
  enum class Kind {
    reference,  ///< Host memory; only the kernels of `kernels/all.hpp`.
    cpu,        ///< Host memory; also the processor's tuned products.
    gpu,        ///< Memory of its own; also the lane-group kernels.
  } kind;
};

/// Launches and copies take effect in the order made, but perhaps after the call returns.
class Backend {
 public:
  virtual ~Backend() = default;
  virtual BackendInfo info() const = 0;
  virtual void add_kernels(KernelTable& table) = 0;

  virtual void* allocate(std::size_t bytes, Memory memory) = 0;
  /// Work that was launched earlier may still use the memory.
  virtual void release(void* block, std::size_t bytes, Memory memory) noexcept = 0;
  /// The host's side must stay valid, and a source unchanged, until the copy has been waited for.
  virtual void copy(void* to, const void* from, std::size_t bytes, Direction direction) = 0;

  virtual void synchronize() = 0;
  /// Marks the work made so far; `wait_for_event` waits for that much and no more.
  virtual void record_event() = 0;
  virtual void wait_for_event() = 0;
};

}  // namespace linden
