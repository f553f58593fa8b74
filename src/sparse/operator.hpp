#pragma once

#include "sparse/vector_math.hpp"

namespace linden {

/// A linear map, such as a matrix or a preconditioner. Calls are collective, and an operator
/// serves one thread at a time.
template <class T>
class Operator {
 public:
  virtual ~Operator() = default;

  /// y = Op x. y need not be set, and is not x.
  virtual void apply(const Vector<T>& x, Vector<T>& y) const = 0;

  /// Also x'y; overridden where that saves a pass.
  virtual void apply_dot(const Vector<T>& x, Vector<T>& y, Totals<T>& xy) const {
    apply(x, y);
    dot(x, y, xy);
  }

  /// r = b - Op x; overridden where that saves a pass.
  virtual void residual(const Vector<T>& b, const Vector<T>& x, Vector<T>& r) const {
    apply(x, r);
    xpby(b, T(-1), r);
  }
};

}  // namespace linden
