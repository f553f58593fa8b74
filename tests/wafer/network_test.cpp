#include "wafer/network/network.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "wafer/network/traffic.hpp"

namespace linden::wafer {
namespace {

/// PE k holds `count` copies of k + 1.
Field<float> numbered(Wafer& wafer, int count) {
  Field<float> values = wafer.allocate("values", Shares::equal(wafer.grid().pes(), count));
  wafer.send(values, [&](Offset k) { return k / count + 1; });
  return values;
}

std::int64_t reduction_cycles(const Machine& machine, Grid grid, Mode mode, Reduction pattern, int count) {
  Wafer wafer(machine, grid);
  Field<float> values = numbered(wafer, count);
  const std::int64_t cycles = make_network(wafer, mode)->reduce(values, count, pattern);
  for (const float sum : wafer.collect(values).first(count))
    EXPECT_EQ(sum, grid.pes() * (grid.pes() + 1) / 2);
  return cycles;
}

/// T = max(C, E/N + L) + (2 T_R + 1) D for a row of P PEs with B words each (Luczynski et al. 2024).
double published_cycles(Reduction pattern, double P, double B) {
  const double k = std::log2(P), S = std::sqrt(P);
  switch (pattern) {
    case Reduction::star:  // Single words follow each other without conflict.
      return B == 1 ? P + 4 : std::max(B * (P - 1), B * P / 2 + P - 1) + 5;
    case Reduction::chain:
      return B + 6 * (P - 1);
    case Reduction::tree:
      return std::max(B * k, B * P * k / (2 * (P - 1)) + P - 1) + 5 * k;
    default:
      return std::max(2 * B, 2 * B * S / (S + 1) + P - 1) + 5 * (2 * S - 2);
  }
}

constexpr std::array patterns{Reduction::star, Reduction::chain, Reduction::tree, Reduction::two_phase};

TEST(WaferNetwork, BroadcastTakesThePublishedTime) {
  for (const Mode mode : {Mode::messages, Mode::counted}) {
    for (const Grid grid : {Grid{256, 1}, Grid{1, 9}, Grid{7, 5}}) {
      for (const int count : {1, 64, 1024}) {
        Wafer wafer({}, grid);
        Field<float> values = numbered(wafer, count);
        EXPECT_EQ(make_network(wafer, mode)->broadcast(values, count),
                  count + grid.width + grid.height - 1 + 4);
        EXPECT_EQ(std::ranges::count(wafer.collect(values), 1.0F), grid.pes() * count);
      }
    }
  }
}

TEST(WaferNetwork, ReductionsTakeThePublishedTime) {
  for (const Reduction pattern : patterns) {
    for (const int count : {1, 64, 4096}) {
      const int pes = pattern == Reduction::star && count > 64 ? 16 : 256;
      const double wanted = published_cycles(pattern, pes, count);
      EXPECT_NEAR(reduction_cycles({}, {pes, 1}, Mode::messages, pattern, count), wanted, 0.1 * wanted)
          << "pattern " << static_cast<int>(pattern) << ", " << count << " words";
    }
  }
}

TEST(WaferNetwork, CountedReductionsAgreeWithMessages) {
  for (const Machine& machine : {Machine{}, Machine{.hop_cycles = 3, .ramp_cycles = 7}}) {
    for (const Grid grid : {Grid{1, 1}, Grid{2, 1}, Grid{13, 6}, Grid{3, 33}}) {
      for (const Reduction pattern : patterns) {
        for (const int count : {1, 2, 40}) {
          const std::int64_t wanted = reduction_cycles(machine, grid, Mode::messages, pattern, count);
          EXPECT_NEAR(reduction_cycles(machine, grid, Mode::counted, pattern, count), wanted, 0.1 * wanted)
              << grid.name() << ", pattern " << static_cast<int>(pattern) << ", " << count << " words";
        }
      }
    }
  }
}

TEST(WaferNetwork, ColoursShareALink) {
  // The streams from 0 to 2 and from 1 to 3 both cross the link from 1 to 2.
  constexpr int words = 500;
  const auto cycles = [](int streams) {
    Wafer wafer({}, {4, 1});
    Field<float> values = numbered(wafer, words);
    Traffic traffic(wafer);
    for (int k = 0; k < streams; ++k) {
      traffic.route(k, k, Port::ramp, {Port::east}, words);
      traffic.route(k + 1, k, Port::west, {Port::east}, words);
      traffic.route(k + 2, k, Port::west, {Port::ramp}, words);
      traffic.append(k, {.count = words, .out = k, .add = {&values}});
      traffic.append(k + 2, {.count = words, .in = k, .keep = {&values}});
    }
    const std::int64_t taken = traffic.run();
    EXPECT_EQ(wafer.collect(values).back(), streams == 2 ? 2 : 4);
    return taken;
  };
  EXPECT_EQ(cycles(1), words + 7);
  EXPECT_NEAR(cycles(2), 2 * words + 7, 2);
}

/// Two PEs each send before they receive.
std::int64_t exchange(int words) {
  Wafer wafer({}, {2, 1});
  Field<float> values = numbered(wafer, words);
  Traffic traffic(wafer);
  for (const int pe : {0, 1}) {
    const Port towards = pe == 0 ? Port::east : Port::west;
    traffic.route(pe, pe, Port::ramp, {towards}, words);
    traffic.route(pe, 1 - pe, towards, {Port::ramp}, words);
    traffic.append(pe, {.count = words, .out = pe, .add = {&values}});
    traffic.append(pe, {.count = words, .in = 1 - pe, .keep = {&values}});
  }
  return traffic.run();
}

TEST(WaferNetwork, CatchesADeadlock) {
  EXPECT_EQ(exchange(4), 10);
  try {
    exchange(100);
    FAIL() << "the queues cannot hold so many words";
  } catch (const Deadlock& deadlock) {
    EXPECT_NE(std::string(deadlock.what()).find("PE (0, 0) waits to send on colour 0"), std::string::npos);
  }
}

TEST(WaferNetwork, CatchesFaultyPrograms) {
  Wafer wafer({}, {2, 1});
  Field<float> values = numbered(wafer, 3);
  EXPECT_THROW(Traffic(wafer).append(0, {.count = 4, .out = 0, .add = {&values}}), Error);
  EXPECT_THROW(Traffic(wafer).route(0, 21, Port::ramp, {Port::east}, 1), ResourceError);

  Traffic off_the_grid(wafer), unrouted(wafer), unreceived(wafer);
  off_the_grid.route(1, 0, Port::ramp, {Port::east}, 1);
  EXPECT_THROW(off_the_grid.run(), Error);
  unrouted.append(1, {.count = 1, .in = 0});
  EXPECT_THROW(unrouted.run(), Deadlock);
  unreceived.append(0, {.count = 1, .out = 0});
  EXPECT_THROW(unreceived.run(), Error);
  EXPECT_THROW(make_network(Wafer({.colours = 10}, {2, 2}), Mode::counted), InputError);
}

TEST(WaferMachine, CatchesAnOverfullPe) {
  Wafer wafer({}, {2, 1});
  constexpr int room = (48 * 1024 - 4096) / 4;
  wafer.allocate("all there is", Shares(std::array{1, room}));
  EXPECT_EQ(wafer.peak_bytes(), 48 * 1024);
  wafer.allocate("more on the other", Shares(std::array{1, 0}));
  EXPECT_THROW(wafer.allocate("one too many", Shares(std::array{0, 1})), ResourceError);
}

TEST(WaferMachine, AStepLastsAsLongAsTheSlowestPe) {
  Wafer wafer({}, {3, 1});
  const Field<float> work = wafer.allocate("work", Shares(std::array{5, 9, 2}));
  wafer.compute([&](Pe& pe) { pe.count_nonzeros(pe[work].size()); });
  EXPECT_EQ(wafer.take_cost().cycles, 9 * 17);
}

TEST(WaferMachine, TheHostLinkIsBoundByItsRateOrItsChannels) {
  const auto seconds = [](double rate) {
    Wafer wafer({.clock_hertz = 1e9, .link_bytes_per_second = rate, .link_latency_seconds = 0}, {1, 32});
    numbered(wafer, 10000);
    const Cost cost = wafer.take_cost();
    EXPECT_EQ(cost.link_bytes, 32 * 40000);
    return cost[Step::send];
  };
  EXPECT_DOUBLE_EQ(seconds(1e9), 32 * 40000 / 1e9);
  EXPECT_NEAR(seconds(1e15), 2 * 10000 / 1e9, 10e-9);
}

}  // namespace
}  // namespace linden::wafer
