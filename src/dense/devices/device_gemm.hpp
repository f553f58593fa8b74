#pragma once

#include <memory>
#include <string>

#include "dense/gemm_args.hpp"
#include "exec/executor.hpp"

namespace linden::dense {

/// GEMMs on one stream of a device: cuBLAS's on CUDA if it can be loaded, else the tiled kernel.
class DeviceGemm {
 public:
  explicit DeviceGemm(Executor stream);

  std::string name() const { return cublas_ ? "cuBLAS" : "tiled kernel"; }
  /// The operands are in the device's memory. It returns at once.
  void launch(const AnyGemmArgs& args) const;

 private:
  Executor stream_;
  std::shared_ptr<void> cublas_;
};

}  // namespace linden::dense
