#include "dense/panel.hpp"

#include <algorithm>
#include <cmath>

#include "core/trace.hpp"
#include "dense/row_exchange.hpp"

namespace linden::dense {
namespace {

template <class T>
double magnitude(T value) {
  return std::abs(std::real(value)) + std::abs(std::imag(value));
}

}  // namespace

template <class T>
PanelFactorizer<T>::PanelFactorizer(DenseMatrix<T>& A)
    : A_(A),
      leaf_stride_(DenseMatrix<T>::stride_for(A.rows().local_size())),
      leaf_(leaf_stride_ * leaf_width, T(0)) {}

template <class T>
void PanelFactorizer<T>::factor(Offset k, const MatrixView<T>& top, std::span<GlobalIndex> pivots) {
  const trace::Span span(trace::Kind::call, "factor a panel", "panel", k);
  column_ = A_.column(k);
  top_ = top;
  start_ = A_.columns().start(k);
  pivots_ = pivots;
  factor_columns(0, column_.columns);
}

template <class T>
void PanelFactorizer<T>::factor_columns(Offset first, Offset count) {
  if (count <= leaf_width) return factor_leaf(first, count);
  const Offset left = (count / 2 + leaf_width - 1) / leaf_width * leaf_width, right = count - left;
  const Offset middle = first + left;
  factor_columns(first, left);
  const MatrixView<T> u = top_.part(first, middle, left, right);
  A_.scheduler().blas().trsm(top_.part(first, first, left, left), u);
  const MatrixView<T> below = column_.from_row(A_.rows().local(start_ + middle));
  A_.scheduler().gemm_now(
      AnyGemmArgs::of(below.part(0, first, below.rows, left), u, below.part(0, middle, below.rows, right)));
  factor_columns(middle, right);
}

// Crout's order on a transposed copy: each step then reads long runs, and writes only two of them.
template <class T>
void PanelFactorizer<T>::factor_leaf(Offset first, Offset count) {
  constexpr Offset rows_ahead = 24;
  const BlockDistribution& rows = A_.rows();
  T* const leaf = leaf_.data();
  const Offset stride = leaf_stride_;
  for (Offset i = rows.local(start_ + first); i < column_.rows; ++i) {
    const T* row = column_.row(i) + first;
    __builtin_prefetch(row + rows_ahead * column_.stride);
    for (Offset j = 0; j < count; ++j) leaf[j * stride + i] = row[j];
  }

  std::array<LeafRow, leaf_width> done;  // The leaf's rows of the top.
  for (Offset j = 0; j <= count; ++j) {
    const Offset from = rows.local(start_ + first + j);
    LeafRow u{};
    for (Offset p = 0; p < j && j < count; ++p) u[p] = done[p][j];
    const bool divides = j > 0 && done[j - 1][j - 1] != T(0);
    Offset largest = 0;
    A_.scheduler().blas().template eliminate<T>({.columns = leaf + from,
                                                 .stride = stride,
                                                 .rows = column_.rows - from,
                                                 .column = j,
                                                 .u = u.data(),
                                                 .earlier_pivot = divides ? &done[j - 1][j - 1] : nullptr,
                                                 .pivot_row = j < count ? &largest : nullptr});
    if (j == count) break;
    done[j] = pivot(first, count, j, from + largest);
    for (Offset p = 0; p < j; ++p) {
      for (Offset later = j + 1; later < count; ++later) done[j][later] -= done[j][p] * done[p][later];
    }
    if (done[j][j] == T(0) && !zero_pivot_) zero_pivot_ = start_ + first + j;
  }

  exchange_rows(first, count);
  for (Offset j = 0; j < count; ++j) std::copy_n(done[j].data(), count, top_.row(first + j) + first);
  for (Offset i = rows.local(start_ + first + count); i < column_.rows; ++i) {
    T* row = column_.row(i) + first;
    __builtin_prefetch(row + rows_ahead * column_.stride);
    for (Offset j = 0; j < count; ++j) row[j] = leaf[j * stride + i];
  }
}

template <class T>
auto PanelFactorizer<T>::pivot(Offset first, Offset count, Offset j, Offset largest) -> LeafRow {
  const BlockDistribution& rows = A_.rows();
  const ProcessGrid& grid = A_.grid();
  const GlobalIndex diagonal = start_ + first + j;
  const int diagonal_owner = rows.owner_of_index(diagonal);
  const auto read = [&](Offset row, LeafRow& to) {
    for (Offset c = 0; c < count; ++c) to[c] = leaf_[c * leaf_stride_ + row];
  };
  PivotCandidate mine;
  if (largest < column_.rows) {
    mine.row = rows.global(largest);
    read(largest, mine.entries);
  }
  if (grid.row == diagonal_owner) read(rows.local(diagonal), mine.diagonal_row);

  // Of equals the upper row wins, so that the pivots do not depend on the grid.
  const std::vector<PivotCandidate> candidates = grid.down_column.all_gather(mine);
  const PivotCandidate* best = &candidates[diagonal_owner];
  for (const PivotCandidate& candidate : candidates) {
    const double size = magnitude(candidate.entries[j]), to_beat = magnitude(best->entries[j]);
    if (candidate.row >= 0 && (size > to_beat || (size == to_beat && candidate.row < best->row)))
      best = &candidate;
  }
  pivots_[first + j] = best->row;
  if (best->row == mine.row) {
    for (Offset c = 0; c < count; ++c)
      leaf_[c * leaf_stride_ + largest] = candidates[diagonal_owner].diagonal_row[c];
  }
  return best->entries;
}

template <class T>
void PanelFactorizer<T>::exchange_rows(Offset first, Offset count) {
  const std::span<const GlobalIndex> pivots = pivots_.subspan(first, count);
  if (A_.grid().shape.rows == 1) return swap_rows(column_, start_ + first, pivots);
  const RowExchange::Target<T> panel{column_, top_.row(first)};
  RowExchange(A_.grid(), A_.rows(), start_ + first, pivots).apply<T>({&panel, 1}, buffer_);
}

#define INSTANTIATE(T) template class PanelFactorizer<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::dense
