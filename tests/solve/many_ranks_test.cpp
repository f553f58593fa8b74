// The method and the preconditioner that are meant for many ranks.

#include "support/executors.hpp"
#include "support/solving.hpp"

namespace linden::test {
namespace {

int iterations(const Executor& executor, const Entries& A, const std::string& method,
               const std::string& preconditioner) {
  const Solved solved =
      solve<double>(executor, A, random_numbers<double>(A.rows, 1),
                    R"({"method": ")" + method + R"(", "preconditioner": )" + preconditioner + "}");
  EXPECT_TRUE(solved.result.converged()) << solved.result;
  EXPECT_LE(solved.residual, 1e-8);
  return solved.result.iterations;
}

}  // namespace

LINDEN_SUITE_ON_EACH_EXECUTOR(PipelinedCg);

TEST_P(PipelinedCg, SolvesDefiniteSystemsInEachScalar) {
  const Entries A = diffusion({.nx = 10, .ny = 10});
  const std::string options = R"({"method": "pipelined_cg", "preconditioner": "jacobi"})";
  for_each_scalar([&]<class T>(T) { EXPECT_TRUE(solves<T>(executor(), A, options, 45)); });
  EXPECT_TRUE(solves<double>(executor(), A.scaled(-1), options, 45));
}

TEST_P(PipelinedCg, KeepsUpWithCgWhenThePreconditionerIsInSinglePrecision) {
  const Entries A = diffusion({.nx = 40, .ny = 40});
  EXPECT_LE(iterations(executor(), A, "pipelined_cg", R"("multigrid")"),
            iterations(executor(), A, "cg", R"("multigrid")") + 1);
}

TEST(PipelinedCgOnCpu, KeepsUpWithCgToATightTolerance) {
  const Entries A = diffusion({.nx = 50, .ny = 50, .conductivity = [](GlobalIndex cell, int) {
                                 return std::pow(10.0, 1.5 * std::sin(0.37 * static_cast<double>(cell)));
                               }});
  const auto with = [&](const std::string& method) {
    return iterations(executor_named("cpu"), A, method, R"("jacobi", "tolerance": 1e-12)");
  };
  EXPECT_LE(with("pipelined_cg"), 1.1 * with("cg"));
}

TEST_P(PipelinedCg, SaysThatAnIndefiniteMatrixIsNotDefinite) {
  const Entries A = diffusion({.nx = 12, .ny = 12}).shifted(-2);
  const Result result = solve<double>(executor(), A, random_numbers<double>(A.rows, 1),
                                      R"({"method": "pipelined_cg", "preconditioner": "none"})")
                            .result;
  EXPECT_EQ(result.status, Status::breakdown);
  EXPECT_NE(result.message.find("not definite"), std::string::npos);
}

LINDEN_SUITE_ON_EACH_EXECUTOR(Schwarz);

TEST_P(Schwarz, OverlapSavesIterations) {
  if (world().size() == 1) GTEST_SKIP() << "one rank has one subdomain";
  const auto with = [&](const Entries& A, const std::string& method, int overlap) {
    return iterations(executor(), A, method,
                      R"({"type": "schwarz", "local": "lu", "overlap": )" + std::to_string(overlap) + "}");
  };
  const Entries plane = diffusion({.nx = 20, .ny = 20}), flow = convection(20, 0.5);
  EXPECT_LT(with(plane, "cg", 2), with(plane, "cg", 0));
  EXPECT_LT(with(flow, "gmres", 1), with(flow, "gmres", 0));
  EXPECT_EQ(with(flow, "gmres", 20), 1) << "each subdomain is the whole";
}

TEST_P(Schwarz, TakesAnyLocalSolverAndEmptyRanks) {
  const Entries A = diffusion({.nx = 10, .ny = 10});
  for_each_scalar([&]<class T>(T) {
    EXPECT_TRUE(solves<T>(executor(), A, R"({"method": "cg", "preconditioner": "schwarz"})", 25));
  });
  EXPECT_LE(iterations(executor(), A, "cg", R"({"type": "schwarz", "local": "multigrid"})"), 20);
  EXPECT_EQ(iterations(executor(), diffusion({.nx = 2}), "gmres", R"("schwarz")"), 1);
}

}  // namespace linden::test
