#include "comm/where.hpp"
#include "exec/emulated/emulator.hpp"
#include "solve/krylov/basis.hpp"
#include "solve/preconditioning.hpp"

namespace linden::test {
namespace {

constexpr std::string_view bicgstab = "bicgstab", gmres = "gmres", minres = "minres",
                           refinement = "refinement", left_gmres = R"({"type": "gmres", "side": "left"})",
                           flexible_gmres = R"({"type": "gmres", "flexible": true})";

/// Moves each entry to the next row. A Krylov space of e₁ helps only once it is the whole space.
Entries cyclic_shift(int n) {
  Entries A{n, n, {}};
  for (int i = 0; i < n; ++i) A.add((i + 1) % n, i, 1);
  return A;
}

Numbers first_unit_vector(int n) {
  Numbers b(n);
  b[0] = 1;
  return b;
}

}  // namespace

LINDEN_SUITE_ON_EACH_EXECUTOR(Krylov);

TEST_P(Krylov, GeneralMethodsSolveConvection) {
  for_each_scalar([&]<class T>(T) {
    const Entries A = convection(7, 5).shifted({0, is_complex<T> ? 0.5 : 0});
    for (const auto method : {bicgstab, gmres, left_gmres, flexible_gmres})
      EXPECT_TRUE(solves<T>(executor(), A, with(method, "jacobi"), 70));
  });
  EXPECT_TRUE(solves<double>(executor(), convection(7, 5), with(R"({"type": "gmres", "restart": 3})"), 150));
}

TEST_P(Krylov, AnExactPreconditionerTakesOneStep) {
  for (const int n : {1, 2, 19}) {
    Entries A{n, n, {}};
    for (int i = 0; i < n; ++i) A.add(i, i, i + 2);
    for_each_scalar([&]<class T>(T) {
      for (const auto method : {bicgstab, gmres, left_gmres, flexible_gmres, minres, refinement})
        EXPECT_TRUE(solves<T>(executor(), A, with(method, "jacobi"), 1));
    });
  }
}

TEST_P(Krylov, TheBasisIsOrthonormalAndItsCoordinatesGiveTheVectorsBack) {
  for_each_scalar([&]<class T>(T) {
    constexpr int count = 19;
    const Layout layout = even_layout(executor(), world(), 53);
    Basis<T> V(layout, count);
    const Vector<T> first = distribute<T>(layout, random_numbers<T>(53, 0));
    scale(1 / linden::norm(first), first, V[0]);
    Vector<T> back(layout);
    typename Basis<T>::Coefficients h;
    for (int k = 1; k < count; ++k) {
      V[k] = distribute<T>(layout, random_numbers<T>(53, k));
      if (k > count / 2) axpy(T(1000), V[k - 1], V[k]);  // Calls for the second pass.
      const Numbers given = gather(V[k]);
      V.orthonormalise(k, h);
      V.combine(h, back);
      EXPECT_LT(relative_error(gather(back), given), 10 * epsilon<T>) << k;
      EXPECT_NEAR(linden::norm(V[k]), 1, 10 * epsilon<T>) << k;
      for (const int j : {0, k / 2, k - 1}) EXPECT_LT(std::abs(dot(V[j], V[k])), 1e-3) << j << " and " << k;
    }
  });
}

TEST_P(Krylov, GmresEndsInAsManyStepsAsRows) {
  const Solved solved = solve<double>(executor(), cyclic_shift(19), first_unit_vector(19), with(gmres));
  EXPECT_EQ(solved.result.iterations, 19);
  EXPECT_LT(solved.residual, 1e-14);
}

TEST_P(Krylov, GmresKeepsItsBasisOrthogonalOnAnIllConditionedMatrix) {
  Entries A{27, 27, {}};
  for (int i = 0; i < 27; ++i) A.add(i, i, std::pow(0.55, i));
  EXPECT_TRUE(solves<double>(executor(), A, with(gmres), 27));
}

TEST_P(Krylov, GmresSaysWhenRestartsGainNothing) {
  const std::string options = with(R"({"type": "gmres", "restart": 4})");
  const Result result = solve<double>(executor(), cyclic_shift(9), first_unit_vector(9), options).result;
  EXPECT_EQ(result.status, Status::stagnated);
  EXPECT_EQ(result.iterations, 4);
}

TEST_P(Krylov, LeftGmresReachesTheTrueToleranceOnBadlyScaledRows) {
  Entries A = convection(6, 2);
  for (auto& entry : A.list) entry.value *= entry.row % 3 == 0 ? 1e3 : 1;
  EXPECT_TRUE(solves<double>(executor(), A, with(left_gmres, "jacobi"), 70));
}

TEST_P(Krylov, MinimalResidualMethodsFindTheLeastResidualOfAnInconsistentSystem) {
  const Entries A{3, 3, {{0, 0, 1}, {1, 1, 2}, {2, 2, 0}}};
  for (const auto method : {gmres, minres}) {
    const Solved solved = solve<double>(executor(), A, {1, 1, 1}, with(method));
    EXPECT_FALSE(solved.result.converged());
    EXPECT_NEAR(solved.residual, 1 / std::sqrt(3.0), 1e-6) << method;
  }
}

TEST_P(Krylov, BicgstabRecoversFromAnOrthogonalShadow) {
  // With b = e₁, the second residual of a lower triangular matrix is orthogonal to the first.
  Entries A = Entries{11, 11, {}}.shifted(2);
  for (int i = 1; i < 11; ++i) A.add(i, i - 1, -1);
  EXPECT_LT(solve<double>(executor(), A, first_unit_vector(11), with(bicgstab)).residual, 1e-8);
  // Here the first product already is.
  const Entries swap{2, 2, {{0, 1, 1}, {1, 0, 1}}};
  EXPECT_LT(solve<double>(executor(), swap, {1, 0}, with(bicgstab)).residual, 1e-8);
}

TEST_P(Krylov, MinresSolvesIndefiniteAndNegativeDefiniteSystems) {
  const Entries A = diffusion({.nx = 7, .ny = 5}).shifted(-1.5);
  for_each_scalar([&]<class T>(T) {
    EXPECT_TRUE(solves<T>(executor(), phased<T>(A), with(minres), 70));
    EXPECT_TRUE(solves<T>(executor(), diffusion({.nx = 7, .ny = 5}).scaled(-1), with(minres, "jacobi"), 30));
  });
}

TEST_P(Krylov, MinresReportsThePlainResidualNorm) {
  const Entries A =
      diffusion({.nx = 7, .ny = 5, .conductivity = [](GlobalIndex cell, int) { return 1.0 + cell * cell; }});
  const Solved solved =
      solve<double>(executor(), A, random_numbers<double>(A.rows, 1),
                    R"({"method": "minres", "preconditioner": "jacobi", "max_iterations": 9})");
  EXPECT_NEAR(solved.result.history.back(), solved.residual, 1e-10);
}

TEST_P(Krylov, MinresRefusesAnIndefinitePreconditioner) {
  Entries A = diffusion({.nx = 9});
  for (int i = 0; i < 9; i += 2) A.add(i, i, -5);
  const Result result =
      solve<double>(executor(), A, random_numbers<double>(9, 1), with(minres, "jacobi")).result;
  EXPECT_EQ(result.status, Status::breakdown);
  EXPECT_NE(result.message.find("preconditioner is not definite"), std::string::npos);
}

TEST_P(Krylov, RefinementContractsAtTheRateOfItsSplitting) {
  // Jacobi's iteration matrix has a norm below 1/2, and damped by 1/2, below 3/4.
  const Entries A = diffusion({.nx = 13}).shifted(2);
  for_each_scalar([&]<class T>(T) { EXPECT_TRUE(solves<T>(executor(), A, with(refinement, "jacobi"), 27)); });
  EXPECT_TRUE(solves<double>(executor(), A, with(R"({"type": "refinement", "damping": 0.5})", "jacobi"), 65));
}

TEST_P(Krylov, RefinementStopsWhenItGainsNothing) {
  const Entries A{2, 2, {{0, 0, 2}, {1, 1, 2}}};
  EXPECT_EQ(solve<double>(executor(), A, {1, 1}, with(refinement)).result.status, Status::stagnated);
  EXPECT_EQ(solve<double>(executor(), A.scaled(3), {1, 1}, with(refinement)).result.status, Status::diverged);
}

TEST(KrylovTraffic, AStepAllocatesNothingAndWaitsAsLittleAsItCan) {
  if (world().size() > 1) GTEST_SKIP() << "on several ranks, every reduction waits";
  const Executor device = emulated::make_executor();
  const Matrix<double> A = distribute<double>(device, diffusion({.nx = 20, .ny = 20}));
  const Vector<double> b = noise_vector<double>(A.layout());
  for (const auto& [method, waits] : {std::pair{bicgstab, 1}, {minres, 1}, {refinement, 1}, {gmres, 2}}) {
    const auto solver = make_solver(A, Json::parse(with(method, "chebyshev")));
    std::vector<emulated::Activity> after;
    for (int pass = 0; pass < 2; ++pass) {  // The first lets GMRES grow its basis.
      Vector<double> x(A.layout(), 0.0);
      after.clear();
      solver->solve(b, x, [&](int iteration, double) {
        after.push_back(emulated::activity(device));
        return iteration < 5;
      });
    }
    ASSERT_EQ(after.size(), 5) << method;
    EXPECT_EQ(after[4].allocations, after[0].allocations) << method;
    EXPECT_EQ(after[4].bytes_to_host, after[0].bytes_to_host) << method;
    EXPECT_EQ(after[4].waits - after[0].waits, 4 * waits) << method;
  }
}

}  // namespace linden::test
