#include "comm/exchange.hpp"
#include "comm/where.hpp"
#include "core/fail.hpp"
#include "support/executors.hpp"

namespace linden::test {
namespace {

TEST(Communicator, ReducesGathersAndBroadcasts) {
  const int rank = world().rank(), size = world().size();
  EXPECT_EQ(world().sum(rank + 0.5), size * size / 2.0);
  EXPECT_EQ(world().max(rank), size - 1);
  EXPECT_EQ(world().min(rank), 0);
  EXPECT_TRUE(world().any(rank == 0));
  EXPECT_EQ(world().all(rank == 0), size == 1);
  EXPECT_EQ(world().all_gather(2 * rank).back(), 2 * (size - 1));
  std::string text(rank + 1, 'x');
  world().broadcast(text, size - 1);
  EXPECT_EQ(text, std::string(size, 'x'));
  EXPECT_EQ(world().split(rank % 2).size(), (size + 1 - rank % 2) / 2);
}

TEST(Communicator, AllToAllDeliversInTheOrderOfTheSenders) {
  const int rank = world().rank();
  std::vector<int> out, wanted;
  std::vector<std::int64_t> counts;
  for (int other = 0; other < world().size(); ++other) {
    counts.push_back((rank + other + 1) % 3);
    out.insert(out.end(), counts.back(), 100 * rank + other);
    wanted.insert(wanted.end(), counts.back(), 100 * other + rank);
  }
  const HostVector<int> in = world().all_to_all<int>(out, counts);
  EXPECT_EQ(std::vector(in.begin(), in.end()), wanted);
}

TEST(Communicator, AnnouncementsInARowStayApart) {
  const int rank = world().rank(), size = world().size();
  for (int round = 1; round <= 50; ++round) {
    const std::vector<Parcel> received =
        world().announce(std::vector<Parcel>{{(rank + round) % size, round}});
    EXPECT_EQ(received.size(), 1);
    for (const auto& [sender, count] : received) {
      EXPECT_EQ((sender + round) % size, rank);
      EXPECT_EQ(count, round);
    }
  }
}

TEST(Communicator, OneRanksErrorIsEveryRanks) {
  const auto on_last_rank = [](auto error) {
    return [=] {
      world().together([&] {
        if (world().rank() == world().size() - 1) throw decltype(error)(error);
      });
    };
  };
  EXPECT_TRUE(refuses<InputError>(on_last_rank(InputError("bad")), {"bad"}));
  EXPECT_TRUE(refuses<ResourceError>(on_last_rank(ResourceError("full")), {"full"}));
  EXPECT_TRUE(refuses<Breakdown>(on_last_rank(Breakdown("pivot")), {"pivot"}));
  EXPECT_TRUE(refuses([] { world().together([] { fail("rank {}", world().rank()); }); }, {"rank 0"}));
  EXPECT_TRUE(world().meet(60));
}

TEST(Layout, EvenSharesCoverTheRowsAndKeepNodesWhole) {
  for (const GlobalIndex rows : {0, 1, 2, 100, 10007}) {
    const Layout layout = even_layout(executor_named("cpu"), world(), rows);
    EXPECT_EQ(layout.global(), rows);
    EXPECT_NEAR(layout.owned(), 1.0 * rows / world().size(), rows > 1000 ? 12 : 1);
    EXPECT_TRUE(rows < 1000 || layout.first() % 12 == 0);
    for (GlobalIndex row = 0; row < rows; ++row)
      EXPECT_EQ(layout.owner(row) == world().rank(), layout.owns(row));
  }
}

TEST(Layout, ComparesSharesAndExecutors) {
  const Executor& cpu = executor_named("cpu");
  EXPECT_TRUE(layout_on(cpu, world(), 3) == layout_on(cpu, world(), 3));
  EXPECT_FALSE(layout_on(cpu, world(), 3) == layout_on(cpu, world(), 4));
  EXPECT_FALSE(layout_on(cpu, world(), 3) == layout_on(executor_named("reference"), world(), 3));
  EXPECT_TRUE(refuses([&] { return layout_on(cpu, world(), -1); }, {"-1"}));
}

TEST(Halo, InBlocksIsTheOneThatTheRanksWouldFind) {
  const Layout layout = layout_on(executor_named("cpu"), world(), 12);
  std::vector<GlobalIndex> some, pairs;
  for (GlobalIndex row = 0; row < layout.global(); ++row) {
    if (row % 12 != 1 && row % 12 != 2 && row % 12 != 9) continue;
    some.push_back(row);
    pairs.insert(pairs.end(), {row / 3 * 2, row / 3 * 2 + 1});
  }
  const Halo derived = make_halo(layout, some)->reblocked(3, 2);
  const auto found = make_halo(layout.resized(8), pairs);
  EXPECT_TRUE(derived.layout() == found->layout());
  EXPECT_TRUE(std::ranges::equal(derived.ghosts(), found->ghosts()));
  EXPECT_TRUE(std::ranges::equal(derived.shared(), found->shared()));
  const std::vector<int> values(8, world().rank());
  EXPECT_EQ(derived.fetch(values.data()), found->fetch(values.data()));
}

LINDEN_SUITE_ON_EACH_EXECUTOR(Ghosts);

TEST_P(Ghosts, ArriveFromTheirOwnersAndGoBack) {
  // The second rank owns nothing, and every rank reads all the even rows of the others.
  const Layout layout = layout_on(executor(), world(), world().rank() == 1 ? 0 : 5);
  std::vector<GlobalIndex> ghosts;
  HostVector<double> owned, wanted;
  for (GlobalIndex row = 0; row < layout.global(); ++row) {
    if (layout.owns(row)) owned.push_back(row);
    if (!layout.owns(row) && row % 2 == 0) ghosts.push_back(row), wanted.push_back(row);
  }
  const auto halo = std::make_shared<const Halo>(layout, ghosts);
  EXPECT_EQ(halo->fetch(owned.data()), wanted);
  HostVector<double> both = owned;
  both.insert(both.end(), wanted.begin(), wanted.end());
  halo->scatter_reverse(both, [](double mine, double theirs) { EXPECT_EQ(theirs, mine); });

  Exchange<double> exchange(halo);
  const Array<const double> values = upload(executor(), owned);
  exchange.begin(values.data());
  EXPECT_EQ(download(executor(), exchange.finish(), ghosts.size()), wanted);
}

}  // namespace
}  // namespace linden::test
