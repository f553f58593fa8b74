#include "solve/direct/factors.hpp"

#include "core/fail.hpp"
#include "core/hash.hpp"
#include "solve/precond/entrywise.hpp"

namespace linden {
namespace {

// These sizes are relative to the arranged block, whose entries are at most about one.
constexpr double doubtful_pivot = 1e-10, perturbation = 1e-12, regularisation = 1e-10, largest_solution = 1e6;

template <class W>
Csr<W> perturbed(const Csr<W>& B) {
  return map_entries(B, [](LocalIndex i, LocalIndex j, W value) {
    return value + perturbation * (noise(mix(i) + j) + (i == j ? 1 : 0));
  });
}

/// [δI B; B' -δI], which is never singular. For the right-hand side (b, 0), the second half of its
/// solution makes ‖b - B x‖² + δ²‖x‖² least.
template <class W>
Csr<W> augmented(const Csr<W>& B) {
  const LocalIndex n = B.rows();
  const Csr<W> adjoint = conjugate_transpose(B);
  Pattern pattern{.columns = 2 * n};
  HostVector<W> values;
  const auto put = [&](LocalIndex column, W value) {
    pattern.indices.push_back(column), values.push_back(value);
  };
  for (LocalIndex i = 0; i < n; ++i) {
    put(i, regularisation);
    for (Offset k = B.begin(i); k < B.end(i); ++k) put(n + B.index(k), B.value(k));
    pattern.offsets.push_back(std::ssize(values));
  }
  for (LocalIndex i = 0; i < n; ++i) {
    for (Offset k = adjoint.begin(i); k < adjoint.end(i); ++k) put(adjoint.index(k), adjoint.value(k));
    put(n + i, -regularisation);
    pattern.offsets.push_back(std::ssize(values));
  }
  return {std::move(pattern), std::move(values)};
}

}  // namespace

// A random change of the stored entries costs no fill, and mends nearly every singular matrix. Least
// squares mends them all, for several times the work.
template <class W>
void Factors<W>::factor(const Csr<W>& A) {
  lu_.reset();
  augmented_.reset();
  arrangement_.fit(A);
  work_.resize(A.rows());
  const Csr<W> B = arrangement_.arranged(A);
  remedy_ = try_factors(B, B)              ? Remedy::none
            : try_factors(perturbed(B), B) ? Remedy::perturbed
                                           : Remedy::least_squares;
  if (remedy_ != Remedy::least_squares) return;
  lu_.reset();
  work_.resize(2 * work_.size());
  const Csr<W> H = augmented(B);
  augmented_ = std::make_unique<Factors>();
  augmented_->arrangement_.fit(H);
  augmented_->work_.resize(H.rows());
  augmented_->lu_.emplace(augmented_->arrangement_.arranged(H),
                          augmented_->arrangement_.elimination().entries);
  if (!(augmented_->lu_->smallest_pivot() > 0))
    fail<Breakdown>("lu found no usable pivots; the matrix's entries may be out of range");
}

/// Factors `changed`. With a tiny pivot, that serves only if a consistent system of B's still gets a
/// solution of moderate size; its residual is then small too.
template <class W>
bool Factors<W>::try_factors(const Csr<W>& changed, const Csr<W>& B) {
  const double pivot = lu_.emplace(changed, arrangement_.elimination().entries).smallest_pivot();
  if (pivot > doubtful_pivot) return true;
  if (!(pivot > 0)) return false;
  for_each_row(B.offsets(), [&](LocalIndex i) {
    work_[i] = 0;
    for (Offset k = B.begin(i); k < B.end(i); ++k) work_[i] += B.value(k) * (2 * noise(B.index(k)) - 1);
  });
  lu_->solve(work_);
  return std::all_of(work_.begin(), work_.end(), [](W entry) { return std::abs(entry) < largest_solution; });
}

template <class W>
void Factors<W>::solve(std::span<W> b) const {
  const Arrangement& a = arrangement_;
  const auto n = static_cast<LocalIndex>(b.size());
  parallel_for(n, [&](LocalIndex i) { work_[i] = a.row_scale(i) * b[a.row(i)]; });
  std::fill(work_.begin() + n, work_.end(), W(0));
  augmented_ ? augmented_->solve(work_) : lu_->solve(work_);
  const std::span<const W> x = std::span(work_).last(n);
  parallel_for(n, [&](LocalIndex j) { b[a.column(j)] = a.column_scale(j) * x[j]; });
}

template <class W>
std::string Factors<W>::summary() const {
  return fmt::format("{} entries in the factors{}", (augmented_ ? augmented_->lu_ : lu_)->entries(),
                     remedy_ == Remedy::none        ? ""
                     : remedy_ == Remedy::perturbed ? "; singular, so slightly perturbed"
                                                    : "; singular, so solved by least squares");
}

template class Factors<double>;
template class Factors<std::complex<double>>;

}  // namespace linden
