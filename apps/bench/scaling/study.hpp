#pragma once

// Weak and strong scaling, measured on the ranks at hand or predicted for a cluster.

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "bench/scaling/model.hpp"
#include "core/energy.hpp"
#include "linden/context.hpp"
#include "sparse/spmv/format.hpp"

namespace linden::bench {

enum class Scaling { weak, strong };

/// A stencil's grid is that of the fewest ranks, and weak scaling enlarges it. A matrix is that of the most,
/// and weak scaling gives fewer ranks their share of its leading rows and columns.
using Subject = std::variant<Stencil, Matrix<double>, Matrix<std::complex<double>>>;

struct StudyPlan {
  std::vector<int> ranks;  ///< Increasing.
  std::vector<Scaling> scalings;
  std::vector<Operation> operations;
  std::vector<ExchangeOptions::Order> orders;
  std::vector<StorageOptions> storages;
  ExchangeOptions exchange;  ///< For all but the order.
  std::function<void(int ranks)> progress = [](int /*ranks*/) {};
};

struct ScalingPoint {
  int ranks = 0;
  GlobalIndex rows = 0;
  Offset nonzeros = 0;
  Offset neighbours = 0, halo_bytes = 0;  ///< The maxima over the ranks, for receiving.
  double seconds = 0;                     ///< For one SpMV, iteration or assembly.
  std::optional<double> setup_seconds;    ///< Of multigrid, or of an assembly's pattern; if measured.
  double flops = 0;                       ///< Of one SpMV.
  Energy energy;                          ///< If measured.
  std::optional<Prediction> prediction;
};

struct Curve {
  Scaling scaling;
  Operation operation;
  ExchangeOptions::Order order;
  int storage;         ///< Its place in the plan.
  std::string format;  ///< The format chosen on the most ranks.
  std::vector<ScalingPoint> points;

  /// A point's rate for each rank, over the first point's.
  double efficiency(const ScalingPoint& point) const;
};

/// One back end serves a whole study, though `auto` would change with the size. Collective.
const Executor& executor_of(const Context& context, const Subject& subject, const StudyPlan& plan);

// Both leave out CG unless the matrix looks definite, multigrid and assembly unless it is a stencil, and
// counts of ranks for which the rows are too few.

/// A subject's matrix is on all the context's ranks, and only the first gets the curves. Collective.
std::vector<Curve> measure_scaling(const Context& context, const Subject& subject, const StudyPlan& plan);

/// A subject's matrix is on one rank.
std::vector<Curve> predict_scaling(const Cluster& cluster, const Subject& subject, const StudyPlan& plan);

}  // namespace linden::bench
