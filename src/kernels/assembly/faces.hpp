#pragma once

// Boundary terms and integrals. They need no gradients, so one kernel serves every element.

#include "kernels/assembly/point.hpp"

namespace linden::kernels {

/// How elements are measured: as cells, or as faces with an outward normal.
struct Measure {
  int dimension;  ///< Of the elements.
  bool revolved;
  bool backwards;  ///< The faces are points that look towards −x.
};

/// A pack of gathered elements with at most `Capacity` nodes, in three dimensions whatever the mesh's.
template <class L, int Capacity>
struct GatheredElements {
  using Real = typename L::Real;
  Real corners[Capacity][3], inputs[NodalInputs::capacity][Capacity];

  LINDEN_HOST_DEVICE GatheredElements(const Elements& elements, const NodalInputs& nodal, LocalIndex slot) {
    const LocalIndex* nodes = elements.nodes_of(slot, elements.width);
    for (int a = 0; a < elements.width; ++a, nodes += tile_lanes) {
      for (int d = 0; d < 3; ++d)
        corners[a][d] =
            d < elements.dimension ? gather<L>(elements.coordinates + d, nodes, elements.dimension) : Real{};
      for (int s = 0; s < nodal.count; ++s) inputs[s][a] = gather<L>(nodal.inputs[s].values, nodes);
    }
  }

  /// Sets the variables at a point, and returns the measure there, without the point's weight.
  LINDEN_HOST_DEVICE Real sample(const ShapeSample* shapes, const Elements& elements,
                                 const NodalInputs& nodal, const Measure& measure, GaussPoint<L>& at) const {
    Real x[3] = {}, t[3][3] = {};
    for (int a = 1; a < elements.width; ++a) {
      LINDEN_EACH(d, 3) {
        const Real step = corners[a][d] - corners[0][d];
        x[d] += shapes[a].value * step;
        LINDEN_EACH(k, 3) t[k][d] += shapes[a].gradient[k] * step;
      }
    }
    LINDEN_EACH(d, 3) at.variables[variable::x + d] = corners[0][d] + x[d];
    for (int s = 0; s < nodal.count; ++s) {
      Real value{};
      for (int a = 0; a < elements.width; ++a) value += shapes[a].value * inputs[s][a];
      at.variables[nodal.inputs[s].row] = value;
    }

    // The axes that the mesh lacks stand in for the tangents that the element lacks.
    const bool face = measure.dimension < elements.dimension;
    LINDEN_EACH(k, 3) {
      LINDEN_EACH(d, 3) if (k >= measure.dimension && d == k + face) t[k][d] = broadcast<Real>(1);
    }
    Real normal[3];
    LINDEN_EACH(d, 3)
    normal[d] = t[0][(d + 1) % 3] * t[1][(d + 2) % 3] - t[0][(d + 2) % 3] * t[1][(d + 1) % 3];
    const Real size = face ? root(dot<3>(normal, normal)) : dot<3>(normal, t[2]);
    if (face) {
      const Real scale = size > 0.0 ? (measure.backwards ? -1.0 : 1.0) / size : Real{};
      LINDEN_EACH(d, 3) at.variables[variable::normal + d] = scale * normal[d];
    }
    return measure.revolved ? full_turn * at.x(0) * size : size;
  }
};

/// Adds (loss u, v) to the matrix and (gain, v) to the right-hand side.
struct AssembleFaces {
  using Result = Findings;
  static constexpr int capacity = most_nodes<2>;

  Elements elements;
  Rule rule;
  NodalInputs nodal;
  Measure measure;
  Target target;
  Program loss, gain;

  LINDEN_HOST_DEVICE Result operator()(LocalIndex item) const { return run_one(*this, item); }

  template <class L>
  LINDEN_HOST_DEVICE void run(LocalIndex slot, int lanes, Result& found) const {
    using Real = typename L::Real;
    const int n = elements.width;
    const GatheredElements<L, capacity> faces(elements, nodal, slot);
    Real matrix[capacity * capacity], loads[capacity];
    for (int i = 0; i < n * n; ++i) matrix[i] = Real{};
    for (int i = 0; i < n; ++i) loads[i] = Real{};
    GaussPoint<L> at;
    Real fault{};
    for (int q = 0; q < rule.points; ++q) {
      const ShapeSample* shapes = rule.samples + q * n;
      const Real area = faces.sample(shapes, elements, nodal, measure, at);
      Real lost, gained;
      interpret<L>(loss, at.variables, lost);
      interpret<L>(gain, at.variables, gained);
      fault = finite(lost + gained) ? fault : broadcast<Real>(not_finite);
      for (int i = 0; i < n; ++i) {
        const Real test = area * shapes[i].weighted_value;
        loads[i] += test * gained;
        for (int j = 0; j < n; ++j) matrix[i * n + j] += test * lost * shapes[j].value;
      }
    }
    note_faults(fault, slot, lanes, found);
    target.add<L, 0>(slot, lanes, n, elements.nodes_of(slot, n), matrix, loads);
  }
};

/// The integral of a formula over cells or faces.
struct Integrate {
  using Result = Sums<double>;

  Elements elements;
  Rule rule;
  NodalInputs nodal;
  Measure measure;
  Program integrand;

  LINDEN_HOST_DEVICE Result operator()(LocalIndex item) const { return run_one(*this, item); }

  template <class L>
  LINDEN_HOST_DEVICE void run(LocalIndex slot, int lanes, Result& total) const {
    using Real = typename L::Real;
    const GatheredElements<L, most_nodes<3>> pack(elements, nodal, slot);
    GaussPoint<L> at;
    Real sum{};
    for (int q = 0; q < rule.points; ++q) {
      const ShapeSample* shapes = rule.samples + q * elements.width;
      double weight = 0;  // Shape functions sum to one.
      for (int a = 0; a < elements.width; ++a) weight += shapes[a].weighted_value;
      const Real size = pack.sample(shapes, elements, nodal, measure, at);
      Real value;
      interpret<L>(integrand, at.variables, value);
      sum += weight * size * value;
    }
    for (int l = 0; l < lanes; ++l) total.values[0] += lane(sum, l);
  }
};

}  // namespace linden::kernels
