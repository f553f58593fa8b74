#pragma once

// What the tests of preconditioners share.

#include <fmt/core.h>

#include "linden/linear_solver.hpp"
#include "solve/config/registry.hpp"
#include "support/executors.hpp"
#include "support/solving.hpp"

namespace linden::test {

/// The JSON of a component given by its name or as JSON.
inline std::string component(std::string_view given) {
  return given.starts_with('{') ? std::string(given) : fmt::format("\"{}\"", given);
}

inline std::string with(std::string_view method, std::string_view preconditioner = "none") {
  return fmt::format(R"({{"method": {}, "preconditioner": {}}})", component(method),
                     component(preconditioner));
}

/// The whole of A, on this rank alone.
template <class T>
LinearSystem<T> alone(const Executor& executor, const Entries& A) {
  return LinearSystem<T>(local_matrix(executor, whole_block<T>(A)));
}

template <class T>
LinearSystem<T> spread(const Executor& executor, const Entries& A) {
  return LinearSystem<T>(distribute<T>(executor, A));
}

template <class T>
std::unique_ptr<Preconditioner<T>> precondition(const LinearSystem<T>& system,
                                                std::string_view preconditioner) {
  return make_component(Json::parse(component(preconditioner)), system);
}

template <class T>
Numbers applied(const Operator<T>& M, const Layout& layout, const Numbers& r) {
  Vector<T> z(layout, T(std::numeric_limits<Real<T>>::quiet_NaN()));
  M.apply(distribute<T>(layout, r), z);
  return gather(z);
}

template <class T>
Numbers applied(const LinearSystem<T>& system, std::string_view preconditioner, const Numbers& r) {
  return applied(*precondition(system, preconditioner), system.layout(), r);
}

/// ‖r - A M r‖ / ‖r‖ for a random r, in units of rounding.
template <class T>
double inexactness(const LinearSystem<T>& system, const Entries& A, std::string_view preconditioner) {
  const Numbers r = random_numbers<T>(A.rows, 3);
  return relative_residual(A, applied(system, preconditioner, r), r) / epsilon<T>;
}

/// Whether x'My = (Mx)'y, and x'Mx > 0, for random x and y.
template <class T>
testing::AssertionResult is_hermitian_positive(const LinearSystem<T>& system,
                                               std::string_view preconditioner) {
  const auto inner = [](const Numbers& u, const Numbers& v) {
    Number sum = 0;
    for (std::size_t i = 0; i < u.size(); ++i) sum += std::conj(u[i]) * v[i];
    return sum;
  };
  const auto M = precondition(system, preconditioner);
  const Layout& layout = system.layout();
  const Numbers x = random_numbers<T>(layout.global(), 4), y = random_numbers<T>(layout.global(), 5);
  const Numbers Mx = applied(*M, layout, x), My = applied(*M, layout, y);
  const double gap = std::abs(inner(x, My) - inner(Mx, y)) / (norm(x) * norm(My));
  if (gap < 100 * epsilon<T> && inner(x, Mx).real() > 0) return testing::AssertionSuccess();
  return testing::AssertionFailure() << preconditioner << ": asymmetry " << gap << ", x'Mx " << inner(x, Mx);
}

/// A field of the rows that `has` accepts.
template <class Predicate>
Field field(std::string name, const Layout& layout, const Predicate& has, int block_size = 0) {
  Field result{std::move(name), {}, block_size};
  for (GlobalIndex row = layout.first(); layout.owns(row); ++row) {
    if (has(row)) result.rows.push_back(row);
  }
  return result;
}

/// Solves for a random b from a zero guess, and checks a claim of convergence against the triplets.
template <class T>
Result checked_solve(LinearSolver<T>& solver, const Entries& A, const SolveOptions& options = {}) {
  const Layout& layout = solver.system().layout();
  const Numbers b = random_numbers<T>(A.rows, 7);
  Vector<T> x(layout, T(0));
  Result result = solver.solve(distribute<T>(layout, b), x, options);
  if (result.converged()) {
    EXPECT_LE(relative_residual(A, gather(x), b), 1.1 * result.config.at("tolerance").number());
  }
  return result;
}

template <class T>
Result checked_solve(const LinearSystem<T>& system, const Entries& A, const std::string& options = "{}") {
  LinearSolver<T> solver(system, Json::parse(options));
  return checked_solve(solver, A);
}

/// For a complex T, turns each unknown by its own phase, which keeps the eigenvalues and symmetry.
template <class T>
Entries phased(Entries A) {
  if constexpr (is_complex<T>) {
    for (auto& [row, column, value] : A.list)
      value *= std::polar(1.0, 0.3 * static_cast<double>(row * row - column * column));
  }
  return A;
}

}  // namespace linden::test
