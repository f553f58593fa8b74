// Memory and threads on the host.

#include <algorithm>
#include <optional>

#include "core/page_pool.hpp"
#include "core/parallel.hpp"
#include "core/zeroed.hpp"
#include "support/executors.hpp"

namespace linden::test {
namespace {

TEST(HostMemory, BlocksOfEverySizeAreAlignedAndWhole) {
  for (const std::size_t bytes : {1, 64, (1 << 20) - 1, 1 << 20, 2 << 20, (5 << 20) + 3}) {
    const HostVector<char> ones = filled<char>(bytes, 1), twos = filled<char>(bytes, 2);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(ones.data()) % 64, 0);
    EXPECT_EQ(std::string_view(ones.data(), bytes).find('\2'), std::string_view::npos);
    EXPECT_EQ(ones.back() + twos.back(), 3);
  }
}

TEST(PagePool, ArraysMadeOfFreedPiecesAreWholeAndApart) {
  std::vector<HostVector<int>> arrays(6);
  for (int turn = 0; turn < 30; ++turn) {
    arrays[turn * 5 % 6] = HostVector<int>();
    arrays[turn % 6] = filled((turn * 7 % 11 + 1) * huge_page / 8, turn % 6);
    for (int n = 0; n < 6; ++n) {
      for (std::size_t k = 0; k < arrays[n].size(); k += 1000) ASSERT_EQ(arrays[n][k], n);
    }
  }
}

TEST(PagePool, KeepsFreedPagesButNoMoreThanAreInUse) {
  std::optional<HostVector<char>> held(std::in_place, 400 * huge_page);
  filled<char>(4 * huge_page, 1);
  EXPECT_GE(pooled_host_bytes(), 4 * huge_page);

  ASSERT_TRUE(request_cleared(4 * huge_page));
  const HostVector<char> zeros(4 * huge_page);
  EXPECT_EQ(std::string_view(zeros.data(), zeros.size()).find('\1'), std::string_view::npos);

  held.reset();
  EXPECT_LT(pooled_host_bytes(), 200 * huge_page);
}

TEST(HostMemory, AnImpossibleBlockIsAResourceError) {
  EXPECT_GT(available_host_bytes(), 0);
  EXPECT_TRUE(refuses<ResourceError>([] { allocate_host(std::size_t{1} << 62); }, {"out of memory"}));
}

TEST(Parallel, VisitsEachIndexOnce) {
  for (const int count : {0, 1, 50001}) {
    std::vector<int> visits(count);
    parallel_for(count, [&](int i) { ++visits[i]; });
    EXPECT_EQ(std::count(visits.begin(), visits.end(), 1), count);
  }
}

TEST(Parallel, RunsEachPartOnceWhenThereAreMoreThanThreads) {
  for (const int threads : {1, 3}) {
    const ThreadScope scope(threads);
    EXPECT_EQ(fine_parts_for(100), 1);
    EXPECT_EQ(fine_parts_for(1 << 30), threads == 1 ? 1 : 24);
    std::vector<int> runs(25);
    for_each_part(25, [&](int part) { ++runs[part]; });
    EXPECT_EQ(runs, std::vector(25, 1));
  }
}

TEST(Parallel, RethrowsTheFirstPartsError) {
  const auto work = [](int part) {
    if (part > 1) throw InputError("part " + std::to_string(part));
  };
  EXPECT_TRUE(refuses([&] { for_each_part(7, work); }, {"part 2"}));
}

TEST(Parallel, SplitsRowsByTheirEntries) {
  std::vector<Offset> offsets{0, 1, 1, 1, 1, 1, 11, 11};
  EXPECT_EQ(accumulate_offsets(offsets), 27);
  EXPECT_EQ(split_rows(offsets, 2), (std::vector<LocalIndex>{0, 6, 7}));
  EXPECT_EQ(split_rows(offsets, 2, 4), (std::vector<LocalIndex>{0, 4, 7}));
}

}  // namespace
}  // namespace linden::test
