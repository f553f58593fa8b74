#pragma once

#include "fem/kernels/point.hpp"

namespace linden::kernels {

/// The transport equation, with a formula for each of its terms.
struct TransportCoefficients {
  /// Where each term's formulas start. Those from `flow_divergence` on are derivatives of the others.
  enum Term : int {
    density = 0,
    flow = 1,
    diffusion = 4,  ///< Three to a row, or just one if `isotropic`.
    reaction = 13,
    source = 14,
    flow_divergence = 15,
    diffusion_divergence = 16,
    term_count = 19
  };
  /// `first_equation_fault + term` says that a term is not finite.
  static constexpr int negative_diffusion = first_equation_fault + term_count;

  Program programs[term_count];
  std::uint32_t varying;  ///< A bit for each program that is not a constant.
  bool isotropic;
  /// If set, it stands in for the programs, on the CPU only. It reads [variable][lane] and writes
  /// [term][lane].
  void (*callback)(void* context, int block, int lanes, const double* variables, double* values);
  void* context;
  int block;

  LINDEN_HOST_DEVICE bool uniform() const { return varying == 0; }

  template <class L, int D>
  LINDEN_HOST_DEVICE void operator()(const GaussPoint<L>& at, Terms<L, D>& terms) const {
    using Real = typename L::Real;
    Real values[term_count];
#if !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__) && !defined(__SYCL_DEVICE_ONLY__)
    if (varying != 0 && callback) {
      callback(context, block, L::width, reinterpret_cast<const double*>(at.variables),
               reinterpret_cast<double*>(values));
    }
#endif
    // Backwards, so that a bad density is named before the flow that it spoils.
    for (int term = term_count - 1; varying != 0 && term >= 0; --term) {
      if ((varying >> term & 1) == 0) continue;
      if (!callback) interpret<L>(programs[term], at.variables, values[term]);
      if (term >= flow_divergence) {  // A derivative that is not finite, as of sqrt(u) at 0, counts as zero.
        values[term] = finite(values[term]) ? values[term] : Real{};
      } else {
        terms.fault = finite(values[term]) ? terms.fault : broadcast<Real>(first_equation_fault + term);
      }
    }
    const auto value = [&](int term) {
      return (varying >> term & 1) != 0 ? values[term] : broadcast<Real>(programs[term].constant);
    };
    terms.density = value(density);
    terms.reaction = value(reaction);
    terms.source = value(source);
    terms.flow_divergence = value(flow_divergence);
    LINDEN_EACH(d, D) {
      terms.flow[d] = value(flow + d);
      terms.diffusion_divergence[d] = value(diffusion_divergence + d);
      if (isotropic) {
        terms.diffusion[d][d] = value(diffusion);
      } else {
        LINDEN_EACH(e, D) terms.diffusion[d][e] = value(diffusion + 3 * d + e);
      }
    }
    const Real least = isotropic ? terms.diffusion[0][0] : least_invariant<Real, D>(terms.diffusion);
    terms.fault = least < 0.0 ? broadcast<Real>(negative_diffusion) : terms.fault;
  }

  /// Negative if the tensor's symmetric part has an eigenvalue that is negative by more than rounding.
  template <class Real, int D>
  LINDEN_HOST_DEVICE static Real least_invariant(const Real (&k)[D][D]) {
    Real s[3][3] = {}, trace{};
    LINDEN_EACH(d, D) trace += magnitude(k[d][d]);
    LINDEN_EACH(d, D) { LINDEN_EACH(e, D) s[d][e] = 0.5 * (k[d][e] + k[e][d]); }
    // A symmetric tensor is positive semidefinite if its three principal invariants are not negative.
    const Real sum = s[0][0] + s[1][1] + s[2][2];
    const Real lower = s[1][1] * s[2][2] - s[1][2] * s[1][2];
    const Real pairs = lower + s[0][0] * (s[1][1] + s[2][2]) - s[0][1] * s[0][1] - s[0][2] * s[0][2];
    const Real product = s[0][0] * lower - s[0][1] * (s[0][1] * s[2][2] - 2.0 * s[1][2] * s[0][2]) -
                         s[0][2] * s[0][2] * s[1][1];
    const Real slack = 1e-14 * trace * trace;
    return smaller(sum, smaller(pairs + slack, product + slack * trace));
  }
};

}  // namespace linden::kernels
