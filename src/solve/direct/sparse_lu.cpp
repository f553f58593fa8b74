#include "solve/direct/sparse_lu.hpp"

#include "core/fail.hpp"
#include "core/hash.hpp"
#include "solve/direct/augmented.hpp"
#include "solve/direct/refinement.hpp"
#include "sparse/entrywise.hpp"

namespace linden {
namespace {

// These sizes are relative to the scaled block, whose entries are at most about one.
constexpr double doubtful_pivot = 1e-10, perturbation = 1e-12, regularisation = 1e-10, largest_solution = 1e6;

/// Refinement on single-precision factors seldom takes fewer steps than the first; the second bounds its
/// memory.
constexpr int usual_steps = 3, most_steps = 30;

template <class W>
Csr<W> perturbed(const Csr<W>& B) {
  return map_entries(B, [](LocalIndex i, LocalIndex j, W value) {
    return value + perturbation * (noise(mix(i) + j) + (i == j ? 1 : 0));
  });
}

}  // namespace

template <class W>
FactorizationCost SparseLu<W>::analyse(const Csr<W>& A) {
  A_ = A;
  use(Remedy::none);
  factors_->analyse(A_);
  return factors_->prediction();
}

template <class W>
void SparseLu<W>::factor(FactorPrecision precision) {
  precision_ = precision;
  credit_.reset();
  factors_->factor_with(shortcuts());
  const direct::PivotStatistics& pivots = factors_->statistics();
  const bool single = factors_->has_single_precision();
  if (!single && pivots.relaxed == 0) return remedy_singularity();
  if (!(pivots.smallest > 0)) return factor_accurately();
  // Without relaxed pivots, delays would have made the factors several times as costly.
  const double accurate_cost = (pivots.relaxed > 0 ? 4 : 1) * factors_->analysis().factor_cost;
  credit_ = std::max(accurate_cost, 4 * usual_steps * step_cost(1));
}

template <class W>
direct::Shortcuts SparseLu<W>::shortcuts() const {
  if (shortcuts_failed_ || precision_ == FactorPrecision::full) return {};
  // The saving is wanted twice over, since an ill-conditioned matrix forfeits it.
  const double saving = factors_->analysis().factor_cost / 2;
  return {
      .single_precision = precision_ == FactorPrecision::single || saving > 2 * usual_steps * step_cost(1),
      .relaxed_pivots = true};
}

/// Of a step of refinement. Several columns share one pass over the factors, which is most of a solve's time.
template <class W>
double SparseLu<W>::step_cost(Offset columns) const {
  const double residual = 50 * static_cast<double>(A_.nonzeros()) + 500.0 * A_.rows();
  const auto count = static_cast<double>(columns);
  return factors_->analysis().solve_cost / 2 * (1 + (count - 1) / 6) + count * residual;
}

template <class W>
bool SparseLu<W>::solve_by_refinement(std::span<W> b) {
  const double cost = step_cost(std::ssize(b) / A_.rows());
  const bool asked_for = precision_ == FactorPrecision::single;
  const auto affordable =
      static_cast<int>(asked_for ? most_steps : std::min<double>(*credit_ / cost, most_steps));
  if (affordable < usual_steps) return false;
  const std::optional<int> steps = direct::refine(A_, *factors_, b, 8 * rounding_, affordable);
  if (steps) *credit_ -= (*steps - 1) * cost;
  return steps.has_value();
}

template <class W>
void SparseLu<W>::factor_accurately() {
  shortcuts_failed_ = true;
  credit_ = 0;  // If this is cancelled, the next solve starts it again.
  analyse(Csr<W>(A_));
  factors_->factor();
  remedy_singularity();
  credit_.reset();
}

// The first factorization may only have equilibrated, so a matching may still mend its pivots. A random
// change of the stored entries costs no fill, and mends nearly every singular matrix. Least squares mends
// them all, for several times the work.
template <class W>
void SparseLu<W>::remedy_singularity() {
  if (has_usable_pivots(A_)) return;
  const bool worth_matching = factors_->statistics().smallest != 0;
  matching_.compute(A_, /*always_match=*/true);
  const Csr<W> B = matching_.apply(A_);
  const auto factor_for = [&](Remedy remedy, const Csr<W>& changed) {
    use(remedy);
    factors_->factor(changed);
  };
  if (worth_matching) {
    factor_for(Remedy::matched, B);
    if (has_usable_pivots(B)) return;
  }
  factor_for(Remedy::perturbed, perturbed(B));
  if (has_usable_pivots(B)) return;
  factor_for(Remedy::least_squares, direct::augmented(B, regularisation, regularisation));
  if (!(factors_->statistics().smallest > 0))
    fail<Breakdown>("lu found no usable pivots; the matrix's entries may be out of range");
}

template <class W>
void SparseLu<W>::use(Remedy remedy) {
  if (factors_ && remedy == remedy_) return;
  remedy_ = remedy;
  factors_.emplace(executor_, direct::FactorizationOptions{
                                  .use_symmetry = remedy == Remedy::none,
                                  .scale = remedy == Remedy::none || remedy == Remedy::least_squares});
}

/// Factors with a tiny pivot serve only if a consistent system of A's still gets a
/// solution of moderate size; its residual is then small too.
template <class W>
bool SparseLu<W>::has_usable_pivots(const Csr<W>& A) {
  const double pivot = factors_->statistics().smallest;
  if (pivot > doubtful_pivot) return true;
  if (!(pivot > 0)) return false;
  const std::span<const double> unit = factors_->scales().column_scale;
  HostVector<W> x(A.rows());
  for_each_row(A.offsets(), [&](LocalIndex i) {
    x[i] = 0;
    for (Offset k = A.begin(i); k < A.end(i); ++k)
      x[i] += A.value(k) * unit[A.index(k)] * (2 * noise(A.index(k)) - 1);
  });
  factors_->solve(x);
  for (LocalIndex j = 0; j < A.rows(); ++j) {
    if (!(std::abs(x[j]) < largest_solution * unit[j])) return false;
  }
  return true;
}

template <class W>
void SparseLu<W>::solve(std::span<W> b) {
  if (credit_) {
    if (!shortcuts_failed_ && solve_by_refinement(b)) return;
    factor_accurately();
  }
  if (remedy_ == Remedy::none) return factors_->solve(b);
  const ScaledPermutation& a = matching_;
  const Offset n = A_.rows(), columns = std::ssize(b) / n,
               order = remedy_ == Remedy::least_squares ? 2 * n : n;
  HostVector<W> work = filled(order * columns, W(0));
  parallel_for(A_.rows(), [&](LocalIndex i) {
    for (Offset c = 0; c < columns; ++c) work[c * order + i] = a.row_scale(i) * b[c * n + a.row(i)];
  });
  factors_->solve(work);
  parallel_for(A_.rows(), [&](LocalIndex j) {
    for (Offset c = 0; c < columns; ++c)
      b[c * n + a.column(j)] = a.column_scale(j) * work[(c + 1) * order - n + j];
  });
}

template <class W>
void SparseLu<W>::solve_unrefined(std::span<W> b) {
  if (!credit_ || shortcuts_failed_) return solve(b);
  // Single precision needs the scaled right-hand side to be of about size one.
  const HostVector<double>& row_scale = factors_->scales().row_scale;
  double size = 0;
  for (LocalIndex i = 0; i < A_.rows(); ++i) size = std::max(size, row_scale[i] * std::abs(b[i]));
  if (!std::isnormal(size)) return solve(b);
  parallel_for(A_.rows(), [&](LocalIndex i) { b[i] /= size; });
  factors_->solve(b);
  parallel_for(A_.rows(), [&](LocalIndex i) { b[i] *= size; });
}

template <class W>
Regularity SparseLu<W>::regularity() const {
  if (remedy_ == Remedy::perturbed || remedy_ == Remedy::least_squares) return Regularity::singular;
  const double rounding = factors_->has_single_precision() ? epsilon<float> : rounding_;
  return factors_->statistics().smallest > 10 * std::sqrt(rounding) ? Regularity::sure : Regularity::doubtful;
}

template <class W>
std::string SparseLu<W>::summary() const {
  return fmt::format("{}, with {} entries in the factors{}", factors_->method(),
                     factors_->statistics().entries,
                     factors_->has_single_precision()   ? ", in single precision"
                     : remedy_ == Remedy::perturbed     ? "; singular, so slightly perturbed"
                     : remedy_ == Remedy::least_squares ? "; singular, so solved by least squares"
                                                        : "");
}

template class SparseLu<double>;
template class SparseLu<std::complex<double>>;

}  // namespace linden
