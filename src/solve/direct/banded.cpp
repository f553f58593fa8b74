#include "solve/direct/banded.hpp"

#include "solve/direct/scalar_elimination.hpp"

namespace linden::direct {
namespace {

/// It factors Bᵀ, whose columns are B's rows. `Width` is both bandwidths, or 0 for any.
template <class S, int Width>
class BandedFactors final : public Factors<S> {
 public:
  BandedFactors(std::shared_ptr<const Pattern> B, Bandwidths band)
      : B_(std::move(B)), n_(B_->rows()), band_(band), order_(identity_permutation(B_->rows())) {}

  bool factor(std::span<const S> entries, const PivotRule& given, const Poll& poll) override {
    values_.assign(n_ * band_.stored(), S(0));
    pivot_row_.resize(n_);
    for (Offset j = 0; j < n_; ++j) {
      for (Offset k = B_->offsets[j]; k < B_->offsets[j + 1]; ++k) column(j)[B_->indices[k]] = entries[k];
    }
    // Interchanges cost little in a band, so the threshold can be strict.
    const PivotRule rule{.threshold = 0.5, .safe_update = given.safe_update};
    interchanges_ = 0;
    Offset last = 0;  // The last column that the pivot rows reach.
    for (Offset j = 0, updates = 0; j < n_; ++j, updates += below() * above() + 1) {
      if (poll && updates > updates_between_polls) {
        poll();
        updates = 0;
      }
      const Offset row = find_pivot(j, rule);
      pivot_row_[j] = static_cast<LocalIndex>(row);
      last = std::max(last, std::min(row + above(), n_ - 1));
      if (row != j) {
        ++interchanges_;
        for (Offset c = j; c <= last; ++c) std::swap(column(c)[j], column(c)[row]);
      }
      eliminate(j, last);
    }
    return true;
  }

  double reusable_bytes() const override { return static_cast<double>(values_.size() * sizeof(S)); }
  std::span<const LocalIndex> order() const override { return order_; }
  Offset work_size(Offset width) const override { return n_ * width; }

  const S* substitute(bool transposed, Offset width, std::span<S> work) const override {
    with_interleaved(work.data(), width, [&](auto x) { transposed ? solve(x) : solve_transposed(x); });
    return work.data();
  }

  PivotCounts counts() const override {
    return {.entries = n_ * (below() + 1 + upper_reach()), .off_diagonal = interchanges_};
  }

  HostVector<S> pivots() const override {
    HostVector<S> diagonal(n_);
    for (Offset j = 0; j < n_; ++j) diagonal[j] = column(j)[j];
    return diagonal;
  }

  int sign_of_interchanges() const override { return interchanges_ % 2 == 0 ? 1 : -1; }

 private:
  Offset below() const { return Width > 0 ? Width : band_.upper; }
  Offset above() const { return Width > 0 ? Width : band_.lower; }
  Offset upper_reach() const { return above() + (interchanges_ > 0 ? below() : 0); }
  Offset column_end(Offset j) const { return std::min(n_, j + below() + 1); }

  /// Indexed by row.
  S* column(Offset j) { return values_.data() + j * (2 * below() + above()) + below() + above(); }
  const S* column(Offset j) const { return const_cast<BandedFactors*>(this)->column(j); }

  Offset find_pivot(Offset j, const PivotRule& rule) const {
    if (above() == 0) return j;  // A triangular matrix needs no elimination.
    const S* values = column(j);
    Real<S> largest = 0;
    for (Offset i = j + 1; i < column_end(j); ++i) largest = std::max(largest, pivot_size(values[i]));
    if (rule.passes(pivot_size(values[j]), largest)) return j;
    Offset row = j + 1;
    while (pivot_size(values[row]) != largest) ++row;
    return row;
  }

  void eliminate(Offset j, Offset last) {
    S* multipliers = column(j);
    const S inverse = inverse_of(multipliers[j]);
    if (inverse == S(0) && is_finite(multipliers[j])) multipliers[j] = 0;
    const Offset end = column_end(j);
    for (Offset i = j + 1; i < end; ++i) multipliers[i] *= inverse;
    for (Offset c = j + 1; c <= last; ++c) {
      S* target = column(c);
      const S u = target[j];
      if (u == S(0)) continue;
#pragma omp simd if (simd : Width == 0)
      for (Offset i = j + 1; i < end; ++i) target[i] -= multipliers[i] * u;
    }
  }

  void solve(auto x) const {
    for (Offset j = 0; j < n_; ++j) {
      x.swap(j, pivot_row_[j]);
      for (Offset i = j + 1; i < column_end(j); ++i) x.subtract(i, column(j)[i], j);
    }
    for (Offset j = n_ - 1; j >= 0; --j) {
      x.scale(j, inverse_of(column(j)[j]));
      for (Offset i = std::max<Offset>(0, j - upper_reach()); i < j; ++i) x.subtract(i, column(j)[i], j);
    }
  }

  void solve_transposed(auto x) const {
    for (Offset j = 0; j < n_; ++j) {
      x.subtract_sum(j, column(j), std::max<Offset>(0, j - upper_reach()), j, std::identity());
      x.scale(j, inverse_of(column(j)[j]));
    }
    for (Offset j = n_ - 1; j >= 0; --j) {
      x.subtract_sum(j, column(j), j + 1, column_end(j), std::identity());
      x.swap(j, pivot_row_[j]);
    }
  }

  std::shared_ptr<const Pattern> B_;
  Offset n_;
  Bandwidths band_;
  HostVector<LocalIndex> order_, pivot_row_;
  HostVector<S> values_;
  LocalIndex interchanges_ = 0;
};

}  // namespace

Bandwidths bandwidths(const Pattern& B) {
  Bandwidths band;
  for (LocalIndex i = 0; i < B.rows(); ++i) {
    if (B.row(i).empty()) continue;
    band.lower = std::max(band.lower, i - B.row(i).front());
    band.upper = std::max(band.upper, B.row(i).back() - i);
  }
  return band;
}

template <class S>
std::unique_ptr<Factors<S>> banded_factors(std::shared_ptr<const Pattern> B, Bandwidths band) {
  const bool tridiagonal = band.lower == 1 && band.upper == 1;
  if (tridiagonal) return std::make_unique<BandedFactors<S, 1>>(std::move(B), band);
  return std::make_unique<BandedFactors<S, 0>>(std::move(B), band);
}

#define INSTANTIATE(S) \
  template std::unique_ptr<Factors<S>> banded_factors(std::shared_ptr<const Pattern>, Bandwidths);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::direct
