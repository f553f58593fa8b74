#pragma once

// The stabilized form of any equation in `Terms`, on a pack of cells. Coefficients are pulled back to the
// reference cell, so test functions are constants that all lanes share, and no physical gradient is formed.
// docs/assembly.md has the mathematics.

#include "kernels/assembly/point.hpp"

namespace linden::kernels {

/// The map from the reference cell at a point.
template <class L, int D>
struct Jacobian {
  using Real = typename L::Real;
  Real inverse[D][D];  ///< [k][d] is ∂ξ_k/∂x_d.
  Real determinant;

  /// Marks the lanes in which the cell is flat or turned inside out.
  LINDEN_HOST_DEVICE void find(const ShapeSample* shapes, const Real (*corners)[D], int n, Real& fault) {
    Real t[D][D] = {};  // [k][d] is ∂x_d/∂ξ_k.
    for (int a = 1; a < n; ++a) {
      LINDEN_EACH(k, D) { LINDEN_EACH(d, D) t[k][d] += shapes[a].gradient[k] * corners[a][d]; }
    }
    if constexpr (D == 1) {
      inverse[0][0] = broadcast<Real>(1);
    } else if constexpr (D == 2) {
      inverse[0][0] = t[1][1], inverse[0][1] = -t[1][0];
      inverse[1][0] = -t[0][1], inverse[1][1] = t[0][0];
    } else {
      LINDEN_EACH(k, 3) {
        const Real *a = t[(k + 1) % 3], *b = t[(k + 2) % 3];
        LINDEN_EACH(d, 3) inverse[k][d] = a[(d + 1) % 3] * b[(d + 2) % 3] - a[(d + 2) % 3] * b[(d + 1) % 3];
      }
    }
    determinant = dot<D>(t[0], inverse[0]);
    const Real reciprocal = 1.0 / determinant;
    Real flat = broadcast<Real>(1e-28);  // The square of what rounding leaves of no volume.
    LINDEN_EACH(k, D) {
      flat *= dot<D>(t[k], t[k]);
      LINDEN_EACH(d, D) inverse[k][d] *= reciprocal;
    }
    fault = determinant * magnitude(determinant) > flat ? fault : broadcast<Real>(degenerate_element);
  }

  LINDEN_HOST_DEVICE void pull(const Real* vector, Real* pulled) const {
    LINDEN_EACH(k, D) pulled[k] = dot<D>(inverse[k], vector);
  }

  /// The physical gradient, from that by the reference coordinates.
  LINDEN_HOST_DEVICE void push(const Real* slope, Real* gradient) const {
    LINDEN_EACH(d, D) {
      gradient[d] = inverse[0][d] * slope[0];
      LINDEN_EACH(k, D - 1) gradient[d] += inverse[k + 1][d] * slope[k + 1];
    }
  }
};

/// The form at a point, in reference coordinates and times the volume there. With the residual
///   R(u) = strong_slope·∇u + strong_value u − stiffness:∇∇u,
/// it is  ∇v·(stiffness ∇u − carried u + streamline R(u)) + v (advected·∇u + weak_value u + subscale R(u)).
template <class L, int D>
struct PointForm {
  using Real = typename L::Real;
  Real volume, stiffness[D][D], carried[D], advected[D], weak_value, strong_slope[D], strong_value;
  Real streamline[D], subscale;
  Real peclet;

  LINDEN_HOST_DEVICE void find(const Terms<L, D>& terms, const Jacobian<L, D>& map, Real point_volume,
                               const Rule& rule, const Discretization& how) {
    volume = point_volume;
    Real flow[D], drift[D], half[D][D], spread[D], weighed[D], conduction{};
    map.pull(terms.flow, flow);
    map.pull(terms.diffusion_divergence, drift);
    LINDEN_EACH(l, D) { LINDEN_EACH(d, D) half[l][d] = dot<D>(terms.diffusion[d], map.inverse[l]); }
    LINDEN_EACH(k, D) {
      LINDEN_EACH(l, D) stiffness[k][l] = dot<D>(map.inverse[k], half[l]);
      conduction += dot<D>(stiffness[k], rule.metric[k]);
      weighed[k] = dot<D>(flow, rule.metric[k]);
      spread[k] = dot<D>(terms.diffusion[k], terms.flow);
    }
    const Real crossing = root(dot<D>(flow, weighed));  // ρ|a| / h₁, as conduction / D is k / h₂².
    const Real speed2 = dot<D>(terms.flow, terms.flow);
    peclet = magnitude(speed2 * speed2 / (2.0 * crossing * dot<D>(terms.flow, spread)));
    Real tau = 1.0 / (4.0 / D * how.tau_diffusion * conduction + 2 * how.tau_advection * crossing +
                      how.tau_reaction * magnitude(terms.reaction) + 1e-100);
    if (!how.streamline) tau = Real{};

    const Real held = terms.reaction + how.rate * terms.density;
    strong_value = volume * (held + terms.flow_divergence);
    weak_value = how.by_parts ? volume * held : strong_value;
    subscale = how.subscales ? -tau * terms.reaction : Real{};
    LINDEN_EACH(k, D) {
      LINDEN_EACH(l, D) stiffness[k][l] *= volume;
      carried[k] = how.by_parts ? volume * flow[k] : Real{};
      advected[k] = volume * flow[k] - carried[k];
      strong_slope[k] = volume * (flow[k] - drift[k]);
      streamline[k] = tau * flow[k];
    }
  }

  /// Sets `bends[a]` to stiffness:∇∇N_a, and adds what the curved map gives to the residual.
  template <bool multilinear>
  LINDEN_HOST_DEVICE void bend(const ShapeSample* shapes, const Real (*corners)[D], int n,
                               const Jacobian<L, D>& map, Real* bends) {
    constexpr int pairs = D * (D - 1) / 2;
    Real mixed[3], pure[D], curve[D] = {}, pulled[D];
    LINDEN_EACH(k, D) {
      pure[k] = stiffness[k][k];
      LINDEN_EACH(l, D) if (l > k) mixed[k + l - 1] = stiffness[k][l] + stiffness[l][k];
    }
    for (int a = 0; a < n; ++a) {
      Real sum{};
      if constexpr (pairs > 0) sum = dot<pairs>(mixed, shapes[a].mixed);
      if constexpr (!multilinear) sum += dot<D>(pure, shapes[a].pure);
      LINDEN_EACH(d, D) curve[d] += sum * corners[a][d];
      bends[a] = sum;
    }
    map.pull(curve, pulled);
    LINDEN_EACH(k, D) strong_slope[k] += pulled[k];
  }

  LINDEN_HOST_DEVICE Real residual(const ShapeSample& shape) const {
    return dot<D>(strong_slope, shape.gradient) + strong_value * shape.value;
  }

  /// Adds a diffusion that grows with the residual of `u`, up to that of upwinding. It has no kink, such as
  /// a magnitude or a minimum would give: with one, the nonlinear iteration stalls.
  LINDEN_HOST_DEVICE void capture_shocks(const ShapeSample* shapes, const Real* u, int n, const Real* bends,
                                         Real load, const Terms<L, D>& terms, const Jacobian<L, D>& map,
                                         const Rule& rule, double strength) {
    constexpr double tiny = 1e-100, onset = 0.1;
    Real left = -load, slope[D] = {}, gradient[D], spread[D], unit[D][D], closeness{};
    for (int a = 0; a < n; ++a) {
      left += (residual(shapes[a]) - (bends ? bends[a] : Real{})) * u[a];
      LINDEN_EACH(k, D) slope[k] += shapes[a].gradient[k] * u[a];
    }
    left /= volume;
    map.push(slope, gradient);
    LINDEN_EACH(k, D) {
      LINDEN_EACH(l, D) unit[k][l] = dot<D>(map.inverse[k], map.inverse[l]);
      closeness += dot<D>(unit[k], rule.metric[k]);  // D / h².
      spread[k] = dot<D>(terms.diffusion[k], gradient);
    }
    const Real steep2 = dot<D>(gradient, gradient), speed2 = dot<D>(terms.flow, terms.flow);
    const Real misfit2 = left * left / (left * left + speed2 * steep2 + tiny);
    const Real full =
        0.5 * strength * misfit2 * root(1.0 * D * speed2 / (closeness * (misfit2 + onset * onset)));
    const Real added = full * full / (full + dot<D>(gradient, spread) / (steep2 + tiny) + tiny);
    LINDEN_EACH(k, D) { LINDEN_EACH(l, D) stiffness[k][l] += volume * added * unit[k][l]; }
  }

  /// On a linear simplex with a uniform form, the centroid alone integrates all but the product u v. Adds
  /// what it misses of that; `share` is a node's share of the reference volume.
  template <int N>
  LINDEN_HOST_DEVICE void complete_mass(double share, Real* matrix) const {
    const Real missed = share / (N + 1) * (weak_value + subscale * strong_value);
    LINDEN_EACH(i, N) { LINDEN_EACH(j, N) matrix[i * N + j] += ((i == j ? 1 : 0) - 1.0 / N) * missed; }
  }

  /// Adds the columns of `Count` trial functions from j on, which share the loads of the test functions.
  template <int Count>
  LINDEN_HOST_DEVICE void add_columns(const ShapeSample* shapes, int n, int j, const Real* bends,
                                      Real* __restrict matrix) const {
    Real flux[Count][D], rest[Count];
    LINDEN_EACH(c, Count) {
      const ShapeSample& trial = shapes[j + c];
      const Real strong = bends ? residual(trial) - bends[j + c] : residual(trial);
      LINDEN_EACH(k, D)
      flux[c][k] = dot<D>(stiffness[k], trial.gradient) - carried[k] * trial.value + streamline[k] * strong;
      rest[c] = dot<D>(advected, trial.gradient) + weak_value * trial.value + subscale * strong;
    }
    for (int i = 0; i < n; ++i) {
      LINDEN_EACH(c, Count) {
        Real sum = matrix[i * n + j + c] + rest[c] * shapes[i].weighted_value;
        LINDEN_EACH(k, D) sum += flux[c][k] * shapes[i].weighted_gradient[k];
        matrix[i * n + j + c] = sum;
      }
    }
  }
};

/// Cells of dimension D. N is the nodes of a linear simplex, quadrilateral or hexahedron, or 0 for any cell.
template <class Equation, int D, int N>
struct AssembleCells : CellWork {
  using Result = Findings;
  static constexpr int capacity = N > 0 ? N : most_nodes<D>;

  Equation equation;

  LINDEN_HOST_DEVICE Result operator()(LocalIndex item) const { return run_one(*this, item); }

  template <class L>
  LINDEN_HOST_DEVICE void run(LocalIndex slot, int lanes, Result& found) const {
    using Real = typename L::Real;
    const int n = N > 0 ? N : elements.width;
    const bool affine = N > 0 ? N == D + 1 : rule.affine;
    bool uniform = false;
    if constexpr (requires { equation.uniform(); }) uniform = equation.uniform();

    // Gather. Corners are relative to the first, which keeps the digits of a small cell far from the origin.
    const LocalIndex* nodes = elements.nodes_of(slot, n);
    Real origin[D], corners[capacity][D], inputs[NodalInputs::capacity][capacity];
    LINDEN_EACH(d, D) origin[d] = gather<L>(elements.coordinates + d, nodes, D), corners[0][d] = Real{};
    for (int a = 1; a < n; ++a) {
      LINDEN_EACH(d, D)
      corners[a][d] = gather<L>(elements.coordinates + d, nodes + a * tile_lanes, D) - origin[d];
    }
    for (int s = 0; s < nodal.count; ++s) {
      for (int a = 0; a < n; ++a) inputs[s][a] = gather<L>(nodal.inputs[s].values, nodes + a * tile_lanes);
    }

    // Compute, with nothing done again that is the same at every point.
    Real matrix[capacity * capacity], loads[capacity], curvatures[capacity], fault{}, peclet{};
    for (int i = 0; i < n * n; ++i) matrix[i] = Real{};
    for (int i = 0; i < n; ++i) loads[i] = Real{};
    GaussPoint<L> at;
    Jacobian<L, D> map{};
    Terms<L, D> terms{};
    PointForm<L, D> form{};
    const bool form_varies = !affine || !uniform || how.revolved || how.shock_capturing != 0;
    for (int q = 0; q < rule.points; ++q) {
      const ShapeSample* shapes = rule.samples + q * n;
      if (q == 0 || !affine) map.find(shapes, corners, n, fault);
      if (!uniform || how.revolved) locate(shapes, n, origin, corners, at);
      for (int s = 0; s < nodal.count; ++s) interpolate(shapes, n, nodal.inputs[s], inputs[s], map, at);
      if (q == 0 || !uniform) {
        terms = Terms<L, D>{};
        equation(at, terms);
        fault = fault == 0.0 ? terms.fault : fault;
      }
      if (q == 0 || form_varies) {
        form.find(terms, map, how.revolved ? full_turn * at.x(0) * map.determinant : map.determinant, rule,
                  how);
        peclet = larger(form.peclet, peclet);
      }
      const Real load =
          form.volume *
          (how.has_history ? terms.source + terms.density * at.variables[variable::history] : terms.source);
      const Real tested = load + form.subscale * load;
      Real along[D];
      LINDEN_EACH(k, D) along[k] = form.streamline[k] * load;
      for (int i = 0; i < n; ++i)
        loads[i] += tested * shapes[i].weighted_value + dot<D>(along, shapes[i].weighted_gradient);
      if (!target.values) continue;
      for (int a = q; a < N; a += rule.points)
        target.template prefetch<L, (N == 8 ? 4 : 2)>(nodes + a * tile_lanes);

      const Real* bends = affine ? nullptr : curvatures;
      if (!affine) form.template bend<(N > 0)>(shapes, corners, n, map, curvatures);
      if (how.shock_capturing != 0)
        form.capture_shocks(shapes, inputs[0], n, bends, load, terms, map, rule, how.shock_capturing);
      for (int j = 0; j + 1 < n; j += 2) form.template add_columns<2>(shapes, n, j, bends, matrix);
      if (n % 2 != 0) form.template add_columns<1>(shapes, n, n - 1, bends, matrix);
    }
    if constexpr (N == D + 1) {
      if (rule.points == 1) form.template complete_mass<N>(rule.samples[0].weighted_value, matrix);
    }

    fault = fault == 0.0 ? (finite(matrix[0] + loads[0]) ? fault : broadcast<Real>(not_finite)) : fault;
    note_faults(fault, slot, lanes, found);
    for (int l = 0; l < lanes; ++l) found.values[0] = larger(lane(peclet, l), found.values[0]);
    target.template add<L, N>(slot, lanes, n, nodes, matrix, loads);
  }

  template <class L, class Real>
  LINDEN_HOST_DEVICE static void locate(const ShapeSample* shapes, int n, const Real* origin,
                                        const Real (*corners)[D], GaussPoint<L>& at) {
    Real x[D] = {};
    for (int a = 1; a < n; ++a) {
      LINDEN_EACH(d, D) x[d] += shapes[a].value * corners[a][d];
    }
    LINDEN_EACH(d, D) at.variables[variable::x + d] = origin[d] + x[d];
  }

  template <class L, class Real>
  LINDEN_HOST_DEVICE static void interpolate(const ShapeSample* shapes, int n,
                                             const NodalInputs::Input& input, const Real* values,
                                             const Jacobian<L, D>& map, GaussPoint<L>& at) {
    Real value{}, slope[D] = {}, gradient[D];
    for (int a = 0; a < n; ++a) value += shapes[a].value * values[a];
    at.variables[input.row] = value;
    if ((input.gradient_rows[0] | input.gradient_rows[1] | input.gradient_rows[2]) == 0) return;
    for (int a = 0; a < n; ++a) {
      LINDEN_EACH(k, D) slope[k] += shapes[a].gradient[k] * values[a];
    }
    map.push(slope, gradient);
    LINDEN_EACH(d, D) if (input.gradient_rows[d] != 0) at.variables[input.gradient_rows[d]] = gradient[d];
  }
};

}  // namespace linden::kernels
