#pragma once

#include "core/options.hpp"

namespace linden {

/// Codina's τ = (4 c₁ k / h₂² + 2 c₂ ρ|a| / h₁ + c₃ |r| + ε)⁻¹, and what is done with it.
struct Stabilization {
  enum class Type { none, supg, asgs };
  Type type = Type::supg;
  double diffusion = 1, advection = 1, reaction = 1;
  double shock_capturing = 0;

  void describe(OptionReader& option) {
    option("type", type, {"none", "supg", "asgs"}, "What is added to the test functions");
    option("diffusion", diffusion, {}, "The factor of the diffusive term of tau");
    option("advection", advection, {}, "The factor of the advective term of tau");
    option("reaction", reaction, {}, "The factor of the reactive term of tau");
    option("shock_capturing", shock_capturing, {},
           "The strength of a diffusion that follows the residual; 0 is none, and 1 suits most cases");
  }
};

struct AssemblyOptions {
  enum class Scatter { colours, atomics };
  Scatter scatter = Scatter::colours;
  int pack = 0;

  void describe(OptionReader& option) {
    option("scatter", scatter, {"colours", "atomics"},
           "How threads keep out of each other's rows; only colours repeat their bits");
    option("pack", pack, {}, "Elements in a device's launch, or in a thread's chunk; 0 chooses");
  }
};

}  // namespace linden
