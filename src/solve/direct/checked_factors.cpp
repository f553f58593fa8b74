#include "solve/direct/checked_factors.hpp"

#include <numeric>
#include <utility>

#include "core/fail.hpp"
#include "core/hash.hpp"
#include "solve/direct/augmented.hpp"
#include "solve/direct/inconsistency.hpp"
#include "solve/direct/residual.hpp"
#include "solve/direct/structural_rank.hpp"
#include "solve/interface/doubt.hpp"
#include "sparse/entrywise.hpp"

namespace linden::direct {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

template <class W>
HostVector<W> copy_of(std::span<const W> values) {
  HostVector<W> copy(values.size());
  parallel_for(std::ssize(values), [&](Offset i) { copy[i] = values[i]; });
  return copy;
}

/// A lower bound on ‖M‖₁ from a few products (Hager 1984; Higham 1988). `apply(x, adjoint)` overwrites x.
template <class W, class Apply>
double estimate_one_norm(LocalIndex n, const Apply& apply) {
  constexpr int most_steps = 5;
  HostVector<W> x = filled(n, W(1.0 / n));
  const auto norm_of_product = [&] {
    apply(x, false);
    double sum = 0;
    for (const W value : x) sum += std::abs(value);
    return std::isfinite(sum) ? sum : infinity;
  };
  double estimate = norm_of_product();
  for (int step = 0; step < most_steps && estimate < infinity; ++step) {
    for (W& value : x) value = value == W(0) ? W(1) : value / std::abs(value);
    apply(x, true);
    const auto steepest = std::ranges::max_element(x, {}, [](W value) { return std::abs(value); });
    std::ranges::fill(x, W(0));
    *steepest = 1;
    const double next = norm_of_product();
    if (step > 0 && next <= estimate) break;
    estimate = std::max(estimate, next);
  }
  // Alternating signs catch the matrices that mislead the ascent.
  for (LocalIndex i = 0; i < n; ++i) x[i] = (i % 2 == 0 ? 1 : -1) * (1 + i / std::max(n - 1.0, 1.0));
  return std::max(estimate, norm_of_product() / (1.5 * n));
}

}  // namespace

Result worst_of(const std::vector<Result>& verdicts) {
  Result worst = *std::ranges::max_element(
      verdicts, {}, [](const Result& one) { return std::pair(!one.converged(), one.residual); });
  for (const Result& one : verdicts) {
    worst.residual = std::max(worst.residual, one.residual);
    worst.backward_error = std::max(worst.backward_error, one.backward_error);
    if (one.error_estimate > worst.error_estimate) worst.error_estimate = one.error_estimate;
  }
  return worst;
}

template <class W>
void CheckedFactors<W>::analyse(const Csr<W>& A) {
  A_ = A;
  found_ = {};
  factors_.analyse(A_);
}

template <class W>
void CheckedFactors<W>::factor() {
  if (!factors_.is_analysed()) factors_.analyse(A_);  // An earlier attempt failed.
  factors_.factor();
  if (std::isnan(factors_.statistics().smallest))
    fail<Breakdown>("the factorization overflowed; the matrix's entries may be out of range");
}

template <class W>
const Csr<W>& CheckedFactors<W>::matrix(Transpose transpose) {
  if (transpose == Transpose::no) return A_;
  const bool adjoint = transpose == Transpose::adjoint;
  std::optional<Csr<W>>& kept = found_.transposes[adjoint ? 1 : 0];
  if (!kept) kept = adjoint ? conjugate_transpose(A_) : linden::transpose(A_);
  return *kept;
}

/// Iterative refinement from zero. The columns that still gain share each substitution. The componentwise
/// error is watched too, since the residual's norm overlooks rows with small entries.
template <class W>
std::vector<Result> CheckedFactors<W>::refine(std::span<const W> b, std::span<W> x, Transpose transpose) {
  constexpr int most_steps = 10;
  // A stable substitution leaves some tens of roundings in its worst row.
  const double rounding = single_ ? 4 * epsilon<float> : 64 * epsilon<double>;
  const Csr<W>& M = matrix(transpose);
  const Offset n = M.rows(), columns = std::ssize(b) / n;
  std::vector<Result> verdicts(columns);
  std::vector<double> b_norms(columns), componentwise(columns, 1);
  for (Offset j = 0; j < columns; ++j) {
    b_norms[j] = two_norm(column_of(b, n, j));
    const double start = b_norms[j] > 0 ? 1 : 0;
    verdicts[j] = {.residual = start, .backward_error = start, .history = {start}};
  }
  parallel_for(std::ssize(x), [&](Offset i) { x[i] = 0; });
  HostVector<W> block = copy_of(b), next(n);
  std::vector<Offset> active(columns);
  std::iota(active.begin(), active.end(), 0);
  for (int step = 0; step < most_steps && !active.empty(); ++step) {
    factors_.solve(std::span(block).first(active.size() * n), transpose);
    Offset kept = 0;
    for (Offset k = 0; k < std::ssize(active); ++k) {
      const Offset j = active[k];
      parallel_for(n, [&](Offset i) { next[i] = rounded(x[j * n + i] + block[k * n + i], single_); });
      const ResidualNorms norms = residual<W>(M, column_of(b, n, j), next, column_of(block, n, kept));
      const double relative = share(norms.norm, b_norms[j]);
      Result& verdict = verdicts[j];
      ++verdict.iterations;
      verdict.history.push_back(relative);
      if (!(relative < verdict.residual / 2 || norms.componentwise < componentwise[j] / 2)) continue;
      parallel_for(n, [&](Offset i) { x[j * n + i] = next[i]; });
      verdict.residual = relative;
      verdict.backward_error = share(norms.norm, norms.size);
      componentwise[j] = norms.componentwise;
      if (norms.componentwise > rounding) active[kept++] = j;
    }
    active.resize(kept);
  }
  return verdicts;
}

template <class W>
Result CheckedFactors<W>::solve(std::span<W> b, Transpose transpose, double tolerance) {
  const Offset n = A_.rows();
  const std::span<W> x = b;
  const HostVector<W> given = copy_of<W>(b);
  std::vector<Result> verdicts = refine(given, x, transpose);
  estimate_errors(given, x, transpose, verdicts);
  const auto missed = [&](const Result& verdict) { return !(verdict.residual <= tolerance); };

  // The factors of a singular matrix may miss a solution that exists, and give a huge x where none does.
  if (std::ranges::any_of(verdicts, missed) && is_singular()) {
    HostVector<W> fitted(given.size());
    const std::vector<Result> fits =
        solve_least_squares<W>(executor_, matrix(transpose), given, fitted, rank_threshold(), single_);
    HostVector<W> r(n);
    for (Offset j = 0; j < std::ssize(verdicts); ++j) {
      Result& verdict = verdicts[j];
      if (!missed(verdict) || verdict.residual < fits[j].residual / 2) continue;
      std::ranges::copy(column_of(fitted, n, j), column_of(x, n, j).begin());
      const ResidualNorms norms =
          residual<W>(matrix(transpose), column_of(given, n, j), column_of(x, n, j), r);
      verdict.iterations += fits[j].iterations;
      verdict.residual = fits[j].residual;
      verdict.backward_error = share(norms.norm, norms.size);
      verdict.error_estimate = std::numeric_limits<double>::quiet_NaN();
    }
  }
  Result worst = worst_of(verdicts);
  worst.method = fmt::format("refinement + {}", factors_.method());
  if (missed(worst)) {
    const Offset j = std::ranges::max_element(verdicts, {}, &Result::residual) - verdicts.begin();
    explain_miss(worst, is_singular() && has_no_solution(column_of(given, n, j), transpose));
  } else {
    worst.warnings = error_warnings(worst.error_estimate, tolerance);
  }
  return worst;
}

// The factors turn a residual into its error. That costs a substitution, so later right-hand sides scale the
// last one by their residuals, as long as it is negligible.
template <class W>
void CheckedFactors<W>::estimate_errors(std::span<const W> b, std::span<const W> x, Transpose transpose,
                                        std::vector<Result>& verdicts) {
  const double rounding = single_ ? epsilon<float> : epsilon<double>;
  const double negligible = std::max(1e-3 * doubtful_error(0), 10 * rounding);
  const Offset n = A_.rows();
  double& gain = found_.gains[transpose == Transpose::no ? 0 : 1];
  for (Offset j = 0; j < std::ssize(verdicts); ++j) {
    const double size = two_norm(column_of(x, n, j));
    if (size == 0) {
      if (verdicts[j].residual == 0) verdicts[j].error_estimate = 0;
      continue;
    }
    // A residual that rounds to zero is as large as its rounding.
    const double rhs = two_norm(column_of(b, n, j)),
                 left = std::max(verdicts[j].residual, rounding / 8) * rhs;
    if (gain == 0 || !(gain * left <= negligible * size)) {
      HostVector<W> error(n);
      residual<W>(matrix(transpose), column_of(b, n, j), column_of(x, n, j), error);
      if (verdicts[j].residual == 0)
        parallel_for(n, [&](Offset i) { error[i] = rounding * (noise(i) - 0.5) * b[j * n + i]; });
      factors_.solve(error, transpose);
      gain = two_norm(error) / left;
    }
    verdicts[j].error_estimate = std::max(gain * left / size, rounding / 8);
  }
}

template <class W>
bool CheckedFactors<W>::has_no_solution(std::span<const W> b, Transpose transpose) {
  const Csr<W>& M = matrix(transpose);
  const HostVector<double>& scales =
      transpose == Transpose::no ? factors_.scales().row_scale : factors_.scales().column_scale;
  HostVector<W> scaled_b(b.size());
  for (LocalIndex i = 0; i < M.rows(); ++i) scaled_b[i] = scales[i] * b[i];
  return is_inconsistent<W>(
      executor_, map_entries(M, [&](LocalIndex i, LocalIndex, W a) { return scales[i] * a; }), scaled_b);
}

template <class W>
void CheckedFactors<W>::explain_miss(Result& verdict, bool proven) {
  verdict.status = proven ? Status::singular : Status::stagnated;
  std::string cause = "the matrix is too ill-conditioned for the tolerance";
  if (is_singular()) cause = "the matrix is singular to working precision";
  if (const std::optional<LocalIndex> row = unmatched_row()) cause = describe_unmatched(A_, *row);
  verdict.message = fmt::format("the residual stopped falling at {:.1e}; {}", verdict.residual, cause);
}

/// An estimate of ‖A⁻¹‖₁, or of that of the matrix as it was scaled for the factorization.
template <class W>
double CheckedFactors<W>::inverse_norm(bool scaled) const {
  if (factors_.statistics().smallest == 0) return infinity;
  const Matching& scales = factors_.scales();
  const auto unscale = [&](HostVector<W>& x, const HostVector<double>& scale) {
    if (scaled) parallel_for(A_.rows(), [&](LocalIndex i) { x[i] /= scale[i]; });
  };
  return estimate_one_norm<W>(A_.rows(), [&](HostVector<W>& x, bool adjoint) {
    unscale(x, adjoint ? scales.column_scale : scales.row_scale);
    factors_.solve(x, adjoint ? Transpose::adjoint : Transpose::no);
    unscale(x, adjoint ? scales.row_scale : scales.column_scale);
  });
}

template <class W>
double CheckedFactors<W>::scaled_inverse_norm() {
  if (!found_.scaled_inverse_norm) found_.scaled_inverse_norm = inverse_norm(/*scaled=*/true);
  return *found_.scaled_inverse_norm;
}

template <class W>
double CheckedFactors<W>::condition_estimate() const {
  const double of_inverse = inverse_norm(/*scaled=*/false);
  if (of_inverse == infinity) return infinity;
  std::vector<double> sums(A_.columns());
  for (Offset k = 0; k < A_.nonzeros(); ++k) sums[A_.index(k)] += std::abs(A_.value(k));
  return std::ranges::max(sums) * of_inverse;
}

template <class W>
Inertia CheckedFactors<W>::inertia() {
  constexpr double largest_certain_inverse = 1e12;
  std::optional<Inertia> counts = factors_.inertia();
  if (!counts) fail("only a Hermitian matrix has an inertia, and this one differs from its adjoint");
  counts->certain = counts->zero == 0 && scaled_inverse_norm() < largest_certain_inverse;
  return *counts;
}

/// A few solves clear most matrices, and spare them a second factorization.
template <class W>
bool CheckedFactors<W>::may_be_singular() {
  constexpr double margin = 10;
  return margin * scaled_inverse_norm() * rank_threshold() >= 1;
}

template <class W>
bool CheckedFactors<W>::is_singular() {
  if (found_.null_space) return !found_.null_space->empty();
  if (!found_.singular)
    found_.singular = may_be_singular() && !null_vectors(executor_, A_, rank_threshold(), 1).empty();
  return *found_.singular;
}

template <class W>
const HostVector<W>& CheckedFactors<W>::null_space() {
  if (!found_.null_space)
    found_.null_space =
        may_be_singular() ? null_vectors(executor_, A_, rank_threshold(), A_.rows()) : HostVector<W>();
  return *found_.null_space;
}

template <class W>
std::optional<LocalIndex> CheckedFactors<W>::unmatched_row() {
  constexpr double doubtful_pivot = 1e-8;  // A structurally singular matrix has one of rounding errors alone.
  if (factors_.statistics().smallest > doubtful_pivot) return std::nullopt;
  return direct::unmatched_row(A_);
}

template class CheckedFactors<double>;
template class CheckedFactors<std::complex<double>>;

}  // namespace linden::direct
