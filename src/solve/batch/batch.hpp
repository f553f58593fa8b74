#pragma once

// Vectors and matrices of a batch, and what is done with them; kernels/lanes.hpp has the layout.

#include <span>
#include <vector>

#include "exec/array.hpp"
#include "solve/batch/kernels/lanes.hpp"
#include "sparse/csr.hpp"

namespace linden {

using kernels::batch_lanes;

inline int groups_for(std::int64_t systems) {
  return static_cast<int>((systems + batch_lanes - 1) / batch_lanes);
}

/// The groups that a device takes in one launch, if a system needs so much memory.
inline int device_groups(double bytes_per_system) {
  constexpr double most_bytes = 1e9, most_groups = 512;
  return static_cast<int>(std::clamp(most_bytes / (batch_lanes * bytes_per_system), 1.0, most_groups));
}

/// Where a system's row lies in a batch with `rows` rows.
inline Offset batch_index(Offset rows, int system, Offset row) {
  return (system / batch_lanes * rows + row) * batch_lanes + system % batch_lanes;
}

/// `rows` numbers for each system, in an executor's memory. Copies share them.
struct Batch {
  Array<double> storage;
  Offset rows = 0;

  operator kernels::BatchView() const { return {storage.data(), rows}; }
};

/// A sparse matrix for each system: one for all, or each its own values on one pattern.
struct BatchMatrix {
  BatchMatrix() = default;
  BatchMatrix(const Executor& executor, const Csr<double>& for_all);
  BatchMatrix(const Executor& executor, const std::shared_ptr<const Pattern>& pattern, Batch own);

  LocalIndex rows() const { return static_cast<LocalIndex>(offsets.size() - 1); }
  bool shared() const { return own_values.rows == 0; }
  kernels::BatchView values() const;

  Array<const Offset> offsets;
  Array<const LocalIndex> columns;
  Array<const double> shared_values;
  Batch own_values;
  bool narrow = false;  ///< Each row of `own_values` holds two floats.
};

/// For kernels, which read it as shared by all systems.
inline kernels::BatchView shared_view(const Array<const double>& values) {
  return {const_cast<double*>(values.data()), static_cast<Offset>(values.size())};
}

/// A number for each system, in host memory.
using PerSystem = std::vector<double>;

/// Works on the first `systems()` systems of the batches that it has made. One thread may use it at a time.
class BatchMath {
 public:
  /// What an SpMV may fuse; see kernels::BatchProduct.
  struct Fused {
    kernels::BatchView b, base, scales;
    double weight = 1;
  };

  BatchMath(Executor executor, int most_groups);

  const Executor& executor() const { return executor_; }
  int most_groups() const { return most_groups_; }
  int systems() const { return groups_ * batch_lanes; }
  void use_groups(int groups) { groups_ = groups; }

  /// The numbers are left unset.
  Batch make(Offset rows) const;
  HostVector<double> to_host(const Batch& x) const;
  void from_host(std::span<const double> values, const Batch& x) const;
  /// From a column in host memory for each system.
  void from_columns(std::span<const double* const> columns, const Batch& x) const;
  void fill(double value, const Batch& x) const;
  void copy(const Batch& from, const Batch& to) const;

  template <class Kernel>
  void launch(const Kernel& kernel) const {
    executor_.map(launch_size(kernel.items), kernel);
  }

  void multiply(const BatchMatrix& A, kernels::BatchView x, const Batch& y, const Fused& fused) const;
  void multiply(const BatchMatrix& A, kernels::BatchView x, const Batch& y) const { multiply(A, x, y, {}); }
  /// y = a x + b y
  void axpby(const PerSystem& a, const Batch& x, const PerSystem& b, const Batch& y) const;
  PerSystem dot(kernels::BatchView x, kernels::BatchView y);
  PerSystem sum(kernels::BatchView x) { return dot(x, {}); }

 private:
  LocalIndex launch_size(LocalIndex items) const;
  std::size_t bytes(const Batch& x) const { return x.rows * systems() * sizeof(double); }

  Executor executor_;
  int most_groups_, groups_;
  Batch factors_, partial_sums_[2];
};

}  // namespace linden
