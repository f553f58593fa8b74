#pragma once

#include "core/options.hpp"
#include "solve/system.hpp"

namespace linden {

/// `apply(r, z)` gives z ≈ A⁻¹ r. A preconditioner is built, collectively, from `(const System<T>&,
/// const Options&)` and keeps no reference to either. If the matrix does not suit it, it throws
/// Breakdown on every rank (see Communicator::together).
template <class T>
class Preconditioner : public Operator<T> {
 public:
  /// Takes new values on the same pattern, if that is cheaper than starting over. Collective.
  virtual bool update(const System<T>& /*system*/) { return false; }
  /// Whether `apply` is not linear, so that the method must be flexible.
  virtual bool varies() const { return false; }
  /// What a person would like to know of the set-up, such as "5 levels"; may be empty.
  virtual std::string summary() const { return ""; }
};

}  // namespace linden
