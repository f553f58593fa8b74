#pragma once

// What a back end implements. Everything else uses it through Executor.

#include <cstddef>
#include <string>
#include <typeinfo>

#include "linden/types.hpp"

namespace linden {

class Backend;

struct Launch {
  Backend* backend;
  LocalIndex size;  ///< The items, unless the kernel says otherwise. A reduction may have none.
  void* result;     ///< Where a reduction leaves its values, in the back end's memory.
  void* mirror;     ///< Unless null, pinned memory that gets a copy of them.
};

/// Runs one kind of kernel. `kernel` points at its struct, which is gone after the call.
using Launcher = void (*)(const void* kernel, const Launch& launch);

/// Only a folder's kernel_list.cpp defines `type`, so launching an unlisted kernel does not link.
template <class Kernel>
struct ListedKernel {
  static const std::type_info& type;
};

/// Where a back end enters its launchers.
class KernelTable {
 public:
  /// Kernels are matched by `type.name()`, on which all supported compilers agree.
  virtual void add(const std::type_info& type, Launcher launcher) = 0;

 protected:
  ~KernelTable() = default;
};

enum class Memory {
  device,  ///< What kernels work on; on the CPU, plain memory.
  pinned,  ///< Host memory that a device can copy from, and write results to, asynchronously.
};

enum class Direction { to_device, to_host, within };

struct BackendInfo {
  std::string name;    ///< As in `--backend`.
  std::string detail;  ///< The SIMD level or the device.
  enum class Kind {
    reference,  ///< Host memory; only the kernels that every back end has.
    cpu,        ///< Host memory; also the hand-tuned SIMD kernels.
    gpu,        ///< Memory of its own; also the cooperative kernels.
  } kind;
};

/// Launches and copies take effect in the order submitted, but perhaps after the call returns.
class Backend {
 public:
  virtual ~Backend() = default;
  virtual BackendInfo info() const = 0;
  virtual void add_kernels(KernelTable& table) = 0;

  virtual void* allocate(std::size_t bytes, Memory memory) = 0;
  /// May be called while work that was launched earlier still uses the block.
  virtual void release(void* block, std::size_t bytes, Memory memory) noexcept = 0;
  /// The host's side must stay valid, and a source unchanged, until the copy has been waited for.
  virtual void copy(void* to, const void* from, std::size_t bytes, Direction direction) = 0;

  virtual void synchronize() = 0;
  /// `wait_for_event` waits for the work submitted before the last `record_event`, and no more.
  virtual void record_event() = 0;
  virtual void wait_for_event() = 0;
};

}  // namespace linden
