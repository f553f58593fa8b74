// The public face of dense LU: it checks arguments and refines. A right-hand side that leaves any doubt goes
// to `make_solver`, which has the last word on units and on singular matrices.

#include <algorithm>
#include <numeric>

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "linden/dense.hpp"
#include "linden/linear_solver.hpp"
#include "solve/direct/layout_lu.hpp"
#include "solve/interface/doubt.hpp"
#include "sparse/matrix_data.hpp"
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
  using W = Accumulator<T>;

  /// Of a whole x, whose entries are rounded to T.
  struct Measurement {
    std::vector<W> r;
    double residual, backward_error;
    double componentwise;  ///< The largest ratio of |r| to |A| |x| + |b|, which no choice of units changes.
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
    double componentwise = 0;
    for (Offset i = 0; i < n; ++i) {
      if (r[i] != W(0)) componentwise = std::max(componentwise, std::abs(r[i]) / sizes[i]);
    }
    return {std::move(r), norm == 0 ? 0 : norm / two_norm(b), norm == 0 ? 0 : norm / two_norm(sizes),
            componentwise};
  }

  /// The error that a residual stands for. It is solved for at unit length, which single precision can hold.
  std::vector<W> error_of(const std::vector<W>& r) const {
    const double length = two_norm(r), unit = std::isnormal(length) ? unit_scale(length) : 1;
    std::vector<T> narrow(r.size());
    std::ranges::transform(r, narrow.begin(), [&](W entry) { return T(unit * entry); });
    lu.solve(narrow);
    std::vector<W> error(r.size());
    std::ranges::transform(narrow, error.begin(), [&](T entry) { return W(entry) / unit; });
    return error;
  }

  /// Nothing unless x meets the tolerance in every row, and seems accurate.
  std::optional<Result> refine(const std::vector<W>& b, std::vector<W>& x, double tolerance) const {
    const Communicator& comm = comm_of(layout);
    const double start = two_norm(b) > 0 ? 1 : 0;
    Measurement best{b, start, start, start};
    Result result{.history = {start}};
    x.assign(b.size(), 0);
    std::vector<W> error = error_of(b);
    while (comm.any(!(std::max(best.residual, best.componentwise) <= tolerance))) {
      for (std::size_t i = 0; i < x.size(); ++i) x[i] = T(x[i] + error[i]);
      Measurement after = measure(b, x);
      const bool gains = after.residual < best.residual / 2 || after.componentwise < best.componentwise / 2;
      if (comm.any(!gains) || ++result.iterations > most_refinements) return std::nullopt;
      result.history.push_back(after.residual);
      best = std::move(after);
      error = error_of(best.r);
    }
    result.residual = best.residual;
    result.backward_error = best.backward_error;
    result.error_estimate = start == 0 ? 0 : std::max(two_norm(error) / two_norm(x), epsilon<T> / 8);
    if (comm.any(!(result.error_estimate <= doubtful_error(tolerance)) && result.iterations > 0))
      return std::nullopt;
    result.method = "refinement + dense_lu";
    result.reason = lu.summary();
    return result;
  }

  /// x is overwritten.
  Result solve_in_general(const Vector<T>& b, Vector<T>& x, double tolerance) {
    if (!general) {
      const Offset n = layout.global();
      GlobalRows<T> entries;
      for (Offset k = 0; k < std::ssize(rows); ++k) {
        if (rows[k] != T(0)) {
          entries.columns.push_back(k % n);
          entries.values.push_back(rows[k]);
        }
        if (k % n == n - 1) entries.offsets.push_back(std::ssize(entries.values));
      }
      general.emplace(LinearSystem<T>(make_matrix(layout, layout, std::move(entries))));
    }
    const Vector<T> given = b.clone();  // x may be b itself.
    fill(T(0), x);
    return general->solve(given, x, {.tolerance = std::min(tolerance, 1.0)});
  }

  Layout layout;
  HostVector<T> rows;
  dense::LayoutLu<T> lu{layout};
  std::optional<LinearSolver<T>> general;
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
  std::vector<std::vector<Accumulator<T>>> columns;
  for (int j = 0; j < b.columns(); ++j) {
    if (!std::ranges::all_of(columns.emplace_back(dense::gather_whole(b, j)), is_finite<Accumulator<T>>))
      fail("b holds a number that is not finite, in column {}", j + 1);
  }

  Result worst;
  double error = 0;
  std::vector<std::string> warnings;
  for (int j = 0; j < b.columns(); ++j) {
    std::vector<Accumulator<T>> whole;
    std::optional<Result> one = zero_pivot() ? std::nullopt : state_->refine(columns[j], whole, tolerance);
    if (one) {
      dense::scatter_whole<T>(whole, x, j);
    } else {
      Vector<T> column = x.column(j);
      one = state_->solve_in_general(b.column(j), column, tolerance);
    }
    if (!(one->error_estimate <= error) && !std::isnan(error)) error = one->error_estimate;
    if (warnings.empty()) warnings = one->warnings;
    const auto badness = [](const Result& result) { return std::pair(!result.converged(), result.residual); };
    if (j == 0 || badness(*one) > badness(worst)) worst = std::move(*one);
  }
  worst.error_estimate = error;
  worst.warnings = std::move(warnings);
  worst.setup_seconds = std::exchange(state_->setup_seconds, 0);
  worst.solve_seconds = timer.seconds();
  return worst;
}

#define INSTANTIATE(T) template class DenseLu<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
