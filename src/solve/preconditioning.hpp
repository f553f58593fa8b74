#pragma once

#include "linden/vector.hpp"

namespace linden {

/// What a solver on one rank also is, for a caller who iterates with a method of their own.
template <class T>
class Preconditioning {
 public:
  /// z ≈ A⁻¹ r, in the caller's numbering, by the preconditioner that the next solve would start with.
  virtual void precondition(const Vector<T>& r, Vector<T>& z) = 0;

 protected:
  ~Preconditioning() = default;
};

}  // namespace linden
