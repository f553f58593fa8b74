#include <bit>
#include <numeric>
#include <thread>

#include "exec/array.hpp"
#include "solve/driver/kernels.hpp"
#include "sparse/vector_kernels.hpp"
#include "support/executors.hpp"

namespace linden::test {

LINDEN_SUITE_ON_EACH_EXECUTOR(Executors);

namespace {

template <class Kernel>
double reduced(const Executor& executor, LocalIndex size, const Kernel& kernel) {
  const Array<double> result(executor, 1), mirror(executor, 1, Memory::pinned);
  executor.reduce(size, kernel, result.data(), mirror.data());
  const double value = download(executor, result.data(), 1)[0];
  EXPECT_EQ(std::bit_cast<std::uint64_t>(value), std::bit_cast<std::uint64_t>(*mirror.data()));
  return value;
}

}  // namespace

TEST_P(Executors, MapAndReduceReachEachItemOnce) {
  // Around a lane group, a block and all the blocks that a large GPU runs at once.
  for (const LocalIndex size : {0, 1, 31, 33, 64, 127, 129, 256, 257, 1000, 400'001}) {
    std::vector<double> counting(size + 1);
    std::iota(counting.begin(), counting.end(), 1);
    const Array<const double> x = upload(executor(), std::move(counting));
    const Array<double> y(executor(), size + 1);
    executor().map(size + 1, kernels::Fill<double>{-1, y.data()});
    executor().map(size, kernels::Axpby<double>{0.0, -2.0, x.data(), y.data()});
    EXPECT_EQ(download(executor(), y.data() + size, 1)[0], -1);
    EXPECT_EQ(reduced(executor(), size, kernels::Dot<double>{x.data(), y.data()}), size * (size + 1.0));
    EXPECT_EQ(reduced(executor(), size, kernels::LargestEntry<double>{x.data()}), size);
  }
}

TEST_P(Executors, ReductionsRepeatTheirBits) {
  std::vector<double> values(50'000);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = std::exp(20 * std::sin(1.0 * i));
  const Array<const double> x = upload(executor(), values);
  const kernels::Dot<double> dot{x.data(), x.data()};
  const double first = reduced(executor(), 50'000, dot);
  EXPECT_NEAR(first / std::inner_product(values.begin(), values.end(), values.begin(), 0.0), 1, 1e-12);
  for (int again = 0; again < 10; ++again) EXPECT_EQ(reduced(executor(), 50'000, dot), first);
}

TEST_P(Executors, AMaximumKeepsANaN) {
  std::vector<double> values(3000, 1);
  values[1234] = std::nan("");
  const Array<const double> x = upload(executor(), std::move(values));
  EXPECT_TRUE(std::isnan(reduced(executor(), 3000, kernels::LargestEntry<double>{x.data()})));
}

TEST_P(Executors, AnEventCoversTheWorkBeforeIt) {
  const Array<double> x(executor(), 5000), staged(executor(), 5000, Memory::pinned);
  executor().map(5000, kernels::Fill<double>{1, x.data()});
  executor().start_copy(staged.data(), x.data(), x.bytes(), Direction::to_host);
  executor().record_event();
  executor().map(5000, kernels::Fill<double>{2, x.data()});
  executor().wait_for_event();
  EXPECT_EQ(std::accumulate(staged.data(), staged.data() + 5000, 0.0), 5000);
  EXPECT_EQ(download(executor(), x.data(), 5000)[4999], 2);
}

TEST_P(Executors, ReleasedMemoryOutlivesTheWorkThatUsesIt) {
  const Array<double> kept(executor(), 4);
  for (int k = 0; k < 4; ++k) {
    const Array<double> passing(executor(), 1);
    executor().map(1, kernels::Fill<double>{1.0 * k, passing.data()});
    executor().copy(kept.data() + k, passing.data(), sizeof(double), Direction::within);
  }
  EXPECT_EQ(download(executor(), kept.data(), 4), (HostVector<double>{0, 1, 2, 3}));
}

TEST_P(Executors, ServeSeveralHostThreads) {
  const Executor& shared = executor();
  std::vector<std::jthread> threads;
  for (const double value : {1, 2, 3}) {
    threads.emplace_back([&shared, value] {
      for (int round = 0; round < 20; ++round) {
        const Array<double> x(shared, 700);
        shared.map(700, kernels::Fill<double>{value, x.data()});
        EXPECT_EQ(reduced(shared, 700, kernels::Dot<double>{x.data(), x.data()}), 700 * value * value);
      }
    });
  }
}

TEST_P(Executors, SayWhenMemoryRunsOutAndCarryOn) {
  EXPECT_TRUE(refuses<ResourceError>([&] { executor().allocate(std::size_t{1} << 50); },
                                     {"memory", "needed", "free"}));
  const Array<const double> x = upload(executor(), std::vector<double>{3});
  EXPECT_EQ(reduced(executor(), 1, kernels::Dot<double>{x.data(), x.data()}), 9);
}

}  // namespace linden::test
