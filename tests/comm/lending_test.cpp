#include "comm/lending.hpp"

#include <omp.h>

#include <vector>

#include "comm/cores.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "support/executors.hpp"

namespace linden::test {
namespace {

constexpr double many_operations = 1e12;

/// The processors of each thread of a team.
std::vector<cpu_set_t> team_processors() {
  std::vector<cpu_set_t> team(thread_count());
  for_each_part(thread_count(), [&](int part) { team[part] = allowed_processors(); });
  return team;
}

/// A processor that this rank may use: another for each rank, while there are enough.
int processor_of_this_rank() {
  const cpu_set_t allowed = allowed_processors();
  std::vector<int> processors;
  for (int processor = 0; processor < CPU_SETSIZE; ++processor) {
    if (CPU_ISSET(processor, &allowed)) processors.push_back(processor);
  }
  return processors.at(world().rank() % processors.size());
}

/// Each rank has one thread, and is bound to one processor as by a launcher.
class Lending : public testing::Test {
 protected:
  void SetUp() override {
    if (omp_get_proc_bind() != omp_proc_bind_false) GTEST_SKIP() << "OpenMP binds the threads";
  }

  bool is_as_bound() const {
    const cpu_set_t allowed = allowed_processors();
    return thread_count() == 1 && CPU_COUNT(&allowed) == 1 && CPU_ISSET(processor, &allowed);
  }

  const int processor = processor_of_this_rank();
  const ThreadScope one_thread{1};
  const Pinned pinned{processor};
};

TEST_F(Lending, TheFirstRankWorksOnItsNodesCoresAndGivesThemBack) {
  cpu_set_t joint{};
  for (const int lent : world().split_by_node().all_gather(processor)) CPU_SET(lent, &joint);
  for (int call = 0; call < 3; ++call) {
    std::vector<cpu_set_t> team;
    with_lent_cores(world(), many_operations, [&] { team = team_processors(); });
    EXPECT_EQ(std::ssize(team), world().rank() == 0 ? CPU_COUNT(&joint) : 0);
    for (const cpu_set_t& allowed : team) EXPECT_TRUE(CPU_EQUAL(&allowed, &joint));
    EXPECT_TRUE(is_as_bound());
  }
}

TEST_F(Lending, AShortCallBorrowsNothing) {
  int calls = 0;
  with_lent_cores(world(), 1e5, [&] {
    ++calls;
    EXPECT_TRUE(is_as_bound());
  });
  EXPECT_EQ(calls, world().rank() == 0 ? 1 : 0);
}

TEST_F(Lending, AnErrorWakesTheLendersAndReachesEveryRank) {
  const auto failing = [] { with_lent_cores(world(), many_operations, [] { fail<Breakdown>("no pivot"); }); };
  EXPECT_TRUE(refuses<Breakdown>(failing, {"no pivot"}));
  EXPECT_TRUE(is_as_bound());
}

}  // namespace
}  // namespace linden::test
