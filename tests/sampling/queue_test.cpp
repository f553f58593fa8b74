#include "sampling/run/queue.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace linden::test {
namespace {

using namespace sampling;

/// Plays a round on a clock of its own, and returns when each worker ends. `speeds` is [worker][level].
std::vector<double> play(const std::vector<SampleRange>& round,
                         const std::vector<std::vector<double>>& speeds,
                         std::vector<std::vector<WorkerThroughput>>& throughputs) {
  TaskQueue queue(round, throughputs);
  std::vector<double> ends(speeds.size());
  std::vector<std::optional<SampleRange>> tasks(speeds.size());
  std::vector<int> working(speeds.size());
  std::iota(working.begin(), working.end(), 0);
  std::int64_t left = 0;
  for (const SampleRange& span : round) left += span.count;
  while (!working.empty()) {
    const int w = *std::ranges::min_element(working, {}, [&](int one) { return ends[one]; });
    const auto seconds = [&](const SampleRange& task) {
      return static_cast<double>(task.count) / speeds[w][task.level];
    };
    if (const std::optional<SampleRange> done = tasks[w]) queue.report(w, *done, seconds(*done));
    const std::optional<SampleRange> task = tasks[w] = queue.draw(w, INFINITY);
    if (!task) std::erase(working, w);
    if (task) ends[w] += seconds(*task), left -= task->count;
  }
  EXPECT_EQ(left, 0);
  return ends;
}

TEST(TaskQueue, LetsUnequalWorkersFinishTogether) {
  const std::vector<std::vector<double>> speeds{{4e5, 4000}, {1e4, 100}, {1e4, 100}};
  std::vector<std::vector<WorkerThroughput>> throughputs{
      {{0, 8, 4096}, {0, 8, 512}}, {{0, 8, 8}, {0, 8, 8}}, {{0, 8, 8}, {0, 8, 8}}};
  const std::vector<double> ends = play({{1, 0, 2100}, {0, 0, 210'000}}, speeds, throughputs);
  for (const double end : ends) EXPECT_NEAR(end, 1, 0.01);
}

TEST(TaskQueue, KeepsTheLastTasksFromAWorkerThatWouldHoldAllUp) {
  std::vector<std::vector<WorkerThroughput>> throughputs{{{1, 8, 8}}, {{1000, 8, 8}}};
  EXPECT_EQ(play({{0, 0, 800}}, {{1}, {1000}}, throughputs)[0], 0);
}

TEST(TaskQueue, StartsNothingThatWouldEndTooLate) {
  std::vector<std::vector<WorkerThroughput>> throughputs{{{1000, 8, 8}, {10, 8, 8}}};
  TaskQueue queue({{1, 0, 16}, {0, 0, 16}}, throughputs);
  EXPECT_EQ(queue.draw(0, 0.5).value_or(SampleRange{-1}).level, 0);
  EXPECT_FALSE(queue.draw(0, 0.001));
}

TEST(Moments, KeepTheirDigitsBesideALargeMean) {
  Moments moments;
  NodalMoments first, second;
  const std::vector<double> values{1e9 + 4, 1e9 + 7, 1e9 + 13, 1e9 + 16};
  for (const double value : values) moments.add(value);
  first.add(values, 1, std::array{0});
  second.add(values, 1, std::array{1, 2, 3});
  first.merge(second);
  EXPECT_NEAR(moments.variance(), 30, 1e-6);
  EXPECT_NEAR(first.variance(0), 30, 1e-6);
  EXPECT_NEAR(first.mean[0], 1e9 + 10, 1e-6);
}

}  // namespace
}  // namespace linden::test
