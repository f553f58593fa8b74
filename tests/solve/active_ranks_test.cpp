#include "solve/amg/active_ranks.hpp"

#include "comm/where.hpp"
#include "sparse/entrywise.hpp"
#include "support/executors.hpp"
#include "support/solving.hpp"

namespace linden::test {
namespace {

/// The identity, with two rows on each even rank.
GhostedCsr<double> on_even_ranks() {
  const Layout layout = layout_on(executor_named("cpu"), world(), world().rank() % 2 == 0 ? 2 : 0);
  return {layout, diagonal_csr(HostVector<double>(layout.owned(), 1)), empty_halo(layout)};
}

TEST(ActiveRanks, EmptyRanksLeaveTheCommunicator) {
  const GhostedCsr<double> A = on_even_ranks();
  ActiveRanks ranks(world());
  const Layout layout = ranks.narrow(A).layout;
  const bool empty = world().rank() % 2 == 1;
  EXPECT_EQ(ranks.has_left(), empty);
  EXPECT_EQ(comm_of(layout).size(), empty ? 1 : (world().size() + 1) / 2);
  EXPECT_EQ(layout.global(), empty ? 0 : A.layout.global());
  EXPECT_EQ(layout.first(), empty ? 0 : A.layout.first());
}

TEST(ActiveRanks, ThoseThatLeftLearnOfAnError) {
  ActiveRanks ranks(world());
  const auto setup = [&] {
    ranks.narrow(on_even_ranks());
    if (!ranks.has_left()) throw Breakdown("a coarse pivot");
  };
  EXPECT_TRUE(refuses<Breakdown>([&] { ranks.run(setup); }, {"a coarse pivot"}));
}

TEST(ActiveRanks, AllRanksReportTheSameHierarchy) {
  const Entries A = diffusion({.nx = 60, .ny = 60});
  for (const std::string options :
       {R"("cycle": "v")", R"("coarsening": "pairwise")", R"("coarse_solver": "lu")"}) {
    const Solved solved = solve<double>(executor_named("cpu"), A, random_numbers<double>(A.rows, 1),
                                        R"({"preconditioner": {"type": "multigrid", )" + options + "}}");
    EXPECT_LE(solved.residual, 1e-8);
    std::string on_first_rank = solved.result.reason;
    world().broadcast(on_first_rank);
    EXPECT_NE(on_first_rank.find("levels"), std::string::npos);
    EXPECT_EQ(solved.result.reason, on_first_rank);
  }
}

}  // namespace
}  // namespace linden::test
