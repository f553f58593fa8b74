#pragma once

// The inputs and the outputs of an equation at a Gauss point.

#include "fem/kernels/elements.hpp"

namespace linden::kernels {

template <class L>
struct GaussPoint {
  using Real = typename L::Real;
  Real variables[variable::rows];  ///< Only the position and the nodal inputs are set.
};

/// density ∂u/∂t + ∇·(flow u) − ∇·(diffusion ∇u) + reaction u = source
template <class L, int D>
struct Terms {
  using Real = typename L::Real;

  Real density, flow[D], diffusion[D][D], reaction, source;
  Real flow_divergence;
  Real diffusion_divergence[D];  ///< Of each column. Only the stabilization uses it.
  Real fault;                    ///< `first_equation_fault` or more stops the assembly.
};

/// The time discretization and the stabilization.
struct Discretization {
  double rate;  ///< ∂u/∂t ≈ rate u − history.
  double tau_diffusion, tau_advection, tau_reaction;
  double shock_capturing;  ///< If not zero, u is the first nodal input.
  bool has_history;
  bool supg;  ///< The test functions gain τ flow·∇v,
  bool asgs;  ///< and also −τ reaction v.
  bool revolved;
  bool by_parts;  ///< The flow's term is −(flow u, ∇v), and faces must add the rest.
};

/// The arguments of a launch on cells, apart from the equation.
struct CellWork {
  Elements elements;
  QuadratureRule rule;
  NodalInputs nodal;
  Discretization how;
  ScatterTarget target;
};

}  // namespace linden::kernels
