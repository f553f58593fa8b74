// The processor's storage formats, on each SIMD level, against the reference executor.

#include <random>

#include "comm/launcher.hpp"
#include "comm/where.hpp"
#include "core/hash.hpp"
#include "core/parallel.hpp"
#include "exec/array.hpp"
#include "sparse/entrywise.hpp"
#include "sparse/spmv/format.hpp"
#include "support/executors.hpp"
#include "support/systems.hpp"

namespace linden::test {
namespace {

using kernels::Update;

template <class T>
Numbers run(const Executor& executor, const SpmvFormat<T>& product, const Csr<T>& A, kernels::Operands<T> v) {
  const auto random = [&](LocalIndex rows, int columns, int seed) {
    return distribute<T>(layout_on(executor, Communicator(), rows), random_numbers<T>(rows * columns, seed),
                         columns);
  };
  const Vector<T> x = random(A.columns(), v.columns, 1), b = random(A.rows(), 1, 2),
                  d = random(A.rows(), 1, 3);
  Vector<T> y = random(A.rows(), v.columns, 4);
  v.x = x.data(), v.y = y.data(), v.b = b.data(), v.d = d.data();
  v.x_stride = x.stride(), v.y_stride = y.stride();
  product.apply(v);
  return gather(y);
}

template <class T>
void expect_reference_answers(const Executor& executor, const SpmvFormat<T>& product, const Csr<T>& A) {
  SCOPED_TRACE(product.name());
  const Executor& reference = executor_named("reference");
  const auto plain = make_spmv_format(reference, A, {});
  std::vector<kernels::Operands<T>> updates{
      {}, {.update = Update::add}, {.update = Update::residual}, {.columns = 3}};
  if (A.rows() == A.columns()) {
    updates.push_back({.update = Update::relax, .keep = 1.25, .omega = 0.5});
    updates.push_back({.update = Update::relax, .keep = 1.25, .omega = 0.5, .previous = -0.25});
  }
  for (const kernels::Operands<T>& v : updates) {
    EXPECT_LE(relative_error(run(executor, product, A, v), run(reference, *plain, A, v)), 200 * epsilon<T>)
        << "update " << static_cast<int>(v.update) << ", " << v.columns << " columns";
  }
  if (A.rows() != A.columns()) return;
  const Layout layout = layout_on(executor, Communicator(), A.rows());
  const Numbers x = random_numbers<T>(A.rows(), 5);
  const Vector<T> in = distribute<T>(layout, x);
  Vector<T> out(layout);
  const Array<Accumulator<T>> xy(executor, 1);
  if (!product.apply_dot({.x = in.data(), .y = out.data()}, xy.data(), nullptr)) return;
  const Numbers y = gather(out);
  Number wanted = 0;
  for (std::size_t i = 0; i < y.size(); ++i) wanted += std::conj(x[i]) * y[i];
  EXPECT_LE(std::abs(Number(download(executor, xy.data(), 1)[0]) - wanted),
            200 * epsilon<T> * norm(x) * norm(y));
}

/// Returns the name of the product in double precision.
std::string check(const Executor& executor, const Entries& entries, const StorageOptions& options) {
  const Csr<double> A = whole_block<double>(entries);
  const auto product = make_spmv_format(executor, A, options);
  expect_reference_answers(executor, *product, A);
  if (const auto narrow = product->in_low_precision())
    expect_reference_answers(executor, *narrow, convert<float>(A));
  // The factors keep a symmetric matrix so. Only slices that share their values must be made anew.
  const Csr<double> next =
      map_entries(A, [](LocalIndex i, LocalIndex j, double value) { return value * (2 + (i + j) % 5); });
  const std::string name = product->name();
  if (product->refresh(next)) {
    expect_reference_answers(executor, *product, next);
  } else {
    EXPECT_TRUE(options.compress && name.starts_with("sliced")) << name;
  }
  return name;
}

void check_all(const Executor& executor, const Entries& entries) {
  for_each_scalar([&]<class T>(T) {
    const Csr<T> A = whole_block<T>(is_complex<T> ? entries.scaled({1, 0.5}) : entries);
    std::string last;
    for (const Format format :
         {Format::automatic, Format::coo, Format::sell, Format::csr, Format::dia, Format::bsr}) {
      const auto product = make_spmv_format(executor, A, {.format = format});
      if (std::exchange(last, product->name()) != product->name())
        expect_reference_answers(executor, *product, A);
    }
  });
}

Entries uneven_diffusion(int nx, int ny, int nz) {
  return diffusion({.nx = nx, .ny = ny, .nz = nz, .conductivity = [](GlobalIndex cell, int) {
                      return 2 + std::sin(cell);
                    }});
}

/// Each entry becomes a dense block, symmetric if the matrix is; a few of its entries are absent.
Entries in_blocks(const Entries& scalar, int height, int width) {
  Entries blocks{scalar.rows * height, scalar.columns * width, {}};
  for (const auto& [row, column, value] : scalar.list) {
    for (GlobalIndex i = row * height; i < (row + 1) * height; ++i) {
      for (GlobalIndex j = column * width; j < (column + 1) * width; ++j) {
        if ((i + j) % 97 != 0) blocks.add(i, j, value * (2 + std::sin(i * j)));
      }
    }
  }
  return blocks;
}

/// With an odd number of threads, whatever the machine has.
class CpuFormats : public OnEachExecutor {
  ThreadScope threads_{3};
};

std::vector<std::string> processor_levels() {
  std::vector<std::string> names = executor_names();
  std::erase_if(
      names, [](const std::string& name) { return !name.starts_with("cpu") || JobLauncher::find().present; });
  return names;
}

INSTANTIATE_TEST_SUITE_P(, CpuFormats, testing::ValuesIn(processor_levels()),
                         [](const auto& instance) { return instance.param; });
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(CpuFormats);

TEST_P(CpuFormats, HandleEdgesOfSize) {
  for (const int rows : {0, 1, 2, 15, 16, 17, 33, 255, 257}) {
    SCOPED_TRACE(rows);
    check_all(executor(), random_entries(rows, rows, 4, rows));
    check_all(executor(), Entries{rows, rows, {}});
    if (rows > 0) check_all(executor(), uneven_diffusion(rows, 1, 1));
  }
  check_all(executor(), random_entries(1, 300, 200, 1));
  check_all(executor(), random_entries(300, 1, 1, 1));
}

TEST_P(CpuFormats, MatchTheReferenceOnRandomMatrices) {
  std::mt19937 random(7);
  for (int trial = 0; trial < 8; ++trial) {
    SCOPED_TRACE(trial);
    const GlobalIndex rows = random() % 700 + 1, columns = trial % 2 ? rows : random() % 900 + 1;
    const int longest = 1 << random() % 6;
    check_all(executor(), random_entries(rows, columns, longest, random()));
  }
}

TEST_P(CpuFormats, RepeatedValuesAreStoredOnce) {
  const Entries A = diffusion({.nx = 37, .ny = 19, .nz = 13});
  EXPECT_EQ(check(executor(), A, {}), "sliced (implied columns, compressed)");
  EXPECT_EQ(check(executor(), A, {.compress = false}), "diagonal (half)");
  EXPECT_EQ(check(executor(), A, {.compress = false, .half = false}), "sliced (implied columns)");
  EXPECT_LT(make_spmv_format(executor(), whole_block<double>(A), {})->bytes(), 4 * A.list.size());
}

TEST_P(CpuFormats, ManyDiagonalsTakeSeveralPasses) {
  constexpr GlobalIndex rows = 5003;
  for (const int upper_diagonals : {4, 9, 13}) {
    Entries A{rows, rows};
    for (GlobalIndex i = 0; i < rows; ++i) {
      A.add(i, i, 30);
      for (GlobalIndex d = 1; d <= upper_diagonals && i + d * d < rows; ++d) {
        A.add(i, i + d * d, noise(i * 16 + d));
        A.add(i + d * d, i, noise(i * 16 + d));
      }
    }
    EXPECT_EQ(check(executor(), A, {}), "diagonal (half)");
  }
}

TEST_P(CpuFormats, OneUnequalPairPreventsHalfStorage) {
  const Entries symmetric = uneven_diffusion(37, 19, 13);
  EXPECT_EQ(check(executor(), symmetric, {}), "diagonal (half)");
  for (const GlobalIndex row : {5, 3000, 8000}) {
    Entries A = symmetric;
    A.add(row, row + 37 * 19, 1e-15);
    EXPECT_EQ(check(executor(), A, {.format = Format::dia}), "diagonal");
  }
  Entries blocks = in_blocks(uneven_diffusion(9, 8, 7), 3, 3);
  blocks.add(700, 701, 1e-13);
  EXPECT_EQ(check(executor(), blocks, {}), "blocked (3x3)");
}

TEST_P(CpuFormats, DenseBlocksAreFound) {
  for (const int size : {2, 3, 4, 6}) {
    const std::string shape = std::to_string(size) + "x" + std::to_string(size);
    EXPECT_EQ(check(executor(), in_blocks(uneven_diffusion(36 / size, 11, 5).shuffled(1), size, size), {}),
              "blocked (" + shape + ", half)");
  }
  for (const auto& [height, width] : {std::pair{2, 3}, {3, 2}, {3, 6}, {6, 3}}) {
    EXPECT_EQ(check(executor(), in_blocks(random_entries(301, 173, 5, 1), height, width), {}),
              "blocked (" + std::to_string(height) + "x" + std::to_string(width) + ")");
  }
}

TEST_P(CpuFormats, ColumnsTakeTheBitsThatTheyNeed) {
  EXPECT_EQ(check(executor(), random_entries(6000, 65536, 20, 1), {.format = Format::sell}),
            "sliced (16-bit columns)");
  EXPECT_EQ(check(executor(), random_entries(700, 90000, 20, 1), {.format = Format::sell}),
            "sliced (32-bit columns)");
}

TEST_P(CpuFormats, ThreadsShareAHugeRow) {
  for (const GlobalIndex row : {0, 17, 39}) {
    Entries A = random_entries(40, 60000, 3, 1);
    for (GlobalIndex column = 0; column < A.columns; ++column) A.add(row, column, std::sin(column));
    EXPECT_EQ(check(executor(), A, {}), "csr");
  }
}

TEST_P(CpuFormats, ScatteredMeshesAreRenumberedAndGraphsAreTiled) {
  Entries A = uneven_diffusion(270, 260, 1).shuffled(1);
  EXPECT_TRUE(check(executor(), A, {}).ends_with("renumbered"));
  for (GlobalIndex column = 0; column < 2000; ++column) A.add(12345, column * 31, 1);
  EXPECT_EQ(check(executor(), A, {}), "coo");
}

}  // namespace
}  // namespace linden::test
