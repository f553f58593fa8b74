#include "comm/cores.hpp"

#include <cstdlib>

#include "support/executors.hpp"

namespace linden::test {
namespace {

std::vector<Core> cores_of(const char* machine) {
  setenv("HWLOC_SYNTHETIC", machine, 1);
  std::vector<Core> cores = read_cores();
  unsetenv("HWLOC_SYNTHETIC");
  return cores;
}

/// Whether thread t may use exactly the processors of domain t / `threads_each`.
bool fills_in_turn(const std::vector<cpu_set_t>& sets, int threads_each, int processors_each) {
  for (int thread = 0; thread < std::ssize(sets); ++thread) {
    cpu_set_t wanted{};
    for (int k = 0; k < processors_each; ++k) CPU_SET(thread / threads_each * processors_each + k, &wanted);
    if (!CPU_EQUAL(&sets[thread], &wanted)) return false;
  }
  return !sets.empty();
}

TEST(Cores, ThreadsThatFillANodeKeepToACacheAndANumaNode) {
  const std::vector<Core> cores = cores_of("package:2 [numa] l3:4 core:8 pu:2");
  if (cores.empty()) GTEST_SKIP() << "there is no hwloc";
  ASSERT_EQ(cores.size(), 64);
  EXPECT_TRUE(fills_in_turn(spread_over_domains(cores, 64), 8, 16));
  EXPECT_TRUE(fills_in_turn(spread_over_domains(cores, 128), 16, 16));
  EXPECT_TRUE(fills_in_turn(spread_over_domains(cores_of("l3:1 group:2 [numa] core:6 pu:1"), 12), 6, 6));
}

TEST(Cores, OtherThreadsAreLeftFree) {
  const std::vector<Core> cores = cores_of("package:2 [numa] l3:4 core:8 pu:2");
  EXPECT_TRUE(spread_over_domains(cores, 63).empty());
  EXPECT_TRUE(spread_over_domains(cores, 129).empty());
  EXPECT_TRUE(spread_over_domains(cores_of("l3:1 core:16 pu:1"), 16).empty());
}

}  // namespace
}  // namespace linden::test
