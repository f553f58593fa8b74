#include "solve/direct/lu.hpp"
#include "solve/direct/scaled_permutation.hpp"
#include "solve/preconditioning.hpp"
#include "sparse/entrywise.hpp"

namespace linden::test {
namespace {

constexpr std::string_view complete_ilut = R"({"type": "ilut", "drop_tolerance": 0, "fill": 1000})",
                           plain_spai = R"({"type": "spai", "form": "plain"})";

/// Well conditioned, but with its rows rotated, so that the diagonal is mostly zero.
Entries rotated(int n, std::uint64_t seed) {
  Entries A = random_entries(n, n, 4, seed).shifted(4);
  for (auto& entry : A.list) entry.row = (entry.row + n / 2) % n;
  return A;
}

}  // namespace

TEST(ScaledPermutation, ScalesTheMatchedEntriesToTheTop) {
  Entries entries = rotated(201, 1);
  for (auto& [row, column, value] : entries.list) value *= std::pow(10.0, row % 17 - column % 13);
  const Csr<double> A = whole_block<double>(entries);
  ScaledPermutation permutation;
  permutation.compute(A);
  const Csr<double> B = permutation.apply(A);
  for (const double value : B.values()) EXPECT_LE(std::abs(value), 2);
  for (const double value : diagonal(B)) EXPECT_GE(std::abs(value), 0.5);
}

TEST(LuCost, IsThatOfDenseEliminationForAFullMatrix) {
  constexpr int n = 300;  // Too wide for band storage.
  Entries A{n, n, {}};
  for (int k = 0; k < n * n; ++k) A.add(k / n, k % n, k / n == k % n ? n : 1);
  const double symmetric_flops = analyse_lu(distribute<double>(Executor::reference(), A)).cost.flops;
  A.add(0, 1, 1);
  const LuCost cost = analyse_lu(distribute<double>(Executor::reference(), A)).cost;
  EXPECT_EQ(cost.flops, 2 * n * n * n / 3 - (n * n * 3 + n) / 6);
  EXPECT_EQ(symmetric_flops, cost.flops / 2);
  EXPECT_GE(cost.bytes, n * n * sizeof(double));
  EXPECT_TRUE(cost.fits);
}

LINDEN_SUITE_ON_EACH_EXECUTOR(Fallback);

TEST_P(Fallback, LuIsExactOnAnyNumberOfRanks) {
  for_each_scalar([&]<class T>(T) {
    for (const Entries& A : {phased<T>(rotated(53, 2)), diffusion({.nx = 7, .ny = 5}).shifted(-3.9),
                             rotated(1, 1), rotated(2, 1)}) {
      EXPECT_LT(inexactness(spread<T>(executor(), A), A, "lu"), 1000);
      EXPECT_TRUE(solves<T>(executor(), A, with("refinement", "lu"), 1));
    }
  });
}

TEST_P(Fallback, LuLetsGmresSolveConsistentSingularSystems) {
  Entries ones{6, 6, {}};
  for (int k = 0; k < 36; ++k) ones.add(k / 6, k % 6, 1);
  std::vector<Entries> systems{diffusion({.nx = 41, .insulated = true}),
                               diffusion({.nx = 7, .ny = 6, .insulated = true}),
                               ones,
                               {2, 2, {{0, 1, 1}}},
                               {3, 3, {{0, 0, 1}, {0, 1, 1}, {1, 0, 1}, {1, 1, 1}, {1, 2, 1}}}};
  for (std::uint64_t seed = 0; seed < 6; ++seed)
    systems.push_back(random_entries(37, 37, 2 + seed / 2, seed));
  for (const Entries& A : systems) {
    const Solved solved =
        solve<double>(executor(), A, A.times(random_numbers<double>(A.rows, 1)), with("gmres", "lu"));
    EXPECT_LT(solved.residual, 1e-8) << &A - systems.data() << ": " << solved.result;
    EXPECT_LE(solved.result.iterations, 4) << &A - systems.data();
  }
}

TEST_P(Fallback, NoneClaimsToSolveWithAMatrixOfZeros) {
  for (const char* name : {"lu", "ilut", "spai", "block_jacobi", "chebyshev"})
    EXPECT_FALSE(solve<double>(executor(), {4, 4, {}}, {1, 2, 3, 4}, with("gmres", name)).result.converged())
        << name;
}

TEST_P(Fallback, AnUpdateFollowsValuesThatChangeTheMatching) {
  Entries A = diffusion({.nx = 24});
  const Numbers r = random_numbers<double>(24, 1);
  for (const char* name : {"lu", "ilut"}) {
    const auto M = precondition(spread<double>(executor(), A), name);
    for (const double shift : {1.0, -2.0}) {
      const auto after = spread<double>(executor(), A.shifted(shift));
      M->setup(after, Reuse::pattern);
      EXPECT_EQ(applied(*M, after.layout(), r), applied(after, name, r)) << name;
    }
  }
}

TEST_P(Fallback, IlutIsExactIfItDropsNothing) {
  for_each_scalar([&]<class T>(T) {
    // The second has a heavy diagonal, but pivots that vanish on the way.
    for (const Entries& A :
         {phased<T>(rotated(53, 3)), diffusion({.nx = 7, .ny = 6}).shifted(-3), rotated(1, 1)})
      EXPECT_LT(inexactness(alone<T>(executor(), A), A, complete_ilut), 1000);
  });
}

TEST_P(Fallback, IlutKeepsToItsFill) {
  const Entries A = diffusion({.nx = 7, .ny = 7, .nz = 7});
  const auto system = alone<double>(executor(), A);
  const auto entries = [&](std::string_view options) {
    return std::stod(precondition(system, options)->summary());
  };
  const auto allowed = static_cast<double>(3 * system.matrix().nonzeros());
  EXPECT_LE(entries(R"({"type": "ilut", "drop_tolerance": 0, "fill": 3})"), 1.05 * allowed);
  EXPECT_GT(entries(complete_ilut), 1.5 * allowed);
}

TEST_P(Fallback, IlutAndSpaiSaveIterations) {
  for_each_scalar([&]<class T>(T) {
    const Entries A = phased<T>(convection(9, 4));
    const int plain =
        solve<T>(executor(), A, random_numbers<T>(A.rows, 1), with("bicgstab")).result.iterations;
    for (const char* name : {"ilut", "spai"})
      EXPECT_TRUE(solves<T>(executor(), A, with("bicgstab", name), plain * 3 / 4));
  });
  for (const char* name : {"ilut", "spai"})
    EXPECT_TRUE(solves<double>(executor(), diffusion({.nx = 2}), with("gmres", name), 2));
}

TEST_P(Fallback, SpaiIsExactWhereTheInverseFitsItsPattern) {
  for_each_scalar([&]<class T>(T) {
    Entries blocks{15, 15, {}}, shift{7, 7, {}};
    for (int k = 0; k < 45; ++k) blocks.add(k / 3, k / 9 * 3 + k % 3, k / 3 % 3 == k % 3 ? -4 : 1);
    for (int i = 0; i < 7; ++i) shift.add(i, (i + 2) % 7, i + 1);
    blocks = phased<T>(blocks);
    EXPECT_LT(inexactness(alone<T>(executor(), blocks), blocks, "spai"), 20);
    EXPECT_LT(inexactness(alone<T>(executor(), blocks), blocks, plain_spai), 1000);
    EXPECT_LT(inexactness(alone<T>(executor(), shift), shift, "spai"), 1000);
  });
}

TEST_P(Fallback, FactoredSpaiServesCgEvenWithItsRowsCut) {
  for_each_scalar([&]<class T>(T) {
    Entries A = diffusion({.nx = 9, .ny = 7});
    for (int i = 0; i < 62; ++i) A.add(62, i, 1.0 / 64), A.add(i, 62, 1.0 / 64);
    A = phased<T>(A);
    constexpr std::string_view cut = R"({"type": "spai", "longest_row": 3})";
    EXPECT_TRUE(is_hermitian_positive(spread<T>(executor(), A), cut));
    const int plain = solve<T>(executor(), A, random_numbers<T>(A.rows, 1), with("cg")).result.iterations;
    EXPECT_TRUE(solves<T>(executor(), A, with("cg", cut), plain - 4));
  });
}

}  // namespace linden::test
