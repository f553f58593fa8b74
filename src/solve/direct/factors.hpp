#pragma once

#include <optional>
#include <string>

#include "solve/direct/arrangement.hpp"
#include "solve/direct/superlu.hpp"

namespace linden {

/// A direct solver for one block on the host, in `double` or its complex type. For a singular block
/// it solves a nearby system, which is as good wherever a solution exists.
template <class W>
class Factors {
 public:
  /// Called again with the same pattern, it keeps the order of elimination if it can.
  void factor(const Csr<W>& A);
  /// Overwrites b with A⁻¹ b.
  void solve(std::span<W> b) const;

  std::string summary() const;

 private:
  enum class Remedy { none, perturbed, least_squares };

  bool try_factors(const Csr<W>& changed, const Csr<W>& B);

  Arrangement arrangement_;
  Remedy remedy_ = Remedy::none;
  std::optional<SuperLu<W>> lu_;
  std::unique_ptr<Factors> augmented_;  ///< For least squares, in place of `lu_`.
  mutable HostVector<W> work_;
};

}  // namespace linden
