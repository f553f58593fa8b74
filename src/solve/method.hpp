#pragma once

#include "core/options.hpp"
#include "solve/monitor.hpp"
#include "sparse/operator.hpp"

namespace linden {

/// An iterative method. It is built from `(const Layout&, const Options&)`, and allocates its
/// vectors then or on first use, never in each iteration.
template <class T>
class Method {
 public:
  virtual ~Method() = default;

  /// Works on A x = r, preconditioned by M, until the monitor says to stop. On entry x is zero and
  /// r has the norm `monitor.initial()`, which is near one; r may be overwritten. First guesses,
  /// scaling and the true residual are the caller's business. Collective.
  virtual Outcome iterate(const Operator<T>& A, const Operator<T>& M, Vector<T>& r, Vector<T>& x,
                          Monitor& monitor) = 0;
};

}  // namespace linden
