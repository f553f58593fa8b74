// Graph algorithms that take another path on many threads.

#include <gtest/gtest.h>

#include <algorithm>

#include "core/parallel.hpp"
#include "graph/ordering.hpp"
#include "support/systems.hpp"

namespace linden::test {
namespace {

template <class Work>
auto on_threads(int count, const Work& work) {
  const ThreadScope threads(count);
  return work();
}

TEST(Colouring, IsTheSameOnManyThreads) {
  // The wavefronts of the first are wide. Those of the second are too narrow, and one thread takes over.
  for (const Entries& A : {random_entries(20011, 20011, 8, 1), diffusion({.nx = 3000, .ny = 6})}) {
    const Csr<double> block = whole_block<double>(A);
    const auto order = [&] { return multicolour_ordering(*block.pattern()); };
    EXPECT_TRUE(on_threads(1, order) == on_threads(16, order));
  }
}

TEST(GroupByKey, KeepsTheOrderWithinAGroupOnManyThreads) {
  for (const LocalIndex key_count : {3, 20000}) {
    std::vector<LocalIndex> keys(50'000);
    for (LocalIndex i = 0; i < std::ssize(keys); ++i) keys[i] = i * 7 % key_count;
    const Pattern groups = on_threads(9, [&] { return group_by_key(keys); });
    HostVector<LocalIndex> wanted = identity_permutation(50'000);
    std::ranges::stable_sort(wanted, {}, [&](LocalIndex i) { return keys[i]; });
    EXPECT_TRUE(groups.indices == wanted);
    EXPECT_EQ(groups.rows(), key_count);
    EXPECT_EQ(std::ssize(groups.row(1)), std::ranges::count(keys, 1));
  }
}

TEST(Transpose, IsTheSameOnManyThreads) {
  // Few columns are counted by each thread; many are dealt into buckets.
  for (const GlobalIndex columns : {50, 30011}) {
    const Csr<double> A = whole_block<double>(random_entries(20011, columns, 5, 3));
    const auto work = [&] { return transpose(A); };
    const Csr<double> one = on_threads(1, work), many = on_threads(11, work);
    EXPECT_TRUE(*one.pattern() == *many.pattern());
    EXPECT_TRUE(std::ranges::equal(one.values(), many.values()));
  }
}

}  // namespace
}  // namespace linden::test
