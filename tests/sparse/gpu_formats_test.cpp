#include <limits>

#include "exec/array.hpp"
#include "sparse/spmv/format.hpp"
#include "support/executors.hpp"
#include "support/systems.hpp"

namespace linden::test {
namespace {

using kernels::Update;

LINDEN_SUITE_ON_EACH_DEVICE(GpuFormats);

constexpr Format formats[] = {Format::automatic, Format::csr, Format::coo, Format::sell};

template <class T>
Array<T> on_device(const Executor& executor, const Numbers& numbers) {
  std::vector<T> values;
  for (const Number number : numbers) {
    if constexpr (is_complex<T>) {
      values.push_back(number);
    } else {
      values.push_back(static_cast<T>(number.real()));
    }
  }
  const Array<T> array(executor, values.size());
  executor.copy(array.data(), values.data(), array.bytes(), Direction::to_device);
  return array;
}

template <class T>
Numbers on_host(const Executor& executor, const Array<T>& array) {
  const HostVector<T> values = download(executor, array.data(), array.size());
  return {values.begin(), values.end()};
}

/// Rows of the given lengths, with their entries `spacing` columns apart.
Entries rows_of(const std::vector<int>& lengths, GlobalIndex columns, int spacing = 1) {
  Entries A{.rows = std::ssize(lengths), .columns = columns};
  for (GlobalIndex row = 0; row < A.rows; ++row) {
    const Numbers values = random_numbers<Number>(lengths[row], row);
    for (int k = 0; k < lengths[row]; ++k)
      A.add(row, (row * row + GlobalIndex{k} * spacing) % columns, values[k]);
  }
  return A;
}

/// Empty rows, rows about the size of a piece, a tile and a chunk, and one that takes two rounds to join.
Entries skewed_rows() {
  std::vector<int> lengths(1500, 0);
  for (int row = 1200; row < 1490; ++row) lengths[row] = row % 7;
  int row = 3;
  for (const int length : {62, 63, 64, 126, 127, 255, 256, 257, 1024, 1025, 4100}) lengths[row += 2] = length;
  return rows_of(lengths, 4100);
}

/// Checks one update against the plain kernel.
template <class T>
void check_update(const Executor& executor, const SpmvFormat<T>& product, const Csr<T>& A,
                  kernels::Operands<T> v) {
  v.x_stride = A.columns() + 3;
  v.y_stride = A.rows();
  const auto result_on = [&](const Executor& where, const SpmvFormat<T>& how) {
    const Array<T> x = on_device<T>(where, random_numbers<T>(v.x_stride * v.columns, 1)),
                   y = on_device<T>(where, random_numbers<T>(v.y_stride * v.columns, 2)),
                   b = on_device<T>(where, random_numbers<T>(A.rows(), 3)),
                   d = on_device<T>(where, random_numbers<T>(A.rows(), 4));
    v.x = x.data(), v.y = y.data(), v.b = b.data(), v.d = d.data();
    how.apply(v);
    return on_host(where, y);
  };
  const Executor& oracle = executor_named("reference");
  EXPECT_LE(relative_error(result_on(executor, product),
                           result_on(oracle, *make_spmv_format(oracle, A, {.format = Format::csr}))),
            50 * epsilon<T>)
      << product.name() << ", update " << static_cast<int>(v.update) << ", " << v.columns << " columns";
}

template <class T>
void check_formats(const Executor& executor, const Entries& entries, bool every_update) {
  const Csr<T> A = whole_block<T>(entries);
  for (const Format format : formats) {
    const auto product = make_spmv_format(executor, A, {.format = format});
    check_update(executor, *product, A, {.update = Update::assign});
    if (!every_update) continue;
    check_update(executor, *product, A, {.update = Update::add, .columns = 5});
    check_update(executor, *product, A, {.update = Update::residual});
    if (A.rows() <= A.columns())
      check_update(executor, *product, A,
                   {.update = Update::relax, .keep = 1.5, .omega = 0.75, .previous = -0.5});
  }
}

TEST_P(GpuFormats, AgreeWithThePlainProductInEveryUpdate) {
  for (const Entries& A :
       {diffusion({.nx = 7, .ny = 6, .nz = 5}), random_entries(70, 131, 40, 1), skewed_rows()})
    for_each_scalar([&]<class T>(T) { check_formats<T>(executor(), A, true); });
}

TEST_P(GpuFormats, TakeAnyShape) {
  for (const Entries& A :
       {Entries{}, Entries{.rows = 40}, Entries{.rows = 256, .columns = 3}, rows_of({1}, 1),
        random_entries(333, 5, 3, 2), rows_of(std::vector(32, 8), 8), rows_of({20000, 0, 3}, 20000)})
    check_formats<double>(executor(), A, false);
  for (const int length : {2, 5, 9, 17, 33, 200})
    check_formats<double>(executor(), rows_of(std::vector(37, length), 300), false);
}

TEST_P(GpuFormats, SlicesTakeTheShortestIndicesThatReach) {
  const auto index_bytes = [&](const Entries& entries) {
    check_formats<double>(executor(), entries, false);
    const Csr<double> A = whole_block<double>(entries);
    const auto product = make_spmv_format(executor(), A, {.format = Format::sell, .compress = false});
    return static_cast<double>(product->bytes()) / static_cast<double>(A.nonzeros()) - sizeof(double);
  };
  EXPECT_LT(index_bytes(diffusion({.nx = 64, .ny = 40})), 0.3);
  // The slice's columns span 31² + `spacing`; 65,535 marks padding.
  EXPECT_DOUBLE_EQ(index_bytes(rows_of(std::vector(32, 2), 70000, 65534 - 31 * 31)), 2.25);
  EXPECT_DOUBLE_EQ(index_bytes(rows_of(std::vector(32, 2), 70000, 65535 - 31 * 31)), 4.25);
}

TEST_P(GpuFormats, ThreadsConvertSlicesOfAllKindsTogether) {
  Entries A = diffusion({.nx = 100, .ny = 150});
  A.columns = 90000;
  for (GlobalIndex row = 0; row < A.rows; ++row) {
    if (row / 32 % 3 == 1) A.add(row, row * row % 20000, 0.5);
    if (row / 32 % 3 == 2) A.add(row, 89999 - row % 13, 0.25);
  }
  const Csr<double> block = whole_block<double>(A);
  check_update(executor(), *make_spmv_format(executor(), block, {.format = Format::sell}), block, {});
}

TEST_P(GpuFormats, CompressionSharesValuesAndChangesNoBit) {
  const Csr<double> A = whole_block<double>(diffusion({.nx = 64, .ny = 40}));
  const auto plain = make_spmv_format(executor(), A, {.format = Format::sell, .compress = false}),
             compressed = make_spmv_format(executor(), A, {.format = Format::sell});
  EXPECT_EQ(compressed->name(), "sliced (compressed)");
  EXPECT_LT(compressed->bytes(), plain->bytes() / 8);
  const Array<double> x = on_device<double>(executor(), random_numbers<double>(A.rows(), 1)),
                      y(executor(), A.rows()), z(executor(), A.rows());
  plain->apply({.x = x.data(), .y = y.data()});
  compressed->apply({.x = x.data(), .y = z.data()});
  EXPECT_EQ(on_host(executor(), y), on_host(executor(), z));
}

TEST_P(GpuFormats, AreChosenFromTheRowLengths) {
  const auto chosen = [&](const Entries& A, Format format = Format::automatic) {
    return make_spmv_format(executor(), whole_block<double>(A), {.format = format, .compress = false})
        ->name();
  };
  EXPECT_EQ(chosen(diffusion({.nx = 20, .ny = 20})), "sliced");
  EXPECT_EQ(chosen(random_entries(300, 300, 40, 1)), "csr");
  EXPECT_EQ(chosen(skewed_rows()), "csr (balanced)");
  EXPECT_EQ(chosen(skewed_rows(), Format::sell), "csr (balanced)");
  EXPECT_EQ(chosen(diffusion({.nx = 20}), Format::bsr), "csr");
}

TEST_P(GpuFormats, PaddingDoesNotSpreadANumberThatIsNotFinite) {
  for (const Entries& entries : {diffusion({.nx = 9, .ny = 8}), random_entries(72, 72, 6, 3)}) {
    const Csr<double> A = whole_block<double>(entries);
    Numbers numbers(72, 1);
    numbers[0] = numbers[9] = std::numeric_limits<double>::infinity();
    const Array<double> x = on_device<double>(executor(), numbers), y(executor(), 72);
    for (const Format format : formats) {
      make_spmv_format(executor(), A, {.format = format})->apply({.x = x.data(), .y = y.data()});
      const Numbers found = on_host(executor(), y);
      for (LocalIndex row = 0; row < 72; ++row)
        EXPECT_EQ(is_finite(found[row]), A.at(row, 0) == 0 && A.at(row, 9) == 0);
    }
  }
}

TEST_P(GpuFormats, FuseTheDotProduct) {
  const Entries entries = random_entries(700, 700, 12, 4);
  for_each_scalar([&]<class T>(T) {
    const Csr<T> A = whole_block<T>(entries);
    const Numbers numbers = random_numbers<T>(700, 1);
    const Array<T> x = on_device<T>(executor(), numbers), y(executor(), 700), z(executor(), 700);
    const Array<Accumulator<T>> result(executor(), 1), mirror(executor(), 1, Memory::pinned);
    for (const Format format : {Format::csr, Format::sell}) {
      const auto product = make_spmv_format(executor(), A, {.format = format});
      ASSERT_TRUE(product->apply_dot({.x = x.data(), .y = y.data()}, result.data(), mirror.data()));
      product->apply({.x = x.data(), .y = z.data()});
      const Numbers found = on_host(executor(), y);
      EXPECT_LE(relative_error(found, on_host(executor(), z)), 4 * epsilon<T>);
      Number wanted = 0;
      for (int i = 0; i < 700; ++i) wanted += std::conj(numbers[i]) * found[i];
      EXPECT_LE(std::abs(Number(*mirror.data()) - wanted), 1e-11);
      EXPECT_EQ(on_host(executor(), result)[0], Number(*mirror.data()));
    }
  });
}

TEST_P(GpuFormats, NarrowOnTheDevice) {
  for (const Entries& A : {convection(12, 3), skewed_rows()}) {
    for (const Format format : formats) {
      const auto narrow =
          make_spmv_format(executor(), whole_block<double>(A), {.format = format})->in_low_precision();
      check_update(executor(), *narrow, whole_block<float>(A), {});
    }
  }
}

}  // namespace
}  // namespace linden::test
