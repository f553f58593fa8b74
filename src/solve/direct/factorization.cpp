#include "solve/direct/factorization.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/parallel.hpp"
#include "core/subnormals.hpp"
#include "solve/direct/left_looking.hpp"

namespace linden::direct {

template <class T>
Factorization<T>::Factorization(const Executor& executor, FactorizationOptions options)
    : executor_(executor), options_(options) {
  if (!(options_.pivot_threshold > 0 && options_.pivot_threshold <= 0.25))
    fail("the pivot threshold is {}, but must be above 0 and at most 0.25", options_.pivot_threshold);
}

template <class T>
void Factorization<T>::analyse(const Csr<T>& A) {
  if (A.rows() != A.columns())
    fail("a factorization needs a square matrix, not {} by {}", A.rows(), A.columns());
  statistics_.reset();
  const std::optional<Csr<T>> earlier_B = std::exchange(B_, std::nullopt);  // Empty if this is cancelled.
  const PivotPlan earlier = std::exchange(plan_, plan_pivots(A, options_.use_symmetry, options_.scale));
  const std::span<const LocalIndex> column_of = plan_.matching.column_of;
  Csr<T> B = std::ranges::is_sorted(column_of) ? A : permute(A, {}, invert(column_of));
  const bool same_pattern =
      earlier_B && (earlier_B->pattern() == B.pattern() || *earlier_B->pattern() == *B.pattern());
  if (!same_pattern || plan_.symmetry != earlier.symmetry || plan_.mate != earlier.mate)
    order(*B.pattern(), options_.scheme);
  B_ = std::move(B);
}

template <class T>
void Factorization<T>::order(const Pattern& B, Scheme scheme) {
  full_.reset();
  single_.reset();
  analysis_ = analyse_pattern(B, plan_, scheme, options_.ordering, current_poll());
}

template <class T>
FactorizationCost Factorization<T>::prediction() const {
  return {analysis_.entries, (is_complex<T> ? 4 : 1) * analysis_.flops, analysis_.memory.bytes(sizeof(T))};
}

template <class T>
void Factorization<T>::factor_with(Shortcuts shortcuts) {
  if (!B_) fail("factor needs a matrix that has been analysed");
  statistics_.reset();
  if (shortcuts.single_precision && analysis_.scheme == Scheme::multifrontal) {
    full_.reset();
    factor_in(single_, shortcuts.relaxed_pivots);
    return;
  }
  single_.reset();
  while (!factor_in(full_, shortcuts.relaxed_pivots)) order(*B_->pattern(), Scheme::multifrontal);
}

template <class T>
template <class S>
bool Factorization<T>::factor_in(std::unique_ptr<Factors<S>>& factors, bool relaxed_pivots) {
  require_room(analysis_.memory.bytes(sizeof(S)) - (factors ? factors->reusable_bytes() : 0), "its factors");
  if (!factors) factors = make_factors<S>();
  const Csr<T>& B = *B_;
  const Matching& scales = plan_.matching;
  HostVector<S> scaled(B.nonzeros());
  for_each_row(B.offsets(), [&](LocalIndex i) {
    for (Offset k = B.begin(i); k < B.end(i); ++k) {
      const double column_scale = scales.column_scale[scales.column_of[B.index(k)]];
      scaled[k] = S(scales.row_scale[i] * Accumulator<T>(B.value(k)) * column_scale);
    }
  });
  // No update of a definite matrix exceeds its largest diagonal entry, which the scaling brings below 4.
  // Allowing such updates makes LDLᵀ a Cholesky factorization wherever one exists, with no trial that could
  // fail. A relaxed pivot leaves half of the digits, which refinement can build on.
  const PivotRule rule{.threshold = options_.pivot_threshold,
                       .safe_update = plan_.may_be_definite ? 4.0 : 0.0,
                       .relaxed_threshold = relaxed_pivots ? std::sqrt(epsilon<S>) : 0.0};
  const FlushSubnormals flush;
  if (!factors->factor(scaled, rule, current_poll())) return false;
  statistics_ = pivot_statistics(*factors);
  return true;
}

template <class T>
template <class S>
std::unique_ptr<Factors<S>> Factorization<T>::make_factors() {
  const std::shared_ptr<const Pattern>& pattern = B_->pattern();
  if constexpr (std::is_same_v<S, T>) {
    if (analysis_.scheme == Scheme::banded) return banded_factors<S>(pattern, analysis_.band);
    if (analysis_.scheme == Scheme::left_looking)
      return left_looking_factors<S>(pattern, std::move(analysis_.blocks), analysis_.most_flops);
  }
  if (!analysis_.tree) {
    analysis_.tree = std::make_shared<const AssemblyTree>(*pattern, analysis_.graph, analysis_.supernodes,
                                                          plan_.symmetry != Symmetry::none);
    analysis_.graph = {};
    analysis_.supernodes = {};
  }
  const bool on_cpu = executor_.info().kind == BackendInfo::Kind::cpu;
  return std::make_unique<FrontalFactors<S>>(analysis_.tree, plan_.symmetry,
                                             on_cpu ? executor_ : Executor::cpu());
}

template <class T>
const PivotStatistics& Factorization<T>::statistics() const {
  if (!statistics_) fail("the matrix has not been factored");
  return *statistics_;
}

template <class T>
void Factorization<T>::solve(std::span<T> b, Transpose operation) const {
  constexpr Offset widest = 32, narrowest = 3;  // Right-hand sides that are worth solving together.
  statistics();
  const Offset n = B_->rows();
  if (n == 0 ? !b.empty() : std::ssize(b) % n != 0)
    fail("{} values are not a whole number of right-hand sides for {} rows", b.size(), n);
  while (!b.empty()) {
    const Offset left = std::ssize(b) / n, width = left < narrowest ? 1 : std::min(left, widest);
    if (single_) {
      solve_block(*single_, b.data(), width, operation);
    } else {
      solve_block(*full_, b.data(), width, operation);
    }
    b = b.subspan(width * n);
  }
}

// The factors solve with B or Bᵀ. An adjoint is a transpose between two conjugations, and so is the transpose
// for LDLᴴ, whose substitution conjugates its result.
template <class T>
template <class S>
void Factorization<T>::solve_block(const Factors<S>& factors, T* b, Offset width, Transpose operation) const {
  const std::span<const LocalIndex> perm = factors.order();
  const Offset n = std::ssize(perm);
  const bool transposed = operation != Transpose::no;
  const bool hermitian = plan_.symmetry == Symmetry::hermitian && analysis_.scheme == Scheme::multifrontal;
  const bool conjugate_in = operation == (hermitian ? Transpose::yes : Transpose::adjoint);
  const auto for_each_value = [&](bool of_columns, const auto& visit) {
    parallel_for(n, [&](Offset k) {
      const LocalIndex i = of_columns ? plan_.matching.column_of[perm[k]] : perm[k];
      const double scale = of_columns ? plan_.matching.column_scale[i] : plan_.matching.row_scale[i];
      for (Offset c = 0; c < width; ++c) visit(b[c * n + i], k * width + c, scale);
    });
  };
  const auto scaled = [](Accumulator<T> value, double scale, bool conjugated) {
    return scale * (conjugated ? conjugate(value) : value);
  };
  HostVector<S> work(factors.work_size(width));
  for_each_value(transposed,
                 [&](T value, Offset at, double scale) { work[at] = S(scaled(value, scale, conjugate_in)); });
  const S* x = [&] {
    const FlushSubnormals flush(!std::is_same_v<S, T>);
    return factors.substitute(transposed, width, work);
  }();
  for_each_value(!transposed, [&](T& value, Offset at, double scale) {
    value = T(scaled(x[at], scale, conjugate_in != hermitian));
  });
}

template <class T>
std::string_view Factorization<T>::method() const {
  const PivotStatistics& found = statistics();
  if (analysis_.scheme == Scheme::banded) return "banded LU";
  if (analysis_.scheme == Scheme::left_looking) return "left-looking LU";
  if (plan_.symmetry == Symmetry::none) return "LU";
  const bool one_sign = found.inertia.positive == 0 || found.inertia.negative == 0;
  return plan_.may_be_definite && one_sign && found.pairs == 0 ? "Cholesky" : "LDLT";
}

template <class T>
std::optional<Inertia> Factorization<T>::inertia() const {
  const PivotStatistics& found = statistics();
  if (plan_.symmetry != Symmetry::hermitian) return std::nullopt;
  if (found.off_diagonal == 0) return found.inertia;
  FactorizationOptions options = options_;
  options.scheme = Scheme::multifrontal;
  Factorization symmetric(executor_, options);
  symmetric.factor(*B_);
  return symmetric.inertia();
}

template <class T>
LogDeterminant Factorization<T>::log_determinant() const {
  statistics();
  LogDeterminant result = single_ ? direct::log_determinant(*single_) : direct::log_determinant(*full_);
  result.phase *= permutation_sign(plan_.matching.column_of);
  for (const double scale : plan_.matching.row_scale) result.log_modulus -= std::log(scale);
  for (const double scale : plan_.matching.column_scale) result.log_modulus -= std::log(scale);
  return result;
}

#define INSTANTIATE(T) template class Factorization<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::direct
