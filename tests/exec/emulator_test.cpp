// Each mistake that would go wrong on a GPU is made once, and must be caught.

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "exec/array.hpp"
#include "exec/emulated/device.hpp"
#include "exec/gpu/launchers.hpp"
#include "sparse/vector_kernels.hpp"
#include "support/executors.hpp"

namespace linden::test {
namespace {

class Emulator : public testing::TestWithParam<int> {
 protected:
  const Executor device = emulated::make_executor({.group_size = GetParam(), .memory_bytes = 8 << 20});
  const Array<double> x{device, 300}, sum{device, 1}, staged{device, 300, Memory::pinned};

  void fill(double value) const { device.map(300, kernels::Fill<double>{value, x.data()}); }
  void start_sum() const {
    device.reduce(300, kernels::Dot<double>{x.data(), x.data()}, sum.data(), staged.data());
  }
  testing::AssertionResult wait_fails(std::initializer_list<std::string_view> words) const {
    return refuses<Error>([&] { device.backend().synchronize(); }, words);
  }

  /// Runs one block of a cooperative kernel that no back end lists.
  template <class Kernel>
  void launch(const Kernel& kernel) const {
    gpu::launch_kernel<emulated::Device, Kernel>(&kernel, {&device.backend(), 1, sum.data(), staged.data()});
  }
};
INSTANTIATE_TEST_SUITE_P(, Emulator, testing::Values(32, 64), testing::PrintToStringParamName());

/// Each thread gets a number from the far end of its block, then from the next lane of its group.
struct Mirror {
  enum Mistake { none, no_barrier, some_skip_the_shuffle } mistake;
  struct Shared {
    double numbers[emulated::Block::size];
  };
  using Result = kernels::Sums<double>;
  double* out;

  Offset threads(LocalIndex /*size*/) const { return 1; }
  Result run(const emulated::Thread& thread, Shared& shared, LocalIndex /*size*/) const {
    const int me = thread.index();
    shared.numbers[me] = me;
    if (mistake != no_barrier) thread.barrier();
    out[me] = shared.numbers[emulated::Block::size - 1 - me];
    if (mistake != some_skip_the_shuffle || me % 2 == 0)
      out[me] = thread.shuffle(out[me], kernels::lane_of(thread) ^ 1);
    return {out[me]};
  }
};

struct EndsEarly {
  using Shared = kernels::NothingShared;
  using Result = void;
  Offset threads(LocalIndex /*size*/) const { return 1; }
  void run(const emulated::Thread& thread, Shared& /*shared*/, LocalIndex /*size*/) const {
    if (thread.index() < 64) thread.barrier();
  }
};

/// Tries it in a child process, which leaves no core file.
template <class Access>
bool faults(const Access& access) {
  const pid_t child = fork();
  if (child == 0) {
    std::signal(SIGSEGV, [](int /*signal*/) { _exit(1); });
    access();
    _exit(0);
  }
  int status = 0;
  return waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 1;
}

TEST_P(Emulator, RunsSharedMemoryBarriersAndShuffles) {
  launch(Mirror{Mirror::none, x.data()});
  const HostVector<double> out = download(device, x.data(), 128);
  for (int thread = 0; thread < 128; ++thread) EXPECT_EQ(out[thread], 127 - (thread ^ 1));
  EXPECT_EQ(staged.data()[0], 127 * 64);
}

TEST_P(Emulator, CatchesThreadsThatDoNotMeet) {
  launch(Mirror{Mirror::no_barrier, x.data()});
  EXPECT_TRUE(wait_fails({"Mirror", "unwritten"}));
  launch(Mirror{Mirror::some_skip_the_shuffle, x.data()});
  EXPECT_TRUE(wait_fails({"Mirror", "shuffle"}));
  launch(EndsEarly{});
  EXPECT_TRUE(wait_fails({"EndsEarly", "barrier"}));
  fill(2);
  start_sum();
  EXPECT_EQ(download(device, sum.data(), 1)[0], 1200);
}

TEST_P(Emulator, TheHostFaultsOnDeviceMemory) {
  if (world().size() > 1) GTEST_SKIP() << "a rank cannot fork";
  fill(1);
  device.synchronize();
  volatile double* element = x.data();
  EXPECT_TRUE(faults([&] { staged.data()[0] = *element; }));
  EXPECT_TRUE(faults([&] { *element = 2; }));
  EXPECT_FALSE(faults([&] { staged.data()[0] = 2; }));
}

TEST_P(Emulator, RefusesAHostPointerInAKernel) {
#if !__has_builtin(__builtin_clear_padding)
  GTEST_SKIP() << "this compiler cannot tell a struct's padding from its pointers";
#endif
  std::vector<double> heap(300);
  double stack[300];
  for (double* host : {heap.data(), stack})
    EXPECT_TRUE(refuses<Error>([&] { device.map(300, kernels::Fill<double>{1, host}); },
                               {"Fill<double>", "host pointer"}));
}

TEST_P(Emulator, RefusesReleasedMemory) {
#if !__has_builtin(__builtin_clear_padding)
  GTEST_SKIP() << "this compiler cannot tell a struct's padding from its pointers";
#endif
  double* stale = Array<double>(device, 5000).data();
  EXPECT_TRUE(refuses<Error>([&] { device.map(1, kernels::Fill<double>{1, stale}); }, {"released"}));
}

TEST_P(Emulator, RefusesCopiesThatGoAstray) {
  std::vector<double> host(301);
  const auto copy = [&](void* to, const void* from, int count, Direction direction) {
    return [=, this] { device.copy(to, from, count * sizeof(double), direction); };
  };
  EXPECT_TRUE(refuses<Error>(copy(x.data(), host.data(), 301, Direction::to_device), {"past its end"}));
  EXPECT_TRUE(refuses<Error>(copy(x.data(), host.data(), 1, Direction::within), {"host memory"}));
  EXPECT_TRUE(refuses<Error>(copy(x.data(), sum.data(), 1, Direction::to_host), {"host's side"}));
  EXPECT_TRUE(refuses<Error>(copy(x.data(), x.data() + 1, 2, Direction::within), {"overlap"}));
}

TEST_P(Emulator, CatchesAWritePastTheEnd) {
  device.map(11, kernels::Fill<double>{1, Array<double>(device, 10).data()});
  EXPECT_TRUE(wait_fails({"past the end", "80 bytes"}));
}

TEST_P(Emulator, CatchesAReadOfUnwrittenMemory) {
  device.map(299, kernels::Fill<double>{1, x.data()});
  start_sum();
  EXPECT_TRUE(wait_fails({"Dot<double>", "unwritten"}));
  EXPECT_TRUE(refuses<Error>([&] { download(device, x.data(), 300); }, {"unwritten"}));
}

TEST_P(Emulator, FollowsUnwrittenMemoryThroughArithmeticAndReuse) {
  device.map(300, kernels::Fill<float>{1, Array<float>(device, 300).data()});
  const Array<float> reused(device, 300);
  device.map(300, kernels::Scale<float, double>{-3, reused.data(), x.data()});
  EXPECT_TRUE(refuses<Error>([&] { download(device, x.data(), 1); }, {"unwritten"}));
}

TEST_P(Emulator, CatchesAResultReadWithNoWait) {
  fill(1);
  start_sum();
  device.synchronize();
  start_sum();
  const double early = staged.data()[0];
  EXPECT_TRUE(std::isnan(early));
  device.synchronize();
  EXPECT_EQ(staged.data()[0], 300);
  EXPECT_TRUE(refuses<Error>([&] { upload(device, std::vector{2 * early}); }, {"wait is missing"}));
#if __has_builtin(__builtin_clear_padding)
  EXPECT_TRUE(refuses<Error>([&] { fill(1 / early); }, {"wait is missing"}));
#endif
}

TEST_P(Emulator, CatchesASourceReusedWithNoWait) {
  staged.data()[0] = 1;
  device.start_copy(x.data(), staged.data(), sizeof(double), Direction::to_device);
  staged.data()[0] = 2;
  EXPECT_TRUE(wait_fails({"wait is missing", "changed the source"}));
}

TEST_P(Emulator, AnEventWaitsForNothingAfterIt) {
  fill(1);
  device.record_event();
  device.start_copy(staged.data(), x.data(), x.bytes(), Direction::to_host);
  device.wait_for_event();
  EXPECT_TRUE(std::isnan(staged.data()[299]));
  device.synchronize();
  EXPECT_EQ(staged.data()[299], 1);
}

TEST_P(Emulator, ThePoolReusesBlocksAndGivesThemBackWhenRoomIsShort) {
  device.allocate(5 << 20);
  const std::int64_t before = emulated::activity(device).reservations;
  device.allocate((5 << 20) - 100);
  EXPECT_EQ(emulated::activity(device).reservations, before);
  const auto large = device.allocate(6 << 20);
  EXPECT_TRUE(refuses<ResourceError>([&] { device.allocate(3 << 20); },
                                     {"3.0 MiB more are needed", "1.7 of 8.0 MiB free"}));
}

}  // namespace
}  // namespace linden::test
