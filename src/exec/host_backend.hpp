#pragma once

#include <utility>

#include "exec/backend.hpp"

namespace linden {

/// A back end whose kernels work on host memory and are done when their launch returns.
class HostBackend final : public Backend {
 public:
  using AddKernels = void (*)(KernelTable&);
  HostBackend(BackendInfo info, AddKernels add) : info_(std::move(info)), add_(add) {}

  BackendInfo info() const override { return info_; }
  void add_kernels(KernelTable& table) override { add_(table); }
  void* allocate(std::size_t bytes, Memory memory) override;
  void release(void* block, std::size_t bytes, Memory memory) noexcept override;
  void copy(void* to, const void* from, std::size_t bytes, Direction direction) override;
  void synchronize() override {}
  void record_event() override {}
  void wait_for_event() override {}

 private:
  BackendInfo info_;
  AddKernels add_;
};

}  // namespace linden
