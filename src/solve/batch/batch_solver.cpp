// BatchSolver: lays columns and matrices across lanes, and gives a system that fails there to `make_solver`.

#include <atomic>

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "solve/batch/lane_audit.hpp"
#include "solve/batch/lane_solver.hpp"
#include "sparse/matrix_data.hpp"
#include "sparse/properties.hpp"
#include "sparse/vector_math.hpp"

namespace linden {
namespace {

/// What one thread, or a device, solves with.
class LaneWorkspace {
 public:
  LaneWorkspace(const Executor& executor, const std::shared_ptr<const BatchPlan>& plan, int groups)
      : math_(executor, groups), solver_(math_, plan) {}

  int capacity() const { return math_.most_groups() * batch_lanes; }

  /// The columns of b and x are `stride` apart in host memory. Spare lanes repeat the last system.
  void solve(std::span<const Matrix<double>> matrices, const double* b, double* x, Offset stride,
             const BatchStopOptions& stop, const LaneAudit& audit, std::span<BatchResult> results) {
    const auto count = static_cast<int>(results.size());
    math_.use_groups(groups_for(count));
    if (!matrices.empty())
      lay_across(solver_.matrix().own_values, count,
                 [&](int s) { return data_of(matrices[s]).owned.values().data(); });
    lay_across(b_, count, [&](int s) { return b + s * stride; });
    lay_across(x_, count, [&](int s) { return x + s * stride; });
    std::copy_n(solver_.solve(b_, x_, stop, true).begin(), count, results.begin());
    const HostVector<double> solutions = math_.to_host(x_);
    const PerSystem errors = solver_.estimate_errors(x_);
    HostVector<double> column(x_.rows);
    for (int s = 0; s < count; ++s) {
      if (!results[s].converged()) continue;
      results[s].error_estimate = errors[s];
      for (Offset row = 0; row < x_.rows; ++row) column[row] = solutions[batch_index(x_.rows, s, row)];
      if (audit.passes(matrices.empty() ? nullptr : &matrices[s], b + s * stride, column.data(), stop,
                       results[s])) {
        std::ranges::copy(column, x + s * stride);
      } else {
        results[s].status = Status::stagnated;
      }
    }
  }

 private:
  BatchMath math_;
  LaneSolver solver_;
  Batch b_ = math_.make(solver_.matrix().rows()), x_ = math_.make(b_.rows);

  template <class Column>
  void lay_across(const Batch& batch, int count, const Column& column) const {
    std::vector<const double*> columns(math_.systems());
    for (int s = 0; s < math_.systems(); ++s) columns[s] = column(std::min(s, count - 1));
    math_.from_columns(columns, batch);
  }
};

}  // namespace

class BatchSolver::State {
 public:
  State(const Matrix<double>& A, const Json& options)
      : A_(A), options_(options), stop_(batch_stop_options(options)) {
    if (A.rows() != A.columns())
      fail("the matrix has {} rows and {} columns, but must be square", A.rows(), A.columns());
    // Lanes take eight times one system's memory, and a large system fills the machine by itself.
    constexpr Offset most_entries = 30'000'000;
    if (comm_of(A.layout()).size() > 1 || A.rows() == 0 || A.nonzeros() > most_entries) stop_.reset();
  }

  std::vector<BatchResult> solve(std::span<const Matrix<double>> matrices, const Vector<double>& b,
                                 Vector<double>& x) {
    require_layout("b", b.layout(), A_.layout());
    require_layout("x", x.layout(), A_.layout());
    if (x.columns() != b.columns()) fail("x has {} columns, but b has {}", x.columns(), b.columns());
    for (std::size_t j = 0; j < matrices.size(); ++j) {
      if (!same_pattern(matrices[j], A_)) fail("matrix {} of the batch does not have the pattern of A", j);
    }
    std::vector<BatchResult> results(b.columns(), {.status = Status::breakdown});
    if (stop_ && prepare(matrices, b.columns())) solve_together(matrices, b, x, results);
    for (int j = 0; j < b.columns(); ++j) {
      if (results[j].converged()) continue;
      Vector<double> column = x.column(j);
      const Result result =
          single_solver(matrices.empty() ? nullptr : &matrices[j]).solve(b.column(j), column);
      results[j] = {result.status, result.iterations,     result.residual,
                    true,          result.error_estimate, result.warnings};
    }
    return results;
  }

 private:
  /// Returns whether there is a plan.
  bool prepare(std::span<const Matrix<double>> matrices, int systems) {
    const auto symmetric = [](const Matrix<double>& A) { return properties_of(A).hermitian(); };
    // A matrix that is unlike the first fails in the batch, and is then solved alone.
    const BatchShape shape{.shared = matrices.empty(),
                           .symmetric = symmetric(A_) && (matrices.empty() || symmetric(matrices.front())),
                           .systems = std::max<double>(systems, 256)};
    if (!plan_ || plan_->shape.shared != shape.shared || plan_->shape.symmetric != shape.symmetric) {
      workspaces_.clear();
      try {
        plan_ = std::make_shared<const BatchPlan>(data_of(A_).owned, shape);
      } catch (const Breakdown&) {
        return false;
      }
    }
    if (!audit_) audit_.emplace(A_);
    const Executor& executor = executor_of(A_.layout());
    const int groups = groups_for(systems);
    const int wanted = executor.is_host() ? 1 : std::min(groups, device_groups(plan_->bytes_per_system()));
    if (!workspaces_.empty() && workspaces_.front()->capacity() < wanted * batch_lanes) workspaces_.clear();
    while (std::ssize(workspaces_) < (executor.is_host() ? std::min(groups, thread_count()) : 1))
      workspaces_.push_back(std::make_unique<LaneWorkspace>(executor, plan_, wanted));
    return true;
  }

  void solve_together(std::span<const Matrix<double>> matrices, const Vector<double>& b, Vector<double>& x,
                      std::span<BatchResult> results) {
    const Executor& executor = executor_of(A_.layout());
    const bool staged = !executor.is_host();
    const std::vector<double> staged_b = staged ? b.to_host() : std::vector<double>();
    std::vector<double> staged_x = staged ? x.to_host() : std::vector<double>();
    const double* rhs = staged ? staged_b.data() : b.data();
    double* solutions = staged ? staged_x.data() : x.data();
    const Offset stride = staged ? A_.rows() : x.stride();
    std::atomic<int> next = 0;
    for_each_part(static_cast<int>(workspaces_.size()), [&](int part) {
      LaneWorkspace& workspace = *workspaces_[part];
      for (int first = 0; (first = next.fetch_add(workspace.capacity())) < b.columns();) {
        const int count = std::min(workspace.capacity(), b.columns() - first);
        workspace.solve(matrices.empty() ? matrices : matrices.subspan(first, count), rhs + first * stride,
                        solutions + first * stride, stride, stop_.value(), audit_.value(),
                        results.subspan(first, count));
      }
    });
    for (int j = 0; staged && j < x.columns(); ++j)
      executor.copy(x.data() + j * x.stride(), solutions + j * stride, stride * sizeof(double),
                    Direction::to_device);
  }

  /// Null stands for A.
  Solver<double>& single_solver(const Matrix<double>* matrix) {
    if (!single_) {
      single_ = make_solver(matrix ? *matrix : A_, options_);
    } else if (matrix || !single_has_A_) {
      single_->update(matrix ? *matrix : A_);
    }
    single_has_A_ = !matrix;
    return *single_;
  }

  Matrix<double> A_;
  Json options_;
  std::optional<BatchStopOptions> stop_;  ///< None if each system is to be solved alone.
  std::shared_ptr<const BatchPlan> plan_;
  std::optional<LaneAudit> audit_;
  std::vector<std::unique_ptr<LaneWorkspace>> workspaces_;
  std::unique_ptr<Solver<double>> single_;
  bool single_has_A_ = false;
};

BatchSolver::BatchSolver(const Matrix<double>& A, const Json& options)
    : state_(std::make_unique<State>(A, options)) {}
BatchSolver::BatchSolver(BatchSolver&&) noexcept = default;
BatchSolver& BatchSolver::operator=(BatchSolver&&) noexcept = default;
BatchSolver::~BatchSolver() = default;

std::vector<BatchResult> BatchSolver::solve(const Vector<double>& b, Vector<double>& x) {
  return state_->solve({}, b, x);
}

std::vector<BatchResult> BatchSolver::solve(std::span<const Matrix<double>> matrices, const Vector<double>& b,
                                            Vector<double>& x) {
  if (std::ssize(matrices) != b.columns())
    fail("the batch has {} matrices, but b has {} columns", matrices.size(), b.columns());
  return state_->solve(matrices, b, x);
}

}  // namespace linden
