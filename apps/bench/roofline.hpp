#pragma once

// The roofline model (Williams, Waterman and Patterson 2009): a kernel can be no faster than the processor's
// peak, nor than its operations per byte times the bandwidth.

#include <string>
#include <vector>

#include "bench/best_time.hpp"
#include "solve/config/options.hpp"

namespace linden::bench {

/// Of all ranks together.
struct Roof {
  bool single;     ///< The precision.
  bool from_host;  ///< A device's kernels read the host's memory.
  double bytes_per_second, flops_per_second;
};

struct KernelTiming {
  std::string kernel, detail;
  bool single;
  double unknowns, flops, bytes;  ///< The bytes are the least that it must move.
  Cost cost;
};

struct Roofline {
  std::vector<Roof> roofs;  ///< In each precision: from the executor's own memory, and then from the host's.
  std::vector<KernelTiming> kernels;
  std::vector<std::string> left_out;  ///< Why.
};

/// The kernels are those on vectors, SpMVs with A, a multigrid cycle for it, and the assembly of
/// hexahedra. Collective.
template <class T>
Roofline measure_roofline(const Matrix<T>& A, const SolverOptions& options);

}  // namespace linden::bench
