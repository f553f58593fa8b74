#include "graph/matching.hpp"

#include <gtest/gtest.h>

#include "sparse/entrywise.hpp"
#include "support/systems.hpp"

namespace linden::test {
namespace {

Csr<double> sizes_of(const Entries& A) {
  return map_entries(whole_block<double>(A),
                     [](LocalIndex, LocalIndex, double value) { return std::abs(value); });
}

HostVector<LocalIndex> matched_columns(const Csr<double>& A) {
  return maximum_product_matching(*A.pattern(), A.values()).column_of;
}

TEST(Matching, HasTheLargestProductOfAllPermutations) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    Entries entries = random_entries(6, 6, 6, seed).shifted(1e-3);
    for (auto& entry : entries.list) entry.value = std::pow(entry.value.real(), 3);
    const Csr<double> A = sizes_of(entries);
    const auto product = [&](std::span<const LocalIndex> column_of) {
      double result = 1;
      for (LocalIndex i = 0; i < 6; ++i) result *= A.at(i, column_of[i]);
      return result;
    };
    std::vector<LocalIndex> columns{0, 1, 2, 3, 4, 5};
    double best = 0;
    do {
      best = std::max(best, product(columns));
    } while (std::next_permutation(columns.begin(), columns.end()));
    EXPECT_NEAR(product(matched_columns(A)) / best, 1, 1e-12) << seed;
  }
}

TEST(Matching, IsAPermutationEvenIfTheMatrixIsStructurallySingular) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    HostVector<LocalIndex> columns = matched_columns(sizes_of(random_entries(50, 50, 2, seed)));
    std::sort(columns.begin(), columns.end());
    for (LocalIndex j = 0; j < 50; ++j) EXPECT_EQ(columns[j], j);
  }
}

}  // namespace
}  // namespace linden::test
