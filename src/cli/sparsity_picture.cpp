#include "cli/sparsity_picture.hpp"

#include <array>

#include "sparse/matrix_data.hpp"

namespace linden::cli {
namespace {

/// A character is two squares, one above the other.
std::vector<std::string> draw(const std::vector<std::int64_t>& marks, GlobalIndex height, GlobalIndex width) {
  constexpr std::array blocks{" ", "▀", "▄", "█"};
  std::string edge;
  for (GlobalIndex j = 0; j < width; ++j) edge += "─";
  std::vector<std::string> lines{"┌" + edge + "┐"};
  for (GlobalIndex i = 0; i < height; i += 2) {
    std::string& line = lines.emplace_back("│");
    for (GlobalIndex j = 0; j < width; ++j)
      line += blocks.at(marks[i * width + j] + (i + 1 < height ? 2 * marks[(i + 1) * width + j] : 0));
    line += "│";
  }
  lines.push_back("└" + edge + "┘");
  return lines;
}

}  // namespace

template <class T>
std::vector<std::string> sparsity_picture(const Matrix<T>& A) {
  constexpr GlobalIndex most_squares = 32;
  const GlobalIndex longer = std::max({A.rows(), A.columns(), most_squares});
  const auto squares = [&](GlobalIndex size) { return (size * most_squares + longer - 1) / longer; };
  const GlobalIndex height = squares(A.rows()), width = squares(A.columns());
  const double per_column = static_cast<double>(width) / static_cast<double>(A.columns());
  std::vector<std::int64_t> marks(height * width);
  const Csr<T>&owned = A.data().owned, &ghost = A.data().ghost;
  const GlobalIndex first_column = A.column_layout().first();
  for (LocalIndex row = 0; row < owned.rows(); ++row) {
    std::int64_t* line = &marks[(2 * (A.layout().first() + row) + 1) * height / (2 * A.rows()) * width];
    const auto mark = [&](GlobalIndex column, T value) {
      if (value != T(0)) line[static_cast<GlobalIndex>((static_cast<double>(column) + 0.5) * per_column)] = 1;
    };
    for (Offset k = owned.begin(row); k < owned.end(row); ++k)
      mark(first_column + owned.index(k), owned.value(k));
    for (Offset k = ghost.begin(row); k < ghost.end(row); ++k)
      mark(A.data().halo->ghosts()[ghost.index(k)], ghost.value(k));
  }
  A.layout().comm().all_reduce(std::span(marks), Combine::max);
  return draw(marks, height, width);
}

template std::vector<std::string> sparsity_picture(const Matrix<double>&);
template std::vector<std::string> sparsity_picture(const Matrix<std::complex<double>>&);

}  // namespace linden::cli
