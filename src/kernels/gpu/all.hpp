#pragma once

#include "kernels/all.hpp"
#include "kernels/gpu/cut_rows.hpp"
#include "kernels/gpu/dense.hpp"
#include "kernels/gpu/whole_rows.hpp"

namespace linden::kernels {

template <class T, class Visitor>
LINDEN_HOST_INLINE void visit_gpu_kernels_of(Visitor& visitor) {
  visit(visitor, WholeRowKernels<T>{});
  visit(visitor, CutRowKernels<T>{});
  visit(visitor, List<TiledProduct<T>>{});
}

/// Calls `visitor.add<Kernel>()` for each kernel that devices provide beyond those of all back ends.
template <class Visitor>
LINDEN_HOST_INLINE void visit_gpu_kernels(Visitor& visitor) {
  visit_gpu_kernels_of<double>(visitor);
  visit_gpu_kernels_of<float>(visitor);
  visit_gpu_kernels_of<Complex>(visitor);
  visit(visitor, List<MoveRows>{});
}

}  // namespace linden::kernels
