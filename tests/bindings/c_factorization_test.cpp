#include <cmath>

#include "bindings/c_support.hpp"

namespace linden::test {
namespace {

linden_vectors vectors_of(std::vector<double>& numbers, std::int64_t columns = 1) {
  return {sizeof(linden_vectors), numbers.data(), std::ssize(numbers) / columns, columns};
}

TEST(CFactorization, AnswersEveryQuestion) {
  const auto context = context_with("backend=cpu");
  Chain<> chain;
  const int n = chain.rows * world().size();
  ASSERT_EQ(chain.import(context.get()), LINDEN_OK);
  linden_factorization* factors = nullptr;
  ASSERT_EQ(linden_factorization_analyse(chain.matrix.get(), &factors), LINDEN_OK);
  const Owned<linden_factorization> owner(factors, linden_factorization_destroy);
  double entries = 0, log_modulus = 0, phase = 0, condition = 0;
  EXPECT_EQ(linden_factorization_cost(factors, &entries, nullptr, nullptr), LINDEN_OK);
  EXPECT_EQ(entries, 3 * n);
  std::vector<double> x(chain.rows);
  const linden_vectors b = vectors_of(chain.b), out = vectors_of(x);
  EXPECT_TRUE(refused(linden_factorization_solve(factors, &b, &out, 0, 0, nullptr), "not been factored"));
  ASSERT_EQ(linden_factorization_factor(factors), LINDEN_OK);

  linden_result result;
  EXPECT_EQ(linden_factorization_solve(factors, &b, &out, LINDEN_ADJOINT, 1e-14, &result), LINDEN_OK);
  EXPECT_STREQ(result.method, "refinement + banded LU");
  EXPECT_NEAR(x.back(), 1, 1e-14);
  std::int64_t positive = 0;
  int certain = 0;
  EXPECT_EQ(linden_factorization_inertia(factors, &positive, nullptr, nullptr, &certain), LINDEN_OK);
  EXPECT_TRUE(positive == n && certain);
  EXPECT_EQ(linden_factorization_log_determinant(factors, &log_modulus, &phase, nullptr), LINDEN_OK);
  EXPECT_NEAR(phase * log_modulus, (n + 1) * std::log(2 + std::sqrt(3)) - std::log(12) / 2, 1e-10);
  EXPECT_EQ(linden_factorization_condition_estimate(factors, &condition), LINDEN_OK);
  EXPECT_NEAR(condition, 3, 1e-6);

  EXPECT_TRUE(refused(linden_factorization_solve(factors, &b, &out, 3, 0, nullptr), "transpose is 3"));
  EXPECT_TRUE(refused(linden_factorization_solve(factors, &b, &b, 0, 0, nullptr), "overlap"));
  EXPECT_TRUE(refused(linden_factorization_null_space(factors, &out), "the null space has 0"));
  EXPECT_TRUE(refused(linden_factorization_refactor(factors, nullptr), "matrix is NULL"));
  EXPECT_TRUE(refused(linden_factorization_factor(nullptr), "factorization is NULL"));
}

TEST(CFactorization, ExplainsASingularMatrix) {
  const auto context = context_with("backend=cpu");
  Chain<> chain;
  ASSERT_EQ(chain.import(context.get()), LINDEN_OK);
  linden_factorization* factors = nullptr;
  ASSERT_EQ(linden_factorization_create(chain.matrix.get(), &factors), LINDEN_OK);
  const Owned<linden_factorization> owner(factors, linden_factorization_destroy);
  if (world().rank() == 0) chain.values[0] = chain.values[1] = 0;
  ASSERT_EQ(chain.import(context.get()), LINDEN_OK);
  ASSERT_EQ(linden_factorization_refactor(factors, chain.matrix.get()), LINDEN_OK);

  std::int64_t rank = 0, row = -1;
  EXPECT_EQ(linden_factorization_rank(factors, &rank), LINDEN_OK);
  EXPECT_EQ(rank, chain.rows * world().size() - 1);
  EXPECT_EQ(linden_factorization_unmatched_row(factors, &row), LINDEN_OK);
  EXPECT_EQ(row, 0);
  std::vector<double> x(chain.rows), image(chain.rows, 1);
  const linden_vectors b = vectors_of(chain.b), out = vectors_of(x), y = vectors_of(image);
  EXPECT_EQ(linden_factorization_null_space(factors, &out), LINDEN_OK);
  EXPECT_EQ(linden_matrix_apply(chain.matrix.get(), &out, &y), LINDEN_OK);
  EXPECT_GT(world().max(std::abs(x[0])), 0.9);
  for (const double value : image) EXPECT_NEAR(value, 0, 1e-12);

  linden_result solved, fitted;
  EXPECT_EQ(linden_factorization_solve(factors, &b, &out, 0, 0, &solved), LINDEN_NOT_CONVERGED);
  EXPECT_TRUE(std::string_view(linden_last_error()).ends_with("row 1 is empty"));
  EXPECT_STREQ(solved.status, "singular");
  EXPECT_EQ(linden_least_squares(chain.matrix.get(), &b, &out, 0, &fitted), LINDEN_OK);
  EXPECT_NEAR(fitted.residual, 3 / std::sqrt(4.0 * (rank - 1) + 18), 1e-12);
}

}  // namespace
}  // namespace linden::test
