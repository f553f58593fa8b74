#pragma once

#include "linden/operator.hpp"

namespace linden {

/// What a factorization's pivots say of its matrix.
enum class Regularity {
  sure,      ///< No pivot is near rounding.
  doubtful,  ///< Some are, or nothing is known.
  singular,  ///< To working precision, so the factors are those of a nearby matrix.
};

/// What an exact preconditioner can offer to the verdict.
template <class T>
class DirectSolver {
 public:
  virtual ~DirectSolver() = default;
  virtual Regularity regularity() const = 0;
  /// z ≈ A⁻¹ r for one column, quickly and to a digit or two, as an error estimate needs. Collective.
  virtual void apply_roughly(const Vector<T>& r, Vector<T>& z) const = 0;
};

template <class T>
Regularity regularity_of(const Operator<T>& M) {
  const auto* direct = dynamic_cast<const DirectSolver<T>*>(&M);
  return direct ? direct->regularity() : Regularity::doubtful;
}

/// By M's quicker form, if it has one. Collective.
template <class T>
void apply_roughly(const Operator<T>& M, const Vector<T>& r, Vector<T>& z) {
  if (const auto* rough = dynamic_cast<const DirectSolver<T>*>(&M)) return rough->apply_roughly(r, z);
  M.apply(r, z);
}

}  // namespace linden
