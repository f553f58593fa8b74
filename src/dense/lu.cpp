#include "dense/lu.hpp"

#include <algorithm>

#include "core/parallel.hpp"
#include "core/trace.hpp"
#include "dense/right_looking_lu.hpp"

namespace linden::dense {

Offset usual_block(GlobalIndex order, const Scheduler& scheduler) {
  const Offset block = order < 1500 ? 64 : order < 5000 ? 128 : 256;
  return std::min(scheduler.has_gpu() && order >= 16000 ? 1024 : block, scheduler.largest_block());
}

template <class T>
Lu<T>::Lu(DenseMatrix<T>& A, const Options& options) : A_(A), pivots_(A.order()) {
  A.grid().all.together([&] {
    A.scheduler().require_room(A.block(), A.stride() * sizeof(T));
    factorization_ = std::make_unique<RightLookingLu<T>>(A, pivots_, options);
  });
}

template <class T>
Lu<T>::~Lu() = default;

template <class T>
void Lu<T>::factor(const std::function<void(double)>& progress) {
  const trace::Span span(trace::Kind::phase, "dense LU", "order", A_.order());
  const Communicator& comm = A_.grid().all;
  A_.scheduler().run([&] { factorization_->run(progress); });
  comm.together([&] { A_.scheduler().rethrow_failure(); });
  const GlobalIndex first = comm.min(factorization_->zero_pivot().value_or(A_.order()));
  zero_pivot_ = first < A_.order() ? std::optional(first) : std::nullopt;
}

// Until the end, the vector is the sum of all ranks' x, so a step sends only one block of it.
template <class T>
void Lu<T>::solve(std::span<T> x) const {
  const trace::Span span(trace::Kind::call, "substitute");
  const Communicator& comm = A_.grid().all;
  const BlockDistribution& rows = A_.rows();
  if (comm.rank() > 0) std::ranges::fill(x, T(0));
  std::vector<T> terms(rows.local_size());
  for (Offset k = 0; k < rows.blocks(); ++k) {
    for (GlobalIndex i = rows.start(k); i < rows.start(k + 1); ++i) std::swap(x[i], x[pivots_[i]]);
    substitute(k, /*forward=*/true, x, terms);
  }
  for (Offset k = rows.blocks() - 1; k >= 0; --k) substitute(k, /*forward=*/false, x, terms);
  sum_over(comm, x);
}

/// Solves for block k with a triangle of its diagonal block, and eliminates it from the rows beyond.
template <class T>
void Lu<T>::substitute(Offset k, bool forward, std::span<T> x, std::vector<T>& terms) const {
  const ProcessGrid& grid = A_.grid();
  const BlockDistribution& rows = A_.rows();
  const BlasKernels& blas = A_.scheduler().blas();
  const Offset width = rows.width(k);
  const std::span<T> part = x.subspan(rows.start(k), width);
  sum_over(grid.all, part);
  std::vector<T> y(part.begin(), part.end());
  std::ranges::fill(part, T(0));
  if (!A_.columns().is_mine(k)) return;

  const MatrixView<T> column = A_.column(k);
  if (rows.is_mine(k)) {
    const MatrixView<T> top = column.from_row(rows.local(rows.start(k)));
    for (Offset step = 0; step < width; ++step) {
      const Offset i = forward ? step : width - 1 - step, first_known = forward ? 0 : i + 1;
      T known = 0;
      blas.gemv(top.part(i, first_known, 1, step), y.data() + first_known, &known);
      y[i] = forward ? y[i] - known : (y[i] - known) / top.row(i)[i];
    }
    std::ranges::copy(y, part.begin());
  }
  grid.down_column.broadcast(y, rows.owner(k));

  const Offset first = forward ? rows.local(rows.start(k + 1)) : 0;
  const Offset count = (forward ? column.rows : rows.local(rows.start(k))) - first;
  const int parts = parts_for(count * width / 16);
  for_each_part(parts, [&](int piece) {
    const Offset begin = first + count * piece / parts, end = first + count * (piece + 1) / parts;
    blas.gemv(column.part(begin, 0, end - begin, width), y.data(), terms.data() + begin);
    for (Offset i = begin; i < end; ++i) x[rows.global(i)] -= terms[i];
  });
}

#define INSTANTIATE(T) template class Lu<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::dense
