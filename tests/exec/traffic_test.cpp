// What a solve asks of a device, as the emulator counts it.

#include <algorithm>

#include "exec/emulated/emulator.hpp"
#include "linden/solver.hpp"
#include "support/executors.hpp"
#include "support/systems.hpp"

namespace linden::test {

TEST(DeviceTraffic, ACgIterationCopiesNoVectorAndWaitsOnce) {
  const Executor device = emulated::make_executor();
  const Entries entries = diffusion({.nx = 10, .ny = 90});
  const Matrix<double> A = distribute<double>(device, entries);
  const auto solver = make_solver(A, Json::parse(R"({"method": "cg", "preconditioner": "jacobi"})"));
  Vector<double> x(A.layout(), 0.0);
  std::vector<emulated::Activity> after;
  solver->solve(distribute<double>(A.layout(), random_numbers<double>(entries.rows, 1)), x,
                [&](int iteration, double) {
                  after.push_back(emulated::activity(device));
                  return iteration < 12;
                });
  ASSERT_EQ(after.size(), 12);
  const auto each_step = [&](auto member) {
    return static_cast<double>(after[11].*member - after[1].*member) / 10;
  };
  using emulated::Activity;
  EXPECT_EQ(each_step(&Activity::allocations), 0);
  EXPECT_EQ(each_step(&Activity::bytes_within), 0);
  if (world().size() == 1) {
    EXPECT_EQ(each_step(&Activity::bytes_to_host) + each_step(&Activity::bytes_to_device), 0);
    EXPECT_EQ(each_step(&Activity::waits), 1);
    EXPECT_LE(each_step(&Activity::launches), 4);
  } else {
    // A line of the grid for each of two neighbours, and three sums.
    EXPECT_LE(each_step(&Activity::bytes_to_host), 20 * sizeof(double));
    EXPECT_LE(each_step(&Activity::bytes_to_device), 23 * sizeof(double));
    EXPECT_LE(each_step(&Activity::waits), 4);
  }
}

TEST(DeviceTraffic, TheOwnedProductIsLaunchedBeforeTheHostWaits) {
  if (world().size() == 1) GTEST_SKIP() << "one rank has no halo";
  const Executor device = emulated::make_executor();
  const Matrix<double> A = distribute<double>(device, diffusion({.nx = 10, .ny = 30}));
  Vector<double> x(A.layout(), 1.0), y(A.layout());
  A.apply(x, y);
  emulated::set_tracing(device, true);
  A.apply(x, y);
  const std::vector<std::string> trace = emulated::activity(device).trace;
  const std::vector<std::string> wanted{"Gather",         "copy to host",   "record event", "GpuSellSpmv",
                                        "wait for event", "copy to device", "GhostSpmv"};
  EXPECT_TRUE(std::ranges::equal(trace, wanted, [](const std::string& step, const std::string& word) {
    return step.find(word) != std::string::npos;
  })) << testing::PrintToString(trace);
}

}  // namespace linden::test
