#pragma once

#include <string>

#include "linden/vector.hpp"

namespace linden {

template <class T>
class Reduction;

/// A linear map, such as a matrix or a preconditioner. Derive from it for a matrix-free operator. All
/// ranks make each call together, and an operator serves one thread at a time.
template <class T>
class Operator {
 public:
  virtual ~Operator() = default;

  /// The layout of x.
  virtual const Layout& domain() const = 0;
  /// The layout of y.
  virtual const Layout& range() const = 0;
  /// What messages call it.
  virtual std::string name() const { return "unnamed"; }

  /// y = Op x, for every column of x. y need not be set, and is not x.
  virtual void apply(const Vector<T>& x, Vector<T>& y) const = 0;
  /// y = Opᵀ x, not conjugated. Throws InputError unless it is overridden.
  virtual void apply_transpose(const Vector<T>& x, Vector<T>& y) const;

  /// r = b - Op x. Overriding it can save a pass over the vectors.
  virtual void residual(const Vector<T>& b, const Vector<T>& x, Vector<T>& r) const;
  /// y = Op x and x'y, for one column. Only Linden's own operators override it, to save a pass.
  virtual void apply_dot(const Vector<T>& x, Vector<T>& y, Reduction<T>& xy) const;

 protected:
  Operator() = default;
  Operator(const Operator&) = default;
  Operator& operator=(const Operator&) = default;
};

}  // namespace linden
