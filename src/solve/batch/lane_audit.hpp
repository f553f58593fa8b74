#pragma once

#include "solve/batch/lane_monitor.hpp"
#include "sparse/matrix_data.hpp"

namespace linden {

/// Lanes judge a system by its residual's norm alone. This tells where the full solver's verdict might
/// differ.
class LaneAudit {
 public:
  /// A is on one rank, and typical of the batch.
  explicit LaneAudit(const Matrix<double>& A);

  /// Whether an x that met its goal in the lanes may stand. `own` is the system's matrix, or null for A.
  /// Threads may call it at once.
  bool passes(const Matrix<double>* own, const double* b, const double* x, const BatchStopOptions& stop,
              const BatchResult& result) const;

 private:
  bool has_even_diagonal(const Csr<double>& A) const;

  Csr<double> A_;
  bool one_field_;               ///< A is well scaled, and has one field.
  HostVector<Offset> diagonal_;  ///< The positions of the diagonal's entries.
};

}  // namespace linden
