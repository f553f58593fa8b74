#pragma once

#include <linden.h>

#include <algorithm>
#include <complex>
#include <memory>
#include <string_view>
#include <vector>

#include "core/scalar.hpp"
#include "support/executors.hpp"

namespace linden::test {

template <class Handle>
using Owned = std::unique_ptr<Handle, void (*)(Handle*)>;

template <class T>
constexpr int scalar_flag = is_complex<T>              ? LINDEN_COMPLEX
                            : std::is_same_v<T, float> ? LINDEN_FLOAT
                                                       : 0;

inline Owned<linden_context> context_with(const char* options) {
  linden_context* context = nullptr;
  EXPECT_EQ(linden_context_create(options, &context), LINDEN_OK) << linden_last_error();
  return {context, linden_context_destroy};
}

inline testing::AssertionResult refused(linden_status status, std::string_view words) {
  if (status == LINDEN_BAD_INPUT &&
      std::string_view(linden_last_error()).find(words) != std::string_view::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "status " << status << ": " << linden_last_error();
}

/// Each rank's `rows` rows of the matrix with 4 on the diagonal and -1 beside it, and b = A·1.
template <class T = double, class Index = std::int32_t>
struct Chain {
  explicit Chain(int base = 0, int count = 40) : rows(count), offsets{static_cast<Index>(base)} {
    for (int i = world().rank() * rows, end = i + rows; i < end; ++i) {
      b.emplace_back(0);
      for (int j = std::max(i - 1, 0); j <= std::min(i + 1, rows * world().size() - 1); ++j) {
        row_indices.push_back(i + base);
        columns.push_back(j + base);
        values.push_back(T(i == j ? 4 : -1));
        b.back() += values.back();
      }
      offsets.push_back(static_cast<Index>(columns.size()) + base);
    }
    flags = base * LINDEN_ONE_BASED | (sizeof(Index) == 8 ? LINDEN_INDEX_64 : 0) | scalar_flag<T>;
  }

  linden_status import(const linden_context* context, bool compressed = true) {
    linden_matrix* made = nullptr;
    const linden_status status = (compressed ? linden_matrix_from_csr : linden_matrix_from_triplets)(
        context, rows, std::ssize(values), compressed ? offsets.data() : row_indices.data(), columns.data(),
        values.data(), flags, &made);
    matrix.reset(made);
    return status;
  }

  linden_status set_up(const char* options = nullptr) {
    linden_solver* made = nullptr;
    const linden_status status = linden_solver_create(matrix.get(), options, &made);
    solver.reset(made);
    return status;
  }

  testing::AssertionResult gives(double wanted) {
    std::vector<T> x(rows);
    if (linden_solve(solver.get(), rows, b.data(), x.data(), flags, &result))
      return testing::AssertionFailure() << linden_last_error();
    for (const T value : x) {
      if (!(std::abs(value - T(wanted)) < 1e-4)) return testing::AssertionFailure() << "x holds " << value;
    }
    return testing::AssertionSuccess();
  }

  int rows, flags;
  std::vector<Index> offsets, row_indices, columns;
  std::vector<T> values, b;
  Owned<linden_matrix> matrix{nullptr, linden_matrix_destroy};
  Owned<linden_solver> solver{nullptr, linden_solver_destroy};
  linden_result result{};
};

}  // namespace linden::test
