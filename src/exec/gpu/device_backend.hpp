#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "exec/gpu/pool.hpp"

namespace linden::gpu {

/// Device memory through which the blocks of a reduction meet. Kernels run one after another, so
/// one serves them all.
struct Workspace {
  static constexpr std::size_t partial_bytes = std::size_t{256} << 10;
  void* partials = nullptr;
  unsigned* arrivals = nullptr;  ///< Zero between launches.
};

/// What the host has asked of a device since it was opened.
struct Traffic {
  std::atomic<std::int64_t> launches = 0, waits = 0, bytes_to_device = 0, bytes_to_host = 0;
};

/// What all devices share: pooled memory, and the message when it runs out.
class DeviceBackend final : public Backend {
 public:
  DeviceBackend(std::string name, std::unique_ptr<Driver> driver);
  ~DeviceBackend() override;

  Driver& driver() const { return *driver_; }
  const Workspace& workspace() const { return workspace_; }
  Traffic& traffic() { return traffic_; }

  BackendInfo info() const override;
  void add_kernels(KernelTable& table) override { driver_->add_kernels(table); }
  void* allocate(std::size_t bytes, Memory memory) override;
  void release(void* block, std::size_t bytes, Memory memory) noexcept override;
  void copy(void* to, const void* from, std::size_t bytes, Direction direction) override;
  void synchronize() override;
  void record_event() override { driver_->record_event(); }
  void wait_for_event() override;

 private:
  Pool& pool(Memory memory) { return memory == Memory::device ? device_pool_ : pinned_pool_; }

  std::string name_;
  std::unique_ptr<Driver> driver_;
  Pool device_pool_{*driver_, Memory::device}, pinned_pool_{*driver_, Memory::pinned};
  Workspace workspace_;
  Traffic traffic_;
};

// For a back end whose kind is `gpu`.
inline const Traffic& traffic_of(Backend& backend) { return static_cast<DeviceBackend&>(backend).traffic(); }
inline Driver& driver_of(Backend& backend) { return static_cast<DeviceBackend&>(backend).driver(); }

}  // namespace linden::gpu
