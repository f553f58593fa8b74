// The public face of the sparse direct solver: it checks arguments, and moves data to the first rank and
// back.

#include <utility>

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/timer.hpp"
#include "linden/factorization.hpp"
#include "solve/direct/augmented.hpp"
#include "solve/direct/checked_factors.hpp"
#include "solve/direct/first_rank.hpp"
#include "solve/interface/doubt.hpp"
#include "sparse/vector_math.hpp"

namespace linden {
namespace {

template <class T>
constexpr bool is_single = std::is_same_v<T, float>;

template <class T>
void require_arguments(const Vector<T>& b, const Layout& range, const Vector<T>& x, const Layout& domain,
                       double tolerance) {
  range.together([&] {
    require_layout("b", b.layout(), range);
    require_layout("x", x.layout(), domain);
    if (b.columns() != x.columns()) fail("b has {} columns, x has {}", b.columns(), x.columns());
    if (!(tolerance >= 0 && tolerance < 1))
      fail("the tolerance must be at least 0 and below 1, not {}", tolerance);
  });
}

}  // namespace

template <class T>
struct Factorization<T>::State {
  explicit State(const Layout& rows) : layout(rows), host(executor_of(rows), is_single<T>) {}

  const Communicator& comm() const { return comm_of(layout); }

  void analyse(const Matrix<T>& A) {
    const Timer timer;
    layout.together([&] {
      if (A.rows() != A.columns() || A.rows() == 0)
        fail("a factorization needs a square matrix that is not empty, not {} by {}", A.rows(), A.columns());
      require_layout("the matrix", A.layout(), layout);
    });
    const Csr<Accumulator<T>> whole = direct::gather_matrix(A);
    factored = false;
    const auto predict = [&] {
      host.analyse(whole);
      return host.factors().prediction();
    };
    cost = direct::from_first_rank(comm(), predict, direct::analysis_operations(A.nonzeros()));
    setup_seconds += timer.seconds();
  }

  void require_factors() const {
    if (!factored) fail("the matrix has not been factored; call factor first");
  }

  /// What `question` makes of the first rank's factors.
  template <class Question>
  auto ask(const Question& question) {
    require_factors();
    return direct::from_first_rank(comm(), question, cost.flops);
  }

  Layout layout;
  direct::CheckedFactors<Accumulator<T>> host;  ///< Only the first rank's is used.
  FactorizationCost cost;
  bool factored = false;
  double setup_seconds = 0;
};

template <class T>
Factorization<T>::Factorization(std::unique_ptr<State> state) : state_(std::move(state)) {}

template <class T>
Factorization<T>::Factorization(const Matrix<T>& A) : Factorization(analyse(A)) {
  factor();
}

template <class T>
Factorization<T> Factorization<T>::analyse(const Matrix<T>& A) {
  auto state = std::make_unique<State>(A.layout());
  state->analyse(A);
  return Factorization(std::move(state));
}

template <class T>
Factorization<T>::Factorization(Factorization&&) noexcept = default;
template <class T>
Factorization<T>& Factorization<T>::operator=(Factorization&&) noexcept = default;
template <class T>
Factorization<T>::~Factorization() = default;

template <class T>
const Layout& Factorization<T>::layout() const {
  return state_->layout;
}

template <class T>
FactorizationCost Factorization<T>::cost() const {
  return state_->cost;
}

template <class T>
void Factorization<T>::factor() {
  if (state_->factored) return;
  const Timer timer;
  direct::on_first_rank(state_->comm(), [&] { state_->host.factor(); }, state_->cost.flops);
  state_->factored = true;
  state_->setup_seconds += timer.seconds();
}

template <class T>
void Factorization<T>::refactor(const Matrix<T>& A) {
  state_->analyse(A);
  factor();
}

template <class T>
Result Factorization<T>::solve(const Vector<T>& b, Vector<T>& x, Transpose transpose,
                               std::optional<double> tolerance) const {
  const Timer timer;
  const double goal = tolerance.value_or(is_single<T> ? 1e-4 : 1e-8);
  state_->require_factors();
  require_arguments(b, layout(), x, layout(), goal);
  HostVector<Accumulator<T>> whole = direct::gather_right_hand_sides(b);
  Result result;
  direct::on_first_rank(
      state_->comm(), [&] { result = state_->host.solve(whole, transpose, goal); },
      direct::solve_operations(state_->cost, b.columns()));
  direct::scatter_columns<T>(whole, x);
  direct::broadcast(state_->comm(), result);
  result.error_estimate = direct::from_first_rank(state_->comm(), [&] { return result.error_estimate; });
  if (result.converged()) result.warnings = error_warnings(result.error_estimate, goal);
  result.setup_seconds = std::exchange(state_->setup_seconds, 0);
  result.solve_seconds = timer.seconds();
  return result;
}

template <class T>
Inertia Factorization<T>::inertia() const {
  return state_->ask([&] { return state_->host.inertia(); });
}

template <class T>
LogDeterminant Factorization<T>::log_determinant() const {
  return state_->ask([&] { return state_->host.factors().log_determinant(); });
}

template <class T>
double Factorization<T>::condition_estimate() const {
  return state_->ask([&] { return state_->host.condition_estimate(); });
}

template <class T>
GlobalIndex Factorization<T>::rank() const {
  const GlobalIndex n = layout().global();
  return state_->ask([&] { return n - std::ssize(state_->host.null_space()) / n; });
}

template <class T>
std::optional<Vector<T>> Factorization<T>::null_space() const {
  const auto nullity = static_cast<int>(layout().global() - rank());
  if (nullity == 0) return std::nullopt;
  std::span<const Accumulator<T>> whole;
  if (state_->comm().rank() == 0) whole = state_->host.null_space();
  Vector<T> basis = Vector<T>::unset(layout(), nullity);
  direct::scatter_columns<T>(whole, basis);
  return basis;
}

template <class T>
std::optional<GlobalIndex> Factorization<T>::unmatched_row() const {
  const LocalIndex row = state_->ask([&] { return state_->host.unmatched_row().value_or(-1); });
  return row < 0 ? std::nullopt : std::optional<GlobalIndex>(row);
}

template <class T>
Result least_squares(const Matrix<T>& A, const Vector<T>& b, Vector<T>& x, std::optional<double> tolerance) {
  using W = Accumulator<T>;
  const Timer timer;
  const Communicator& comm = comm_of(A.layout());
  const double goal = tolerance.value_or(is_single<T> ? 1e-6 : 1e-12);
  if (A.rows() == 0 || A.columns() == 0)
    fail("least squares needs a matrix that is not empty, not {} by {}", A.rows(), A.columns());
  require_arguments(b, A.layout(), x, A.column_layout(), goal);
  const HostVector<W> whole_b = direct::gather_right_hand_sides(b);
  const Csr<W> whole_A = direct::gather_matrix(A);
  HostVector<W> whole_x;
  Result result;
  direct::on_first_rank(comm, [&] {
    whole_x.resize(A.columns() * x.columns());
    result = direct::worst_of(direct::solve_least_squares<W>(executor_of(A.layout()), whole_A, whole_b,
                                                             whole_x, goal, is_single<T>));
    result.method = "refinement + augmented LDLT";
  });
  direct::scatter_columns<T>(whole_x, x);
  direct::broadcast(comm, result);
  result.solve_seconds = timer.seconds();
  return result;
}

#define INSTANTIATE(T)             \
  template class Factorization<T>; \
  template Result least_squares(const Matrix<T>&, const Vector<T>&, Vector<T>&, std::optional<double>);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
