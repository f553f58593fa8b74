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

inline std::string replaced(std::string_view text, char old, std::string_view with) {
  std::string result;
  for (const char& c : text) result += c == old ? with : std::string_view(&c, 1);
  return result;
}

/// Reads bytes as the content of a file called "a.dat".
class Reading : public testing::Test {
 protected:
  io::MatrixFile file(std::string_view bytes, const ReadOptions& options = {}) const {
    return io::read_matrix_file(cpu_context(), scratch.put("a.dat", bytes), options);
  }
  Numbers matrix(std::string_view bytes, const ReadOptions& options = {}) const {
    return dense(io::to_scalar<Number>(file(bytes, options).matrix, ""));
  }
  /// All of them, as one text.
  std::string warnings(std::string_view bytes, const ReadOptions& options = {}) const {
    std::string all;
    for (const std::string& warning : file(bytes, options).warnings) all += warning;
    return all;
  }
  bool warns(std::string_view bytes, std::string_view phrase) const {
    return warnings(bytes).find(phrase) != std::string::npos;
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
