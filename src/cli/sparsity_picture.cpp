#include "cli/sparsity_picture.hpp"

#include <array>
#include <complex>

#include "report/exhibits.hpp"

namespace linden::cli {
namespace {

/// A character is two squares, one above the other.
std::vector<std::string> draw(const report::Density& density) {
  const auto& [height, width, counts] = density;
  constexpr std::array blocks{" ", "▀", "▄", "█"};
  std::string edge;
  for (GlobalIndex j = 0; j < width; ++j) edge += "─";
  std::vector<std::string> lines{"┌" + edge + "┐"};
  for (GlobalIndex i = 0; i < height; i += 2) {
    std::string& line = lines.emplace_back("│");
    for (GlobalIndex j = 0; j < width; ++j)
      line +=
          blocks.at((counts[i * width + j] > 0) + 2 * (i + 1 < height && counts[(i + 1) * width + j] > 0));
    line += "│";
  }
  lines.push_back("└" + edge + "┘");
  return lines;
}

}  // namespace

template <class T>
std::vector<std::string> sparsity_picture(const Matrix<T>& A) {
  return draw(report::density_of(A, 32));
}

template std::vector<std::string> sparsity_picture(const Matrix<double>&);
template std::vector<std::string> sparsity_picture(const Matrix<std::complex<double>>&);

}  // namespace linden::cli
