#pragma once

#include <functional>

#include "sparse/operator.hpp"
#include "sparse/profile.hpp"

namespace linden {

/// A caller's function as an operator.
template <class T>
class MatrixFree final : public Operator<T> {
 public:
  explicit MatrixFree(std::function<void(const Vector<T>&, Vector<T>&)> product)
      : product_(std::move(product)) {}

  void apply(const Vector<T>& x, Vector<T>& y) const override { product_(x, y); }

  /// The profile of an approximating matrix, less what need not hold for this operator. Its
  /// symmetry is probed with two products. Collective.
  Profile amend(Profile profile, const Layout& layout) const;

 private:
  std::function<void(const Vector<T>&, Vector<T>&)> product_;
};

/// Collective.
template <class T>
Matrix<T> identity_matrix(const Layout& layout);

}  // namespace linden
