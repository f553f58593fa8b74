// MKL's inspector-executor product as a contestant: mkl_peer SYSTEM general|symmetric ANSWER.
// The files are PETSc's: the matrix and then x, and y = A x.

#include <mkl.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <span>
#include <stdexcept>
#include <string>

namespace {

/// Aligned as MKL likes, and kept until the program ends.
template <class T>
std::span<T> allocate(std::size_t count) {
  return {static_cast<T*>(mkl_calloc(count, sizeof(T), 64)), count};
}

/// Between PETSc's byte order and that of the processors that MKL runs on.
template <class T>
std::span<char> swap_bytes(std::span<T> numbers) {
  const std::span bytes(reinterpret_cast<char*>(numbers.data()), numbers.size_bytes());
  for (auto at = bytes.begin(); at != bytes.end(); at += sizeof(T)) std::reverse(at, at + sizeof(T));
  return bytes;
}

template <class T>
std::span<T> read(std::ifstream& file, std::size_t count) {
  const std::span<T> numbers = allocate<T>(count);
  if (!file.read(reinterpret_cast<char*>(numbers.data()), numbers.size_bytes()))
    throw std::runtime_error("cannot read the system");
  swap_bytes(numbers);
  return numbers;
}

template <class T>
void write(std::ofstream& file, std::span<T> numbers) {
  file.write(swap_bytes(numbers).data(), numbers.size_bytes());
}

void require(sparse_status_t status) {
  if (status != SPARSE_STATUS_SUCCESS)
    throw std::runtime_error("MKL returned status " + std::to_string(status));
}

/// For a symmetric descriptor, only the upper triangle is kept.
sparse_matrix_t read_matrix(std::ifstream& file, bool symmetric) {
  const auto header = read<std::int32_t>(file, 4);
  const int rows = header[1], count = header[3];
  const auto lengths = read<MKL_INT>(file, rows), columns = read<MKL_INT>(file, count);
  const auto values = read<double>(file, count);
  const auto offsets = allocate<MKL_INT>(rows + 1);
  for (int row = 0, k = 0, kept = 0; row < rows; offsets[++row] = kept) {
    for (const int end = k + lengths[row]; k < end; ++k) {
      if (symmetric && columns[k] < row) continue;
      columns[kept] = columns[k];
      values[kept++] = values[k];
    }
  }
  sparse_matrix_t A = nullptr;
  require(mkl_sparse_d_create_csr(&A, SPARSE_INDEX_BASE_ZERO, rows, header[2], offsets.data(),
                                  offsets.data() + 1, columns.data(), values.data()));
  return A;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw std::runtime_error("usage: mkl_peer SYSTEM general|symmetric ANSWER");
  const bool symmetric = std::string(argv[2]) == "symmetric";
  std::ifstream system(argv[1], std::ios::binary);
  const sparse_matrix_t A = read_matrix(system, symmetric);
  const auto vector_header = read<std::int32_t>(system, 2);
  const auto x = read<double>(system, vector_header[1]), y = allocate<double>(x.size());

  const matrix_descr descriptor{symmetric ? SPARSE_MATRIX_TYPE_SYMMETRIC : SPARSE_MATRIX_TYPE_GENERAL,
                                SPARSE_FILL_MODE_UPPER, SPARSE_DIAG_NON_UNIT};
  constexpr int expected_products = 100000;
  require(mkl_sparse_set_mv_hint(A, SPARSE_OPERATION_NON_TRANSPOSE, descriptor, expected_products));
  require(mkl_sparse_set_memory_hint(A, SPARSE_MEMORY_AGGRESSIVE));
  require(mkl_sparse_optimize(A));

  // The best of at least 40 products and 0.2 s, as `linden bench spmv` takes it.
  double best = 1e300, spent = 0;
  for (int run = 0; run < 40 || spent < 0.2; ++run) {
    const auto start = std::chrono::steady_clock::now();
    require(mkl_sparse_d_mv(SPARSE_OPERATION_NON_TRANSPOSE, 1, A, descriptor, x.data(), 0, y.data()));
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    best = std::min(best, seconds);
    spent += seconds;
  }

  std::ofstream answer(argv[3], std::ios::binary);
  write(answer, vector_header);
  write(answer, y);
  MKLVersion version;
  mkl_get_version(&version);
  std::printf("{\"seconds\": %.6e, \"symmetric\": %s, \"version\": \"MKL %d.%d\"}\n", best,
              symmetric ? "true" : "false", version.MajorVersion, version.UpdateVersion);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
