#pragma once

#include "fem/kernels/formula.hpp"
#include "solve/batch/kernels/lanes.hpp"

namespace linden::kernels {

/// A formula at the Gauss points of a block of elements, for each sample of a batch. An item is a run of
/// points. With `weights`, row `item` of `out` gets their weighted sum; without, each point gets a row.
struct BatchFormula {
  static constexpr int run_length = 64;
  LocalIndex items;
  LocalIndex elements;
  const LocalIndex* nodes;  ///< [element][node]
  const double* shapes;     ///< [point][node]
  const double* weights;    ///< [element][point]
  const double* coordinates;
  Program program;
  double* inputs[variable::count];  ///< Batches of `input_rows` nodal values: u and the fields.
  Offset input_rows;
  BatchView out;
  int width, points, dimension;

  LINDEN_HOST_DEVICE void operator()(LocalIndex index) const { run_one_lane(*this, index); }

  struct Cursor {
    Offset element;
    int point;
    LINDEN_HOST_DEVICE void advance(int steps, int per_element) {
      for (point += steps; point >= per_element; point -= per_element) ++element;
    }
  };

  template <class L>
  LINDEN_HOST_DEVICE void run(const BatchPlace& place) const {
    using Real = typename L::Real;
    constexpr bool wide = L::width > 1;
    constexpr int step = wide ? 8 : 1;  // Points that share the decoding of an instruction.
    const Offset begin = Offset{place.item} * run_length;
    const Offset end = smaller(begin + run_length, Offset{elements} * points);
    Cursor at{begin / points, static_cast<int>(begin % points)};
    Real variables[variable::count][step], values[step], sum{};
    for (Offset first = begin; first < end; first += step, at.advance(step, points)) {
      const auto count = static_cast<int>(smaller<Offset>(step, end - first));
      for (int v = 0; program.variables >> v != 0; ++v) {
        if (!program.uses(v)) continue;
        if (wide && width == 4) {
          interpolate<L, 4>(place, v, at, count, variables[v]);
        } else if (wide && width == 8) {
          interpolate<L, 8>(place, v, at, count, variables[v]);
        } else {
          interpolate<L, 0>(place, v, at, count, variables[v]);
        }
        for (int p = count; p < step; ++p) variables[v][p] = variables[v][0];
      }
      evaluate<step * L::width>(program, reinterpret_cast<const double*>(variables),
                                reinterpret_cast<double*>(values));
      LINDEN_EACH(p, step) {
        if (p < count && weights) sum += weights[first + p] * values[p];
        if (p < count && !weights) out.at<L>(place)[first + p] = values[p];
      }
    }
    if (weights) out.at<L>(place)[place.item] = sum;
  }

  /// N is the nodes of an element, or 0 for any.
  template <class L, int N>
  LINDEN_HOST_DEVICE void interpolate(const BatchPlace& place, int v, Cursor at, int count,
                                      typename L::Real* values) const {
    using Real = typename L::Real;
    const int n = N > 0 ? N : width;
    for (int p = 0; p < count; ++p, at.advance(1, points)) {
      const double* shape = shapes + at.point * n;
      const LocalIndex* corner = nodes + at.element * n;
      if (v <= variable::z) {
        double x = 0;
        for (int a = 0; a < n; ++a) x += shape[a] * coordinates[Offset{corner[a]} * dimension + v];
        values[p] = broadcast<Real>(x);
      } else {
        const auto nodal = BatchView{inputs[v], input_rows}.at<L>(place);
        Real value{};
        for (int a = 0; a < n; ++a) value += shape[a] * nodal[corner[a]];
        values[p] = value;
      }
    }
  }
};

}  // namespace linden::kernels
