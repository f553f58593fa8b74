// Solving on other ranks than those that hold the rows.

#include "comm/where.hpp"
#include "solve/driver/placement/partition.hpp"
#include "solve/driver/placement/weights.hpp"
#include "sparse/matrix_data.hpp"
#include "sparse/redistribution.hpp"
#include "support/elasticity.hpp"
#include "support/executors.hpp"
#include "support/solving.hpp"

namespace linden::test {
namespace {

template <class Partition>
Matrix<double> partitioned(const Entries& entries, Partition partition, const std::vector<int>& weights,
                           int block_size = 1) {
  const Matrix<double> A = distribute<double>(executor_named("cpu"), entries);
  const RowGraph graph{*data_of(A).owned.pattern(), *data_of(A).ghost.pattern(), *data_of(A).halo};
  const Redistribution moves = Redistribution::to_ranks(A.layout(), partition(graph, weights, block_size));
  return submatrix(A, moves, moves);
}

/// 1, 2, 3 and so on.
std::vector<int> rising_weights() { return world().all_gather(world().rank() + 1); }

/// Options that leave all the work to the last rank.
std::string only_the_last(const std::string& others) {
  std::string weights = "1";
  for (int rank = 1; rank < world().size(); ++rank) weights.insert(0, "0, ");
  return R"({"ranks": {"weights": [)" + weights + "]}, " + others + "}";
}

}  // namespace

TEST(Partition, SharesTheEntriesByWeightAndKeepsBlocksWhole) {
  const Entries truss = cantilever(30, 20, 1).stiffness;
  const double share = 2.0 * (world().rank() + 1) / (world().size() * (world().size() + 1));
  for (const auto partition : {partition_by_nonzeros, partition_by_metis}) {
    const Matrix<double> A = partitioned(truss, partition, rising_weights(), 2);
    const auto mine = static_cast<double>(data_of(A).owned.nonzeros() + data_of(A).ghost.nonzeros());
    EXPECT_NEAR(mine / static_cast<double>(A.nonzeros()), share, 0.04);
    EXPECT_EQ(A.layout().owned() % 2, 0);
  }
}

TEST(Partition, MetisFindsTheGridInAShuffledMatrix) {
  const Matrix<double> A =
      partitioned(diffusion({.nx = 30, .ny = 30}).shuffled(1), partition_by_metis, world().all_gather(1));
  EXPECT_LE(data_of(A).halo->size(), 80);
}

TEST(RankWeights, GiveEachDeviceToOneRank) {
  const Layout layout = even_layout(executor_named("emulated"), world(), 10);
  EXPECT_EQ(rank_weights(layout, {}), world().all_gather(1));
  EXPECT_EQ(rank_weights(layout, {.devices = 1}), world().all_gather<int>(world().rank() == 0));
  EXPECT_EQ(std::ranges::count(rank_weights(layout, {.devices = 2}), 1), std::min(2, world().size()));
}

TEST(RankWeights, AreCheckedAgainstTheRanks) {
  const Layout layout = even_layout(executor_named("cpu"), world(), 10);
  EXPECT_TRUE(refuses([&] { rank_weights(layout, {.weights = std::vector(99, 1)}); }, {"99 numbers"}));
  EXPECT_TRUE(refuses([&] { rank_weights(layout, {.weights = world().all_gather(0)}); }, {"all zero"}));
}

TEST(MixedRanks, SolveTogetherWithMeasuredWeights) {
  const Executor& executor = executor_named(world().rank() == 0 ? "emulated" : "cpu");
  const Entries A = diffusion({.nx = 25, .ny = 25});
  EXPECT_TRUE(solves<double>(executor, A, R"({"preconditioner": "multigrid"})", 20));
  for (const std::string name : {"multigrid", "ilu0", "gauss_seidel"})
    EXPECT_TRUE(solves<double>(executor, A,
                               R"({"ranks": {"partition": "given"}, "preconditioner": ")" + name + "\"}"));
}

LINDEN_SUITE_ON_EACH_EXECUTOR(MovedSolver);

TEST_P(MovedSolver, AnswersInTheCallersNumbering) {
  const Entries A = convection(14, 1).shuffled(2);
  for_each_scalar([&]<class T>(T) {
    EXPECT_TRUE(solves<T>(executor(), A, R"({"ranks": {"partition": "metis"}, "preconditioner": "ilu0"})"));
  });
  for (const char* options : {R"({"ranks": {"partition": "metis"}})",
                              R"({"ranks": {"partition": "nonzeros"}})", R"({"ranks": {"devices": 1}})"})
    EXPECT_TRUE(solves<double>(executor(), diffusion({.nx = 2}), options));
}

TEST_P(MovedSolver, TakesGuessesColumnsAndNewValues) {
  const Entries first = diffusion({.nx = 9, .ny = 9}), second = first.shifted(1);
  const Matrix<double> A = distribute<double>(executor(), first);
  const auto solver = make_solver(A, Json::parse(only_the_last(R"("preconditioner": "jacobi")")));
  solver->update(distribute<double>(executor(), second));
  const Vector<double> b = distribute<double>(A.layout(), random_numbers<double>(2 * first.rows, 1), 2);
  Vector<double> x(A.layout(), 0.0, 2);
  const Result result = solver->solve(b, x);
  EXPECT_GT(result.iterations, 5);
  EXPECT_EQ(result.method, "cg + jacobi");
  for (const int j : {0, 1})
    EXPECT_LE(relative_residual(second, gather(x.column(j)), gather(b.column(j))), 1e-8);
  EXPECT_EQ(solver->solve(b, x).iterations, 0);
  EXPECT_TRUE(refuses([&] { solver->solve(Vector<double>(A.layout(), NAN, 2), x); }, {"not finite"}));
}

TEST_P(MovedSolver, TakesTheCoordinatesAlong) {
  const Truss truss = cantilever(40, 8, 1);
  const Matrix<double> A = distribute<double>(executor(), truss.stiffness);
  const SolverHints<double> hints{.coordinates = std::make_shared<const Vector<double>>(distribute<double>(
                                      even_layout(executor(), world(), A.rows() / 2), truss.coordinates, 2))};
  const auto iterations = [&](const std::string& partition) {
    Vector<double> x(A.layout(), 0.0);
    const Json options = Json::object({{"preconditioner", "multigrid"}}).set("ranks.partition", partition);
    const Result result = make_solver(A, options, hints)->solve(Vector<double>(A.layout(), 1.0), x);
    EXPECT_TRUE(result.converged()) << result;
    return result.iterations;
  };
  EXPECT_LE(iterations("metis"), 1.3 * iterations("given"));
}

}  // namespace linden::test
