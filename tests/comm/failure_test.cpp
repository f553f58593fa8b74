// Fails each of a rank's arrays in turn. The linker sends every call of `allocate_host` here.

#include "comm/where.hpp"
#include "core/out_of_memory.hpp"
#include "linden/solver.hpp"
#include "sparse/stencil.hpp"
#include "support/executors.hpp"
#include "support/thread_ranks.hpp"

namespace {

/// The calling thread's allocations before the one that fails; negative once that has, or if none is to.
thread_local int allocations_left = -1;

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names.
extern "C" void* __real__ZN6linden13allocate_hostEm(std::size_t bytes);
extern "C" void* __wrap__ZN6linden13allocate_hostEm(std::size_t bytes) {
  if (allocations_left >= 0 && allocations_left-- == 0) throw linden::OutOfMemory("no room for this array");
  return __real__ZN6linden13allocate_hostEm(bytes);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace linden::test {
namespace {

using How = RankEnd::How;

/// The command can end the job with one status and one message if the rank that failed gets out with its
/// error, and no rank has mistaken another's message. Otherwise all ranks must have recovered, and solved the
/// system.
void fail_each_allocation(Stencil stencil, const std::string& options, int ranks, int failing) {
  if (world().size() > 1) GTEST_SKIP() << "this test brings its own ranks";
  const Json config = Json::parse(options);
  const Executor executor = Executor::cpu();
  int allocation = 0;
  for (bool failed = true; failed; ++allocation) {
    const std::vector<RankEnd> ends = run_on_thread_ranks(ranks, [&](const Communicator& comm) {
      if (comm.rank() == failing) allocations_left = allocation;
      const Matrix<double> A = make_block_stencil(executor, comm, stencil).matrix;
      Vector<double> x(A.layout(), 0.0);
      const Result result = make_solver(A, config)->solve(Vector<double>(A.layout(), 1.0), x);
      EXPECT_TRUE(result.converged()) << "allocation " << allocation << ": " << result;
      if (comm.rank() == failing) failed = allocations_left < 0;
    });
    const bool recovered = ends[failing].how == How::returned;
    ASSERT_TRUE(recovered || ends[failing].how == How::threw) << "allocation " << allocation;
    for (const RankEnd& end : ends) {
      ASSERT_NE(end.how, How::mismatched) << "allocation " << allocation;
      ASSERT_TRUE(!recovered || end.how == How::returned) << "allocation " << allocation;
      ASSERT_TRUE(end.how != How::threw || end.error.find("no room") != std::string::npos) << end.error;
    }
  }
  EXPECT_GT(allocation, 20);
}

constexpr const char* multigrid = R"({"preconditioner": {"type": "multigrid", "coarse_rows": 8}})";

TEST(EachAllocationFails, InMultigridOnTheRankThatKeepsTheCoarseLevels) {
  fail_each_allocation({5, 8}, multigrid, 2, 0);
}
TEST(EachAllocationFails, InMultigridOnARankThatLeavesThem) { fail_each_allocation({5, 8}, multigrid, 2, 1); }

TEST(EachAllocationFails, WhileTheMethodIsChosen) {
  for (const int failing : {0, 1}) fail_each_allocation({5, 5}, "{}", 2, failing);
}

TEST(EachAllocationFails, WhileARankStandsIdle) {
  fail_each_allocation({5, 5}, R"({"preconditioner": "jacobi", "ranks": {"weights": [1, 1, 0]}})", 3, 1);
}

}  // namespace
}  // namespace linden::test
