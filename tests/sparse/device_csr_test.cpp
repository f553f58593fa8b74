// Sparse algebra on a device, against that on the host.

#include <numeric>

#include "comm/where.hpp"
#include "core/hash.hpp"
#include "sparse/local_spgemm.hpp"
#include "sparse/spmv/gpu/formats.hpp"
#include "support/executors.hpp"
#include "support/systems.hpp"

namespace linden::test {
namespace {

LINDEN_SUITE_ON_EACH_DEVICE(DeviceCsr);

template <class T>
device::Csr<T> on(const Executor& executor, const Csr<T>& A) {
  return {executor, CsrArrays<T>(executor, A), A.columns()};
}

template <class T>
void expect_same(const device::Csr<T>& found, const Csr<T>& wanted, double tolerance = 0) {
  const Csr<T> A = to_host(found);
  ASSERT_EQ(*A.pattern(), *wanted.pattern());
  for (Offset k = 0; k < A.nonzeros(); ++k) ASSERT_LE(std::abs(A.value(k) - wanted.value(k)), tolerance) << k;
}

TEST_P(DeviceCsr, AScanIsRightAtEveryDepth) {
  for (const std::size_t size : {0, 1, 33, 256, 257, 9000, 65536, 65537}) {
    HostVector<Offset> lengths(size + 1), wanted(size + 1);
    for (std::size_t i = 0; i <= size; ++i) lengths[i] = static_cast<Offset>(mix(i) >> 24);
    std::exclusive_scan(lengths.begin(), lengths.end(), wanted.begin(), Offset{0});
    const Array<Offset> array(executor(), size + 1);
    executor().copy(array.data(), lengths.data(), array.bytes(), Direction::to_device);
    EXPECT_EQ(device::accumulate_offsets(executor(), array), wanted.back());
    EXPECT_EQ(download(executor(), array.data(), size + 1), wanted);
  }
}

TEST_P(DeviceCsr, TransposesAndPermutes) {
  for_each_scalar([&]<class T>(T) {
    for (const Entries& entries :
         {random_entries(300, 70000, 20, 1), random_entries(900, 3, 2, 2), Entries{5, 4, {}}}) {
      const Csr<T> A = whole_block<T>(entries);
      expect_same(device::transpose(on(executor(), A)), transpose(A));
    }
    const Csr<T> A = whole_block<T>(random_entries(500, 500, 9, 3));
    HostVector<LocalIndex> perm = identity_permutation(500);
    std::ranges::sort(perm, {}, mix);
    expect_same(device::permute(on(executor(), A), upload(executor(), perm)), permute(A, perm, invert(perm)));
  });
}

TEST_P(DeviceCsr, MultipliesAsTheHostDoes) {
  for (const int longest : {0, 1, 6, 40}) {
    const Csr<double> A = whole_block<double>(random_entries(200, 150, longest, 4));
    const Csr<double> B = whole_block<double>(random_entries(150, 90, 7, 5));
    expect_same(device::spgemm(on(executor(), A), on(executor(), B)), spgemm(A, B), 1e-13);
  }
}

TEST_P(DeviceCsr, MultipliesRowsThatAreLongerThanAGroupsCursors) {
  const Csr<double> A = whole_block<double>(random_entries(9, 3000, 900, 4));
  const Csr<double> B = whole_block<double>(random_entries(3000, 60, 3, 5));
  expect_same(device::spgemm(on(executor(), A), on(executor(), B)), spgemm(A, B), 1e-12);
}

TEST_P(DeviceCsr, MultipliesAFewLongRowsAmongShortOnes) {
  Entries entries = random_entries(333, 256, 4, 4);
  for (const auto& [row, length] : {std::pair{0, 9}, {70, 40}, {71, 130}, {332, 256}}) {
    for (int column = 0; column < length; ++column) entries.add(row, column, 1);
  }
  const Csr<double> A = whole_block<double>(entries), B = whole_block<double>(random_entries(256, 60, 5, 5));
  expect_same(device::spgemm(on(executor(), A), on(executor(), B)), spgemm(A, B), 1e-12);
}

TEST_P(DeviceCsr, AProductAddsUpAColumnThatARowHasSeveralTimes) {
  const Csr<double> A = whole_block<double>(random_entries(70, 50, 30, 4));
  const Csr<double> B = whole_block<double>(random_entries(50, 40, 25, 5));
  HostVector<LocalIndex> thirds(B.indices().begin(), B.indices().end());
  for (LocalIndex& column : thirds) column /= 3;
  device::Csr<double> repeating = on(executor(), B);
  repeating.indices = upload(executor(), thirds);

  Entries fold{40, 40, {}};
  for (int column = 0; column < 40; ++column) fold.add(column, column / 3, 1);
  expect_same(device::spgemm(on(executor(), A), repeating), spgemm(A, spgemm(B, whole_block<double>(fold))),
              1e-13);
}

TEST_P(DeviceCsr, ConvertsToSellWithEachKindOfIndex) {
  for_each_scalar([&]<class T>(T) {
    for (const Entries& entries : {diffusion({.nx = 37, .ny = 9}), random_entries(70, 500, 9, 6),
                                   random_entries(33, 200000, 5, 7), Entries{40, 3, {}}}) {
      const Csr<T> A = whole_block<T>(entries);
      const Numbers x = random_numbers<T>(entries.columns, 8);
      const Layout range = layout_on(executor(), Communicator(), A.rows()),
                   domain = range.resized(A.columns());
      const Vector<T> on_device = distribute<T>(domain, x);
      Vector<T> y(range);
      const FormatPointer<T> sell = gpu::make_sell(on(executor(), A), /*compress=*/false);
      sell->apply({.x = on_device.data(), .y = y.data()});
      EXPECT_LE(relative_error(gather(y), entries.times(x)), 10 * epsilon<T>) << entries.columns;
      if (entries.columns == entries.rows) {
        EXPECT_LT(sell->bytes(), A.nonzeros() * (sizeof(T) + 2)) << "its columns are implied";
      }
    }
  });
}

TEST_P(DeviceCsr, SellSharesRepeatedValuesOrTakesNewOnes) {
  for_each_scalar([&]<class T>(T) {
    const Entries entries = diffusion({.nx = 64, .ny = 20}), doubled = entries.scaled(2);
    const Layout layout = layout_on(executor(), Communicator(), static_cast<LocalIndex>(entries.rows));
    const Numbers x = random_numbers<T>(entries.rows, 8);
    const Vector<T> on_device = distribute<T>(layout, x);
    const auto error = [&](const SpmvFormat<T>& sell, const Entries& A) {
      Vector<T> y(layout);
      sell.apply({.x = on_device.data(), .y = y.data()});
      return relative_error(gather(y), A.times(x));
    };
    const FormatPointer<T> shared = gpu::make_sell(on(executor(), whole_block<T>(entries)), true),
                           plain = gpu::make_sell(on(executor(), whole_block<T>(entries)), false);
    EXPECT_LE(error(*shared, entries), 10 * epsilon<T>);
    EXPECT_LT(3 * shared->bytes(), plain->bytes());
    EXPECT_FALSE(shared->refresh_on_device(on(executor(), whole_block<T>(doubled))));
    ASSERT_TRUE(plain->refresh_on_device(on(executor(), whole_block<T>(doubled))));
    EXPECT_LE(error(*plain, doubled), 10 * epsilon<T>);
  });
}

}  // namespace
}  // namespace linden::test
