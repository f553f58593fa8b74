#include "core/fail.hpp"
#include "solve/preconditioning.hpp"

namespace linden::test {
namespace {

/// `stokes` with a diagonal first block, for which the approximate complement is the true one.
Entries darcy(int n, bool interleaved = false) {
  Entries A = stokes(n, interleaved);
  const auto is_velocity = [&](GlobalIndex i) { return interleaved ? i % 3 < 2 : i < 2 * n * n; };
  std::erase_if(A.list, [&](const auto& e) {
    return e.row != e.column && is_velocity(e.row) && is_velocity(e.column);
  });
  for (auto& [row, column, value] : A.list) value += row == column ? row % 5 : 0;
  return A;
}

std::string exact_parts(std::string_view more = "") {
  return fmt::format(R"({{"type": "schur", "first": "lu", "second": "lu"{}{}}})", more.empty() ? "" : ", ",
                     more);
}

}  // namespace

LINDEN_SUITE_ON_EACH_EXECUTOR(Schur);

// The counts are those of Murphy, Golub and Wathen (2000).
TEST_P(Schur, WithTheTrueComplementGmresTakesTwoStepsAndMinresThree) {
  for_each_scalar([&]<class T>(T) {
    for (const Entries& A : {phased<T>(darcy(5)), darcy(4, true), darcy(1)}) {
      EXPECT_TRUE(solves<T>(executor(), A, with("gmres", exact_parts()), 2));
      EXPECT_TRUE(solves<T>(executor(), A, with("gmres", exact_parts(R"("complement": "diagonal")")), 2));
      EXPECT_TRUE(solves<T>(executor(), A, with("minres", exact_parts(R"("form": "diagonal")")), 3));
    }
  });
}

TEST_P(Schur, GivenBlocksMayHaveADiagonal) {
  Entries last = darcy(4), between = darcy(4, true);
  for (int cell = 0; cell < 16; ++cell)
    last.add(32 + cell, 32 + cell, -0.5), between.add(3 * cell + 2, 3 * cell + 2, -0.5);
  EXPECT_TRUE(solves<double>(executor(), last, with("gmres", exact_parts(R"("first_rows": 32)")), 2));
  for (const char* given :
       {R"("period": 3)", R"("period": 6, "positions": [2, 5], "complement": "diagonal")"})
    EXPECT_TRUE(solves<double>(executor(), between, with("gmres", exact_parts(given)), 2));
}

TEST_P(Schur, TheCommutatorSavesStepsOnStokesFlow) {
  const Entries A = stokes(8);
  const std::string without = with("gmres", exact_parts(R"("complement": "diagonal")"));
  const Result plain = solve<double>(executor(), A, random_numbers<double>(A.rows, 1), without).result;
  EXPECT_TRUE(plain.converged());
  EXPECT_TRUE(solves<double>(executor(), A, with("gmres", exact_parts()), plain.iterations * 2 / 3));
}

TEST_P(Schur, TheDefaultsSolveStokesFlow) {
  EXPECT_TRUE(solves<double>(executor(), stokes(5, true), with("gmres", "schur"), 150));
}

TEST_P(Schur, TheDiagonalFormIsHermitianAndPositive) {
  EXPECT_TRUE(is_hermitian_positive(
      spread<Number>(executor(), phased<Number>(stokes(5, true))),
      R"({"type": "schur", "form": "diagonal", "first": "ic0", "second": "gauss_seidel"})"));
}

TEST_P(Schur, BlocksThatMakeNoSenseAreExplained) {
  const auto system = spread<double>(executor(), diffusion({.nx = 6}));
  const auto making = [&](const char* options) {
    return [&, options] { precondition(system, exact_parts(options)); };
  };
  EXPECT_TRUE(refuses<Breakdown>(making(""), {"no row has a zero diagonal", "first_rows"}));
  EXPECT_TRUE(refuses(making(R"("first_rows": 6)"), {"none of the 6 rows", "second"}));
  EXPECT_TRUE(refuses(making(R"("period": 2, "positions": [2])"), {"below its period"}));
  EXPECT_TRUE(refuses(making(R"("period": 2, "first_rows": 3)"), {"not both"}));
}

}  // namespace linden::test
