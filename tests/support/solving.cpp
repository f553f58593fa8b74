#include "support/solving.hpp"

namespace linden::test {

template <class T>
Solved solve(const Executor& executor, const Entries& A, const Numbers& b, const std::string& options) {
  const Matrix<T> matrix = distribute<T>(executor, A);
  Vector<T> x(matrix.layout(), T(0));
  Result result = make_solver(matrix, Json::parse(options))->solve(distribute<T>(matrix.layout(), b), x);
  Numbers found = gather(x);
  const double residual = relative_residual(A, found, b);
  return {std::move(result), std::move(found), residual};
}

template <class T>
testing::AssertionResult solves(const Executor& executor, const Entries& A, const std::string& options,
                                int iterations) {
  const auto [result, x, residual] = solve<T>(executor, A, random_numbers<T>(A.rows, 1), options);
  // The triplets are in double precision, so a float matrix differs from them by rounding.
  const double allowed = (std::is_same_v<T, float> ? 3 : 1.01) * result.config.at("tolerance").number();
  if (result.converged() && residual <= allowed && result.iterations <= iterations)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << options << ": " << result << "; recomputed " << residual
                                     << ", at most " << iterations << " iterations wanted; " << result.reason;
}

#define INSTANTIATE(T)                                                                           \
  template Solved solve<T>(const Executor&, const Entries&, const Numbers&, const std::string&); \
  template testing::AssertionResult solves<T>(const Executor&, const Entries&, const std::string&, int);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::test
