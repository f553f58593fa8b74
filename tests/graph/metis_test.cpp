#include "graph/metis.hpp"

#include <gtest/gtest.h>

#include <csignal>
#include <cstdlib>

#include "support/systems.hpp"

namespace linden::test {
namespace {

TEST(Metis, LeavesRandAndTheSignalHandlersAsTheyWere) {
  struct sigaction own{}, before{}, after{};
  own.sa_sigaction = [](int /*signal*/, siginfo_t* /*information*/, void* /*context*/) {};
  own.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(SIGTERM, &own, &before);
  const auto draw_around = [](const auto& work) {
    srandom(7);  // rand() draws from the same state.
    const long first = random();
    work();
    return std::pair(first, random());
  };
  const Graph graph = adjacency_graph(*whole_block<double>(diffusion({.nx = 20, .ny = 20})).pattern());
  const auto undisturbed = draw_around([] {});
  EXPECT_EQ(draw_around([&] { nested_dissection(graph); }), undisturbed);
  EXPECT_EQ(draw_around([&] { partition_graph(graph, 3); }), undisturbed);
  sigaction(SIGTERM, &before, &after);
  EXPECT_EQ(after.sa_sigaction, own.sa_sigaction);
  EXPECT_EQ(after.sa_flags & (SA_SIGINFO | SA_RESTART | SA_RESETHAND), own.sa_flags);
}

}  // namespace
}  // namespace linden::test
