// Pictures of counts: a matrix's entries, and a wafer's load.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "comm/where.hpp"
#include "core/scalar.hpp"
#include "report/draw/text.hpp"
#include "report/exhibits.hpp"
#include "sparse/entrywise.hpp"

namespace linden::report {
namespace {

/// Squares that count nothing stay empty.
Picture picture_of(const Density& density, bool logarithmic, std::string quantity) {
  Picture picture{.width = static_cast<int>(density.width),
                  .height = static_cast<int>(density.height),
                  .palette = Picture::Palette::ink,
                  .least = HUGE_VAL,
                  .most = 0,
                  .logarithmic = logarithmic,
                  .quantity = std::move(quantity)};
  for (const double count : density.counts) {
    if (count > 0) {
      picture.least = std::min(picture.least, count);
      picture.most = std::max(picture.most, count);
    }
  }
  const auto above_least = [&](double count) {
    return logarithmic ? std::log(count / picture.least) : count - picture.least;
  };
  const double range = above_least(picture.most);
  for (const double count : density.counts)
    picture.values.push_back(count == 0 ? NAN : range > 0 ? above_least(count) / range : 0.75);
  return picture;
}

}  // namespace

template <class T>
Density density_of(const Matrix<T>& A, GlobalIndex most_squares) {
  const GlobalIndex longer = std::max({A.rows(), A.columns(), most_squares});
  const auto squares = [&](GlobalIndex size) { return (size * most_squares + longer - 1) / longer; };
  Density density{squares(A.rows()), squares(A.columns())};
  density.counts.resize(density.height * density.width);
  if (density.counts.empty()) return density;
  const double per_row = static_cast<double>(density.height) / static_cast<double>(A.rows()),
               per_column = static_cast<double>(density.width) / static_cast<double>(A.columns());
  const auto square = [](GlobalIndex index, double per_index) {
    return static_cast<GlobalIndex>((static_cast<double>(index) + 0.5) * per_index);
  };
  const GlobalIndex first_column = A.column_layout().first();
  for (LocalIndex row = 0; row < A.layout().owned(); ++row) {
    std::int64_t* line = &density.counts[square(A.layout().first() + row, per_row) * density.width];
    visit_row(data_of(A), first_column, row,
              [&](GlobalIndex column, T value) { line[square(column, per_column)] += value != T(0); });
  }
  comm_of(A.layout()).all_reduce(std::span(density.counts), Combine::sum);
  return density;
}

template <class T>
Picture sparsity_of(const Matrix<T>& A) {
  const Density density = density_of(A, 135);
  Picture picture = picture_of(density, true, "nonzeros in a square");
  const double side = std::max(static_cast<double>(A.rows()) / static_cast<double>(density.height),
                               static_cast<double>(A.columns()) / static_cast<double>(density.width));
  picture.note = side > 1 ? fmt::format("A square stands for about {0} × {0} entries.",
                                        number_text(side < 10 ? side : std::round(side), 2))
                          : "A square is one entry.";
  return picture;
}

Picture load_of(int width, int height, const std::function<int(int pe)>& entries) {
  constexpr int most_squares = 270;
  const int side = (std::max(width, height) + most_squares - 1) / most_squares;
  Density density{(height + side - 1) / side, (width + side - 1) / side};
  density.counts.resize(density.height * density.width);
  double total = 0;
  for (int pe = 0; pe < width * height; ++pe) {
    std::int64_t& fullest = density.counts[pe / width / side * density.width + pe % width / side];
    fullest = std::max<std::int64_t>(fullest, entries(pe));
    total += entries(pe);
  }
  Picture picture = picture_of(density, false, "matrix entries on a PE");
  picture.note = fmt::format("{} × {} PEs; the fullest holds {}× the mean. {}", width, height,
                             number_text(picture.most * width * height / total, 3),
                             side > 1 ? fmt::format("A square shows the fullest of {0} × {0}.", side) : "");
  return picture;
}

#define INSTANTIATE(T)                                        \
  template Density density_of(const Matrix<T>&, GlobalIndex); \
  template Picture sparsity_of(const Matrix<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::report
