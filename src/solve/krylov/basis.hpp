#pragma once

#include <deque>
#include <span>
#include <vector>

#include "sparse/vector_math.hpp"

namespace linden {

/// Up to `capacity` vectors, each allocated when it is first asked for, and the blocked passes that
/// keep them orthonormal.
template <class T>
class Basis {
 public:
  using Coefficients = std::vector<Accumulator<T>>;

  Basis(const Layout& layout, int capacity);

  /// References stay valid.
  Vector<T>& operator[](int j);

  /// w = Σ c[j] v[j]. There is at least one term.
  void combine(std::span<const Accumulator<T>> c, Vector<T>& w) { accumulate(0, 1, c, w); }

  /// Makes v[k] orthonormal to those before it, and sets h to its k + 1 coordinates. If it lay in
  /// their span up to rounding, the last is zero and v[k] is of no use. Two reductions. Collective.
  void orthonormalise(int k, Coefficients& h);

 private:
  /// Sets h[j] = v[j]'v[k] for j < k, and returns v[k]'v[k].
  double project(int k, Coefficients& h);
  /// w = keep w + factor Σ c[j] v[j], leaving this rank's part of w'w in `sums_`.
  void accumulate(double keep, double factor, std::span<const Accumulator<T>> c, Vector<T>& w);

  Layout layout_;
  std::deque<Vector<T>> vectors_;
  Reduction<T> sums_;
  Coefficients correction_;
  double loss_ = 0;  ///< A bound on how far the vectors are from orthogonal.
};

}  // namespace linden
