#pragma once

// What the schemes without dense kernels share.

#include <algorithm>
#include <cmath>

#include "solve/direct/factors.hpp"
#include "solve/direct/kernels.hpp"

namespace linden::direct {

inline constexpr Offset updates_between_polls = 1 << 22;

/// Within √2 of the modulus, and far cheaper.
template <class S>
Real<S> pivot_size(S value) {
  if constexpr (is_complex<S>) {
    return std::abs(value.real()) + std::abs(value.imag());
  } else {
    return std::abs(value);
  }
}

/// A zero pivot gives zero, as in a pseudo-inverse.
template <class S>
S inverse_of(S pivot) {
  return pivot_size(pivot) < kernels::negligible_pivot<Real<S>> ? S(0) : S(1) / pivot;
}

/// Right-hand sides whose values lie together for each row. `Width` is their number, or 0 for any.
template <class S, int Width>
struct Interleaved {
  S* data;
  Offset any_width;

  Offset width() const { return Width > 0 ? Width : any_width; }
  S* row(Offset i) const { return data + i * width(); }

  void subtract(Offset to, S factor, Offset from) const {
#pragma omp simd
    for (Offset c = 0; c < width(); ++c) row(to)[c] -= factor * row(from)[c];
  }
  /// Takes from a row the sum of `factors[k]` times row `row_of(k)`, for k in [begin, end).
  void subtract_sum(Offset to, const S* factors, Offset begin, Offset end, const auto& row_of) const {
    if constexpr (Width == 1) {
      S sum = data[to];
      for (Offset k = begin; k < end; ++k) sum -= factors[k] * data[row_of(k)];
      data[to] = sum;
    } else {
      for (Offset k = begin; k < end; ++k) subtract(to, factors[k], row_of(k));
    }
  }
  void scale(Offset i, S factor) const {
    for (Offset c = 0; c < width(); ++c) row(i)[c] *= factor;
  }
  void swap(Offset i, Offset j) const {
    if (i != j) std::swap_ranges(row(i), row(i + 1), row(j));
  }
};

template <class S, class Body>
void with_interleaved(S* data, Offset width, const Body& body) {
  width == 1 ? body(Interleaved<S, 1>{data, 1}) : body(Interleaved<S, 0>{data, width});
}

}  // namespace linden::direct
