#pragma once

#include "io/files.hpp"
#include "linden/io.hpp"
#include "support/executors.hpp"
#include "support/scratch.hpp"
#include "support/systems.hpp"

namespace linden::test {

/// All of a small matrix, row after row, on every rank.
template <class T>
Numbers dense(const Matrix<T>& A) {
  const GlobalRows<T> rows = global_rows(A);
  Numbers all(A.rows() * A.columns());
  for (LocalIndex row = 0; row < A.layout().owned(); ++row) {
    for (Offset k = rows.offsets[row]; k < rows.offsets[row + 1]; ++k)
      all[(A.layout().first() + row) * A.columns() + rows.columns[k]] = rows.values[k];
  }
  world().all_reduce(std::span(reinterpret_cast<double*>(all.data()), 2 * all.size()), Combine::sum);
  return all;
}

/// Reads bytes as the content of a file called "a.dat".
class Reading : public testing::Test {
 protected:
  io::MatrixFile file(std::string_view bytes) const {
    return io::read_matrix_file(cpu_context(), scratch.put("a.dat", bytes));
  }
  Numbers matrix(std::string_view bytes) const {
    return dense(io::to_scalar<Number>(file(bytes).matrix, ""));
  }
  Numbers vector(GlobalIndex rows, std::string_view bytes) const {
    return gather(read_vector<Number>(Layout::even(cpu_context(), rows), scratch.put("a.dat", bytes)));
  }
  template <class E = InputError>
  testing::AssertionResult refused(std::string_view bytes,
                                   std::initializer_list<std::string_view> words) const {
    return refuses<E>([&] { file(bytes); }, words);
  }

  Scratch scratch;
};

}  // namespace linden::test
