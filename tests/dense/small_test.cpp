#include "dense/small.hpp"

#include <gtest/gtest.h>

#include <array>

namespace linden::test {
namespace {

TEST(SmallCholesky, DropsADependentUnknownAndSolvesForTheOthers) {
  // The Gram matrix of (2, 0), (4, 0) and (1, 3).
  std::array<double, 9> G{4, 8, 2, 8, 16, 4, 2, 4, 10};
  const auto R = [&](int i, int j) -> double& { return G[3 * i + j]; };
  cholesky(3, R, [](double pivot, double diagonal) { return pivot > 1e-12 * diagonal ? pivot : 0; });
  const std::array<double, 9> factor{2, 4, 1, 0, 0, 0, 0, 0, 3};
  for (int k = 0; k < 9; ++k) EXPECT_DOUBLE_EQ(G[k], factor[k]);
  std::array<double, 3> x{8, 16, 22};
  forward_substitute(3, R, x.data());
  back_substitute(3, R, x.data());
  EXPECT_DOUBLE_EQ(x[0], 1);
  EXPECT_EQ(x[1], 0);
  EXPECT_DOUBLE_EQ(x[2], 2);
}

}  // namespace
}  // namespace linden::test
