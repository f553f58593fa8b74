#include "graph/components.hpp"

#include <gtest/gtest.h>

#include "support/systems.hpp"

namespace linden::test {
namespace {

TEST(StrongComponents, JoinRowsThatReachEachOtherAndPutTheRestInOrder) {
  constexpr int n = 40;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const Entries A = random_entries(n, n, 3, seed);
    std::vector reaches(n, std::vector<bool>(n));
    for (const auto& entry : A.list) reaches[entry.row][entry.column] = true;
    for (int k = 0; k < n; ++k) {
      reaches[k][k] = true;
      for (int i = 0; i < n * n; ++i) {
        if (reaches[i / n][k] && reaches[k][i % n]) reaches[i / n][i % n] = true;
      }
    }
    const HostVector<LocalIndex> component = strong_components(*whole_block<double>(A).pattern());
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j < n; ++j) {
        EXPECT_EQ(component[i] == component[j], reaches[i][j] && reaches[j][i]);
        EXPECT_TRUE(!reaches[i][j] || component[j] <= component[i]);
      }
    }
  }
}

}  // namespace
}  // namespace linden::test
