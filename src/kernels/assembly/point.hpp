#pragma once

// What an equation sees and gives at a Gauss point. An equation is a plain struct with
//   void operator()(const GaussPoint<L>& at, Terms<L, D>& terms) const     adds to terms that start at zero;
//   bool uniform() const      optional: whether the terms are the same everywhere, so that once will do.

#include "kernels/assembly/elements.hpp"

namespace linden::kernels {

template <class L>
struct GaussPoint {
  using Real = typename L::Real;
  Real variables[variable::rows];  ///< Only the place and the nodal inputs are set.

  LINDEN_HOST_DEVICE Real x(int direction) const { return variables[variable::x + direction]; }
  LINDEN_HOST_DEVICE Real u() const { return variables[variable::u]; }
  LINDEN_HOST_DEVICE Real field(int index) const { return variables[variable::first_field + index]; }
  /// A function of one number, such as a sine, on each lane of `a`.
  template <class Function>
  LINDEN_HOST_DEVICE static Real each(const Function& function, const Real& a) {
    return L::make([&](int l) { return function(lane(a, l)); });
  }
};

/// density ∂u/∂t + ∇·(flow u) − ∇·(diffusion ∇u) + reaction u = source
template <class L, int D>
struct Terms {
  using Real = typename L::Real;
  static constexpr int dimension = D;

  Real density, flow[D], diffusion[D][D], reaction, source;
  Real flow_divergence;
  Real diffusion_divergence[D];  ///< Of each column. Only the stabilization uses it.
  Real fault;                    ///< `first_equation_fault` or more stops the assembly.
};

/// How an equation is made discrete.
struct Discretization {
  double rate;  ///< ∂u/∂t ≈ rate u − history.
  double tau_diffusion, tau_advection, tau_reaction;
  double shock_capturing;  ///< If not zero, u is the first nodal input.
  bool has_history, streamline, subscales;
  bool revolved;
  bool by_parts;  ///< The flow's term is −(flow u, ∇v), and faces must add the rest.
};

/// All that a launch on cells needs but the equation.
struct CellWork {
  Elements elements;
  Rule rule;
  NodalInputs nodal;
  Discretization how;
  Target target;
};

}  // namespace linden::kernels
