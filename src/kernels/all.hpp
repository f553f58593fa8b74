#pragma once

#include "kernels/fixing.hpp"
#include "kernels/krylov.hpp"
#include "kernels/peak.hpp"
#include "kernels/product.hpp"
#include "kernels/split.hpp"
#include "kernels/triangle.hpp"
#include "kernels/vector.hpp"
#include "kernels/verdict.hpp"

namespace linden::kernels {

template <class Visitor, class... Kernels>
LINDEN_HOST_INLINE void visit(Visitor& visitor, List<Kernels...> /*list*/) {
  (visitor.template add<Kernels>(), ...);
}

template <class T, class Visitor>
LINDEN_HOST_INLINE void visit_kernels_of(Visitor& visitor) {
  visit(visitor, VectorKernels<T>{});
  visit(visitor, ProductKernels<T>{});
  visit(visitor, VerdictKernels<T>{});
  visit(visitor, KrylovKernels<T>{});
  visit(visitor, TriangleKernels<T>{});
  visit(visitor, SplitKernels<T>{});
}

/// Calls `visitor.add<Kernel>()` for each kernel that every back end must provide.
template <class Visitor>
LINDEN_HOST_INLINE void visit_kernels(Visitor& visitor) {
  visit_kernels_of<double>(visitor);
  visit_kernels_of<float>(visitor);
  visit_kernels_of<Complex>(visitor);
  visit(visitor, List<ImposeValues, MultiplyAdds<double>, MultiplyAdds<float>>{});
  visit(visitor, List<Scale<double, float>, Scale<float, double>, WidenDot>{});
}

}  // namespace linden::kernels
