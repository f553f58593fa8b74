#pragma once

// Telling a system with no solution from one that is only hard. Every call is collective.

#include <optional>
#include <string>

#include "solve/problem.hpp"

namespace linden {

/// A Hermitian matrix whose rows all add up to zero, as with only flux boundaries, annihilates
/// constants, and b must add up to zero too. For any other matrix, this does nothing.
template <class T>
class ConstantNullSpace {
 public:
  explicit ConstantNullSpace(const Profile& profile)
      : present_(profile.hermitian() && profile.balanced_rows == profile.rows && profile.empty_rows == 0) {}

  /// The length, and sign, of the constant part of `unit` b.
  Wide<T> imbalance(const Vector<T>& b, double unit) const;
  /// Takes the mean off; false if there is no such null space.
  bool remove_from(Vector<T>& x) const;
  static std::string explain(Wide<T> imbalance, double b_norm, double unit, GlobalIndex rows);

 private:
  bool present_;
};

/// After a direct solver M has failed at the relative `residual`: says so if A is singular.
template <class T>
std::optional<std::string> find_singularity(Problem<T>& problem, const Operator<T>& M, const Vector<T>& b,
                                            double residual);

}  // namespace linden
