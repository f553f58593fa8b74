#pragma once

// Krylov methods with Jacobi that run wholly on the wafer, in single precision.

#include "wafer/product/fabric_pipeline.hpp"
#include "wafer/product/plan.hpp"

namespace linden::wafer {

enum class Method { automatic, cg, bicgstab };

/// How a run on the wafer ended.
struct Run {
  int iterations = 0, products = 0;
  const char* breakdown = nullptr;  ///< What went wrong, if anything.
  bool diverged = false;
};

class Krylov {
 public:
  Krylov(const Krylov&) = delete;
  Krylov& operator=(const Krylov&) = delete;
  virtual ~Krylov() = default;

  /// Sends `b`, whose norm should be near one, and iterates from zero until the residual has fallen
  /// by `reduction`, or `most` times. Then collects x.
  virtual Run solve(std::span<const double> b, float reduction, int most, std::vector<double>& x) = 0;

 protected:
  Krylov() = default;
};

/// The memory and work that the method takes.
Workload workload_of(Method method);

/// Loads the matrix and its inverse diagonal. The wafer and the placement must outlive the result.
std::unique_ptr<Krylov> make_krylov(Method method, Wafer& wafer, Mode mode, const Csr<double>& A,
                                    const Placement& placement);

}  // namespace linden::wafer
