#include "support/executors.hpp"
#include "support/solving.hpp"

namespace linden::test {

LINDEN_SUITE_ON_EACH_EXECUTOR(Cg);

TEST_P(Cg, SolvesDiffusionWithinTheClassicalBound) {
  // The condition number is about 68, so 1e-8 takes at most 80 steps.
  const Entries A = diffusion({.nx = 12, .ny = 12});
  for_each_scalar([&]<class T>(T) {
    EXPECT_TRUE(solves<T>(executor(), A, R"({"method": "cg", "preconditioner": "jacobi"})", 80));
    EXPECT_TRUE(solves<T>(executor(), A,
                          R"({"method": {"type": "cg", "flexible": true}, "preconditioner": "none"})", 80));
  });
}

TEST_P(Cg, SolvesANegativeDefiniteSystem) {
  EXPECT_TRUE(solves<double>(executor(), diffusion({.nx = 12, .ny = 12}).scaled(-1),
                             R"({"method": "cg", "preconditioner": "jacobi"})", 80));
}

TEST_P(Cg, SaysThatAnIndefiniteMatrixIsNotDefinite) {
  const Entries A = diffusion({.nx = 12, .ny = 12}).shifted(-2);
  const Result result = solve<double>(executor(), A, random_numbers<double>(A.rows, 1),
                                      R"({"method": "cg", "preconditioner": "none"})")
                            .result;
  EXPECT_EQ(result.status, Status::breakdown);
  EXPECT_NE(result.message.find("not definite"), std::string::npos);
}

}  // namespace linden::test
