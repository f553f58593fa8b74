#include <gtest/gtest.h>

#include <numeric>

#include "linpack/hpl_dat.hpp"
#include "linpack/hpl_lines.hpp"
#include "linpack/survey.hpp"
#include "support/executors.hpp"

namespace linden::dense {
namespace {

using test::world;

TEST(Linpack, MakesAndSolvesHplsSystem) {
  Scheduler scheduler(world(), Executor::cpu(), 2, {}, {});
  const GridShape shape{world().size(), 1};
  const ProcessGrid grid(world(), shape, Weights::even(shape));
  for (const Precision precision : {Precision::full, Precision::mixed}) {
    const HplResult result = run_case({.order = 100, .block = 7, .grid = shape}, precision, grid, scheduler,
                                      {}, [](auto, auto) {});
    EXPECT_TRUE(result.passed);
    EXPECT_NEAR(result.test.a, 28.570777946416, 1e-11);
    EXPECT_NEAR(result.test.b, 0.493969894111, 1e-11);
    EXPECT_NEAR(result.x[0], -0.0695090790, 1e-9);
    EXPECT_NEAR(result.x[99], 1.4651141055, 1e-9);
    EXPECT_EQ(result.refinement_steps > 0, precision == Precision::mixed);
  }
}

TEST(Linpack, FailsTheTestOnNan) {
  const ResidualTest test{
      .order = 2, .r = infinity_norm(std::vector{std::nan(""), 0.0}), .a = 1, .x = 1, .b = 1};
  EXPECT_FALSE(test.scaled() < ResidualTest::usual_threshold);
}

TEST(Linpack, DealsEveryTailInProportion) {
  EXPECT_EQ(assign_owners(6, std::vector{1.0, 1.0, 1.0}), (std::vector{0, 1, 2, 0, 1, 2}));
  const std::vector<int> owners = assign_owners(40, std::vector{0.75, 0.25});
  for (int tail = 1; tail <= 40; ++tail)
    EXPECT_NEAR(std::accumulate(owners.end() - tail, owners.end(), 0), tail / 4.0, 0.5);
}

TEST(Linpack, GivesFasterRanksMoreUnlessTheyDifferOnlyByNoise) {
  const GridShape shape{2, 2, /*by_columns=*/true};
  for (const std::vector<double>& speeds : {std::vector<double>{3, 3, 1, 1}, {3, 1, 3, 1}, {6, 2, 3, 1}}) {
    EXPECT_NEAR(Weights::balanced(shape, speeds).combined_speed(shape, speeds),
                std::reduce(speeds.begin(), speeds.end()), 1e-12);
    EXPECT_DOUBLE_EQ(Weights::even(shape).combined_speed(shape, speeds), 4);
  }
  EXPECT_EQ(Weights::balanced(shape, std::vector{1.02, 1.03, 1.0, 0.99}).columns, (std::vector{0.5, 0.5}));
}

TEST(Linpack, FindsRanksThatEvenNodesOut) {
  EXPECT_EQ(ranks_to_even_out(std::vector{100.0, 103.0}), (std::vector{1, 1}));
  EXPECT_EQ(ranks_to_even_out(std::vector{150.0, 100.0, 310.0}), (std::vector{3, 2, 6}));
  const std::vector<NodeSpeed> nodes =
      by_node(std::vector<RankSpeed>{{.host = {"a"}, .node = 0, .node_gemm = 50},
                                     {.host = {"b"}, .node = 1, .node_gemm = 33},
                                     {.host = {"a"}, .node = 0, .node_gemm = 50}});
  ASSERT_EQ(nodes.size(), 2);
  EXPECT_EQ(std::tie(nodes[0].host, nodes[0].ranks, nodes[0].gemm, nodes[0].evening_ranks),
            std::tuple("a", 2, 100.0, 3));
}

/// A file with one of its lines replaced.
std::string hpl_dat(int number = 0, const std::string& replacement = "") {
  std::vector<std::string> lines{"title", "",  "run.out name", "6",   "2 sizes", "30\t41 999", "1", "8",
                                 "1",     "2", "1 2",          "3 1", "8.5",     "1",          "1", "1",
                                 "16",    "2", "2 3",          "1",   "0",       "1",          "9", "2",
                                 "0 1",   "2", "64",           "0",   "0",       "1",          "8"};
  if (number > 0) lines[number - 1] = replacement;
  return std::accumulate(lines.begin(), lines.end(), std::string(),
                         [](const auto& text, const auto& line) { return text + line + "\r\n"; });
}

TEST(HplDat, ListsRunsInHplsOrder) {
  const std::vector<HplCase> cases = HplDat::parse(hpl_dat(), "HPL.dat").cases();
  ASSERT_EQ(cases.size(), 16);
  EXPECT_EQ(hpl_code(cases[0], Precision::full), "WC01L2C16");
  EXPECT_EQ(hpl_code(cases[3], Precision::mixed), "MC11L3C16");
  EXPECT_EQ(std::pair(cases[1].look_ahead, cases[2].look_ahead), std::pair(false, true));
  EXPECT_EQ(std::tie(cases[4].order, cases[4].block, cases[4].grid.columns, cases[4].threshold),
            std::tuple(41, 8, 3, 8.5));
  EXPECT_EQ(std::tie(cases[8].order, cases[8].grid.rows, cases[8].grid.columns), std::tuple(30, 2, 1));
}

TEST(HplDat, RefusesDamageWithTheLine) {
  const auto refused = [](const std::string& text, std::initializer_list<std::string_view> words) {
    return test::refuses([&] { HplDat::parse(text, "HPL.dat").require_ranks(2, "HPL.dat"); }, words);
  };
  EXPECT_TRUE(refused(hpl_dat(6, "30 1e5"), {"HPL.dat:6", "Ns", "\"1e5\""}));
  EXPECT_TRUE(refused(hpl_dat(6, "30 Ns"), {"HPL.dat:6", "2 whole numbers"}));
  EXPECT_TRUE(refused(hpl_dat(5, "21"), {"HPL.dat:5", "the most is 20"}));
  EXPECT_TRUE(refused(hpl_dat(8, "0"), {"HPL.dat:8", "the least is 1"}));
  EXPECT_TRUE(refused(hpl_dat(9, ""), {"HPL.dat:9", "the line ends"}));
  EXPECT_TRUE(refused(hpl_dat(13, "nan"), {"HPL.dat:13", "threshold"}));
  EXPECT_TRUE(refused(hpl_dat().substr(0, hpl_dat().size() - 3), {"HPL.dat:31", "the file ends"}));
  EXPECT_TRUE(refused(hpl_dat(), {"HPL.dat:11", "1 x 3", "mpirun -n 3"}));
}

}  // namespace
}  // namespace linden::dense
