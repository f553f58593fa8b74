// The public face of dense LU: it checks arguments, refines, and gives the verdict.

#include <algorithm>
#include <numeric>

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "dense/layout_lu.hpp"
#include "linden/dense.hpp"
#include "sparse/vector_math.hpp"

namespace linden {
namespace {

constexpr int most_refinements = 10;

template <class W>
double two_norm(const std::vector<W>& x) {
  return std::accumulate(x.begin(), x.end(), 0.0,
                         [](double norm, W entry) { return std::hypot(norm, std::abs(entry)); });
}

}  // namespace

template <class T>
struct DenseLu<T>::State {
  using W = Wide<T>;

  /// Of a whole x, whose entries are rounded to T.
  struct Measurement {
    std::vector<W> r;
    double residual, backward_error;
  };

  Measurement measure(const std::vector<W>& b, const std::vector<W>& x) const {
    const Offset n = layout.global(), owned = layout.owned();
    std::vector<W> r(n, 0);
    std::vector<double> sizes(n, 0), x_sizes(n);
    std::ranges::transform(x, x_sizes.begin(), [](W entry) { return std::abs(entry); });
    const int parts = parts_for(owned * n);
    for_each_part(parts, [&](int part) {
      for (Offset i = owned * part / parts; i < owned * (part + 1) / parts; ++i) {
        W sum = b[layout.first() + i];
        double size = std::abs(sum);
        for (Offset j = 0; j < n; ++j) {
          sum -= W(rows[i * n + j]) * x[j];
          size += std::abs(rows[i * n + j]) * x_sizes[j];
        }
        r[layout.first() + i] = sum;
        sizes[layout.first() + i] = size;
      }
    });
    dense::sum_over<W>(comm_of(layout), r);
    dense::sum_over<double>(comm_of(layout), sizes);
    const double norm = two_norm(r);
    return {std::move(r), norm == 0 ? 0 : norm / two_norm(b), norm == 0 ? 0 : norm / two_norm(sizes)};
  }

  Result refine(const std::vector<W>& b, std::vector<W>& x, double tolerance) const {
    const Communicator& comm = comm_of(layout);
    const double start = two_norm(b) > 0 ? 1 : 0;
    Measurement best{b, start, start};
    Result result{.history = {start}};
    x.assign(b.size(), 0);
    for (bool gains = true;
         gains && comm.any(best.residual > tolerance) && result.iterations < most_refinements;) {
      std::vector<T> correction(best.r.begin(), best.r.end());
      lu.solve(correction);
      std::vector<W> next(x.size());
      for (std::size_t i = 0; i < x.size(); ++i) next[i] = T(x[i]) + correction[i];
      Measurement after = measure(b, next);
      ++result.iterations;
      result.history.push_back(after.residual);
      gains = comm.all(after.residual < best.residual / 2);
      if (comm.all(after.residual < best.residual)) x = std::move(next), best = std::move(after);
    }
    result.residual = best.residual;
    result.backward_error = best.backward_error;
    if (comm.any(best.residual > tolerance)) {
      result.status = Status::stagnated;
      result.message = fmt::format(
          "the residual stopped falling at {:.1e}; the matrix is too near singular for the tolerance",
          best.residual);
    }
    return result;
  }

  Layout layout;
  HostVector<T> rows;
  dense::LayoutLu<T> lu{layout};
  double setup_seconds = 0;
};

template <class T>
DenseLu<T>::DenseLu(const Layout& layout, std::span<const T> rows) {
  const Timer timer;
  const Offset n = layout.global();
  HostVector<T> copy;
  comm_of(layout).together([&] {
    if (std::ssize(rows) != layout.owned() * n)
      fail("{} rows of {} entries make {}, but {} were given", layout.owned(), n, layout.owned() * n,
           rows.size());
    if (const Offset bad = std::ranges::find_if_not(rows, is_finite<T>) - rows.begin();
        bad < std::ssize(rows))
      fail("the entry in row {} and column {} is not finite", layout.first() + bad / n + 1, bad % n + 1);
    copy.assign(rows.begin(), rows.end());
  });
  state_ = std::make_unique<State>(layout, std::move(copy));
  state_->lu.factor([&](LocalIndex i, T* row) { std::copy_n(&rows[i * n], n, row); });
  state_->setup_seconds = timer.seconds();
}

template <class T>
DenseLu<T>::DenseLu(DenseLu&&) noexcept = default;
template <class T>
DenseLu<T>& DenseLu<T>::operator=(DenseLu&&) noexcept = default;
template <class T>
DenseLu<T>::~DenseLu() = default;

template <class T>
std::optional<GlobalIndex> DenseLu<T>::zero_pivot() const {
  return state_->lu.zero_pivot();
}

template <class T>
Result DenseLu<T>::solve(const Vector<T>& b, Vector<T>& x, double tolerance) const {
  const Timer timer;
  require_layout("b", b.layout(), state_->layout);
  require_layout("x", x.layout(), state_->layout);
  if (b.columns() != x.columns()) fail("b has {} columns, x has {}", b.columns(), x.columns());
  if (!(tolerance >= 0)) fail("the tolerance must be zero or more, not {}", tolerance);
  std::vector<std::vector<Wide<T>>> columns;
  for (int j = 0; j < b.columns(); ++j) {
    if (!std::ranges::all_of(columns.emplace_back(dense::gather_whole(b, j)), is_finite<Wide<T>>))
      fail("b holds a number that is not finite, in column {}", j + 1);
  }

  Result worst;
  if (const auto column = zero_pivot()) {
    worst = {.status = Status::singular,
             .residual = 1,
             .backward_error = 1,
             .message = fmt::format("column {} has no pivot", *column + 1)};
  }
  for (int j = 0; j < b.columns() && !zero_pivot(); ++j) {
    std::vector<Wide<T>> whole;
    Result one = state_->refine(columns[j], whole, tolerance);
    dense::scatter_whole<T>(whole, x, j);
    if (j == 0 || one.residual > worst.residual) worst = std::move(one);
  }
  worst.method = "refinement + dense_lu";
  worst.reason = state_->lu.summary();
  worst.setup_seconds = std::exchange(state_->setup_seconds, 0);
  worst.solve_seconds = timer.seconds();
  return worst;
}

#define INSTANTIATE(T) template class DenseLu<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
