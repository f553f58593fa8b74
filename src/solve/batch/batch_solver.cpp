// The public solver: it lays columns and matrices across lanes, and gives what fails there to the usual one.

#include <atomic>

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "solve/batch/lane_solver.hpp"
#include "sparse/matrix_data.hpp"
#include "sparse/profile.hpp"
#include "sparse/vector_math.hpp"

namespace linden {
namespace {

/// What one thread, or a device, solves with.
class Station {
 public:
  Station(const Executor& executor, const std::shared_ptr<const BatchPlan>& plan, int groups)
      : math_(executor, groups), solver_(math_, plan) {}

  int capacity() const { return math_.most_groups() * batch_lanes; }

  /// All hold the same systems, whose columns are `stride` apart on the host. Spare lanes repeat the last.
  void solve(std::span<const Matrix<double>> matrices, const double* b, double* x, Offset stride,
             const BatchGoal& goal, std::span<BatchResult> results) {
    const auto count = static_cast<int>(results.size());
    math_.use_groups(groups_for(count));
    if (!matrices.empty())
      lay_across(solver_.matrix().own_values, count,
                 [&](int s) { return data_of(matrices[s]).owned.values().data(); });
    lay_across(b_, count, [&](int s) { return b + s * stride; });
    lay_across(x_, count, [&](int s) { return x + s * stride; });
    std::copy_n(solver_.solve(b_, x_, goal, true).begin(), count, results.begin());
    const HostVector<double> solutions = math_.to_host(x_);
    for (int s = 0; s < count; ++s) {
      if (!results[s].converged()) continue;
      for (Offset row = 0; row < x_.rows; ++row)
        x[s * stride + row] = solutions[batch_index(x_.rows, s, row)];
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
  State(const Matrix<double>& A, const Json& options) : A_(A), options_(options), goal_(batch_goal(options)) {
    if (A.rows() != A.columns())
      fail("the matrix has {} rows and {} columns, but must be square", A.rows(), A.columns());
    // Lanes take eight times one system's memory, and a large system fills the machine by itself.
    constexpr Offset most_entries = 30'000'000;
    if (comm_of(A.layout()).size() > 1 || A.rows() == 0 || A.nonzeros() > most_entries) goal_.reset();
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
    if (goal_ && prepare(matrices, b.columns())) solve_together(matrices, b, x, results);
    for (int j = 0; j < b.columns(); ++j) {
      if (results[j].converged()) continue;
      Vector<double> column = x.column(j);
      const Result result =
          usual_solver(matrices.empty() ? nullptr : &matrices[j]).solve(b.column(j), column);
      results[j] = {result.status, result.iterations, result.residual, true};
    }
    return results;
  }

 private:
  /// Returns whether there is a plan.
  bool prepare(std::span<const Matrix<double>> matrices, int systems) {
    const auto symmetric = [](const Matrix<double>& A) { return profile(A).hermitian(); };
    // A matrix that is unlike the first fails in the batch, and is then solved alone.
    const BatchShape shape{.shared = matrices.empty(),
                           .symmetric = symmetric(A_) && (matrices.empty() || symmetric(matrices.front())),
                           .systems = std::max<double>(systems, 256)};
    if (!plan_ || plan_->shape.shared != shape.shared || plan_->shape.symmetric != shape.symmetric) {
      stations_.clear();
      try {
        plan_ = std::make_shared<const BatchPlan>(data_of(A_).owned, shape);
      } catch (const Breakdown&) {
        return false;
      }
    }
    const Executor& executor = executor_of(A_.layout());
    const int groups = groups_for(systems);
    const int wanted = executor.is_host() ? 1 : std::min(groups, device_groups(plan_->bytes_per_system()));
    if (!stations_.empty() && stations_.front()->capacity() < wanted * batch_lanes) stations_.clear();
    while (std::ssize(stations_) < (executor.is_host() ? std::min(groups, thread_count()) : 1))
      stations_.push_back(std::make_unique<Station>(executor, plan_, wanted));
    return true;
  }

  void solve_together(std::span<const Matrix<double>> matrices, const Vector<double>& b, Vector<double>& x,
                      std::span<BatchResult> results) {
    const Executor& executor = executor_of(A_.layout());
    const bool staged = !executor.is_host();
    const std::vector<double> staged_b = staged ? b.to_host() : std::vector<double>();
    std::vector<double> staged_x = staged ? x.to_host() : std::vector<double>();
    const double* loads = staged ? staged_b.data() : b.data();
    double* solutions = staged ? staged_x.data() : x.data();
    const Offset stride = staged ? A_.rows() : x.stride();
    std::atomic<int> next = 0;
    for_each_part(static_cast<int>(stations_.size()), [&](int part) {
      Station& station = *stations_[part];
      for (int first = 0; (first = next.fetch_add(station.capacity())) < b.columns();) {
        const int count = std::min(station.capacity(), b.columns() - first);
        station.solve(matrices.empty() ? matrices : matrices.subspan(first, count), loads + first * stride,
                      solutions + first * stride, stride, goal_.value(), results.subspan(first, count));
      }
    });
    for (int j = 0; staged && j < x.columns(); ++j)
      executor.copy(x.data() + j * x.stride(), solutions + j * stride, stride * sizeof(double),
                    Direction::to_device);
  }

  /// Null stands for A.
  Solver<double>& usual_solver(const Matrix<double>* matrix) {
    if (!usual_) {
      usual_ = make_solver(matrix ? *matrix : A_, options_);
    } else if (matrix || !usual_has_A_) {
      usual_->update(matrix ? *matrix : A_);
    }
    usual_has_A_ = !matrix;
    return *usual_;
  }

  Matrix<double> A_;
  Json options_;
  std::optional<BatchGoal> goal_;  ///< None if each system is to be solved alone.
  std::shared_ptr<const BatchPlan> plan_;
  std::vector<std::unique_ptr<Station>> stations_;
  std::unique_ptr<Solver<double>> usual_;
  bool usual_has_A_ = false;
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
