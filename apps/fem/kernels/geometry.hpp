#pragma once

// The isoparametric map from a reference element into space, at a quadrature point.

#include "fem/kernels/elements.hpp"

namespace linden::kernels {

template <class Real>
LINDEN_HOST_DEVICE void cross(const Real* a, const Real* b, Real* product) {
  LINDEN_EACH(d, 3) product[d] = a[(d + 1) % 3] * b[(d + 2) % 3] - a[(d + 2) % 3] * b[(d + 1) % 3];
}

/// The inverse and the determinant of a cell's Jacobian.
template <class L, int D>
struct Jacobian {
  using Real = typename L::Real;
  Real inverse[D][D];  ///< [k][d] is ∂ξ_k/∂x_d.
  Real determinant;

  /// `corners` are relative to the first node. Sets `fault` in the lanes whose cell is flat or inverted.
  LINDEN_HOST_DEVICE void compute(const ShapeSample* shapes, const Real (*corners)[D], int n, Real& fault) {
    Real tangents[D][D] = {};
    for (int a = 1; a < n; ++a) {
      LINDEN_EACH(k, D) { LINDEN_EACH(d, D) tangents[k][d] += shapes[a].gradient[k] * corners[a][d]; }
    }
    invert(tangents);
    Real flat = broadcast<Real>(1e-28);  // The squared determinant that rounding gives a flat cell.
    LINDEN_EACH(k, D) flat *= dot<D>(tangents[k], tangents[k]);
    fault = determinant * magnitude(determinant) > flat ? fault : broadcast<Real>(degenerate_element);
  }

  /// t[k][d] is ∂x_d/∂ξ_k.
  LINDEN_HOST_DEVICE void invert(const Real (*t)[D]) {
    if constexpr (D == 1) {
      inverse[0][0] = broadcast<Real>(1);
    } else if constexpr (D == 2) {
      inverse[0][0] = t[1][1];
      inverse[0][1] = -t[1][0];
      inverse[1][0] = -t[0][1];
      inverse[1][1] = t[0][0];
    } else {
      LINDEN_EACH(k, 3) cross(t[(k + 1) % 3], t[(k + 2) % 3], inverse[k]);
    }
    determinant = dot<D>(t[0], inverse[0]);
    const Real reciprocal = 1.0 / determinant;
    LINDEN_EACH(k, D) { LINDEN_EACH(d, D) inverse[k][d] *= reciprocal; }
  }

  /// A physical vector's components in reference coordinates.
  LINDEN_HOST_DEVICE void pull_back(const Real* vector, Real* reference) const {
    LINDEN_EACH(k, D) reference[k] = dot<D>(inverse[k], vector);
  }

  /// The physical gradient, from the gradient in reference coordinates.
  LINDEN_HOST_DEVICE void push_forward(const Real* reference, Real* gradient) const {
    LINDEN_EACH(d, D) {
      gradient[d] = inverse[0][d] * reference[0];
      LINDEN_EACH(k, D - 1) gradient[d] += inverse[k + 1][d] * reference[k + 1];
    }
  }
};

/// How elements are measured: as cells, or as faces with an outward normal.
struct ElementMeasure {
  int dimension;  ///< Of the elements.
  bool revolved;
  bool backwards;  ///< The faces are points whose normal is −x.
};

/// The map of a cell or a face, in three dimensions whatever the mesh's.
template <class L>
struct PointGeometry {
  using Real = typename L::Real;
  Real x[3] = {};
  Real tangents[3][3] = {};  ///< [k][d] is ∂x_d/∂ξ_k. Unit axes stand in for dimensions that the mesh lacks.
  Real normal[3] = {};       ///< Outward and of unit length on a face; zero in a cell.
  Real size;                 ///< The length, area or volume for a unit of the reference element's.

  LINDEN_HOST_DEVICE PointGeometry(const ShapeSample* shapes, const Real (*corners)[3], int n,
                                   int mesh_dimension, const ElementMeasure& measure) {
    for (int a = 1; a < n; ++a) {
      LINDEN_EACH(d, 3) {
        const Real step = corners[a][d] - corners[0][d];
        x[d] += shapes[a].value * step;
        LINDEN_EACH(k, 3) tangents[k][d] += shapes[a].gradient[k] * step;
      }
    }
    LINDEN_EACH(d, 3) x[d] += corners[0][d];

    const bool face = measure.dimension < mesh_dimension;
    LINDEN_EACH(k, 3) {
      LINDEN_EACH(d, 3) if (k >= measure.dimension && d == k + face) tangents[k][d] = broadcast<Real>(1);
    }
    Real area[3];
    cross(tangents[0], tangents[1], area);
    size = face ? root(dot<3>(area, area)) : dot<3>(area, tangents[2]);
    if (face) {
      const Real scale = size > 0.0 ? (measure.backwards ? -1.0 : 1.0) / size : Real{};
      LINDEN_EACH(d, 3) normal[d] = scale * area[d];
    }
    if (measure.revolved) size *= full_turn * x[0];
  }
};

}  // namespace linden::kernels
