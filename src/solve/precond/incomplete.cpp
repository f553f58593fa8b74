// Incomplete factorizations on the matrix's own pattern, as A ≈ (D + L) D⁻¹ (D + U).

#include <atomic>

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "solve/precond/diagonal.hpp"
#include "solve/precond/entrywise.hpp"
#include "solve/precond/ordering.hpp"
#include "solve/precond/triangle.hpp"
#include "solve/registry.hpp"
#include "sparse/matrix_data.hpp"

namespace linden {
namespace {

struct IncompleteOptions {
  Ordering ordering = Ordering::natural;
  void describe(OptionReader& v) { describe_ordering(v, ordering); }
};

/// Calls `body(a, b)` for the pairs of positions in [a, a_end) and [b, b_end) that share a column.
/// Long gaps are crossed by bisection, so a huge row costs its short neighbours little.
template <class Body>
void for_each_common(const LocalIndex* columns, Offset a, Offset a_end, Offset b, Offset b_end,
                     const Body& body) {
  const auto skip = [&](Offset at, Offset end, LocalIndex wanted) {
    constexpr Offset far = 16;
    if (end - at <= far || columns[at + far] >= wanted) return at + 1;
    return std::lower_bound(columns + at + far, columns + end, wanted) - columns;
  };
  while (a < a_end && b < b_end) {
    if (columns[a] < columns[b]) {
      a = skip(a, a_end, columns[b]);
    } else if (columns[b] < columns[a]) {
      b = skip(b, b_end, columns[a]);
    } else {
      body(a++, b++);
    }
  }
}

/// The factors of a block with a full diagonal while they are computed, row by row.
template <class T>
struct Elimination {
  explicit Elimination(const Csr<T>& block)
      : A(block), F(A.nonzeros()), inverse(A.rows()), middle(A.rows()) {}

  /// Starts row i from A's, and returns the position of its diagonal.
  Offset load(LocalIndex i) {
    std::copy_n(A.values().data() + A.begin(i), A.length(i), F.data() + A.begin(i));
    return middle[i] = A.lower_bound(i, i);
  }

  /// A pivot that cancels to rounding, as a singular matrix's last does, gives way to A's diagonal.
  T kept(T pivot, T diagonal) const {
    return std::abs(pivot) <= 8 * epsilon<T> * std::abs(diagonal) ? diagonal : pivot;
  }

  void lu_row(LocalIndex i) {
    const Offset diagonal = load(i);
    for (Offset ik = A.begin(i); ik < diagonal; ++ik) {
      const LocalIndex k = A.index(ik);
      const T multiplier = F[ik] * inverse[k];
      for_each_common(A.indices().data(), ik + 1, A.end(i), middle[k] + 1, A.end(k),
                      [&](Offset ij, Offset kj) { F[ij] -= multiplier * F[kj]; });
    }
    inverse[i] = T(1) / kept(F[diagonal], A.value(diagonal));
  }

  /// Only L is computed. Returns whether the pivot has the sign of the diagonal.
  bool cholesky_row(LocalIndex i, double shift) {
    const Offset diagonal = load(i);
    const double a_ii = std::real(F[diagonal]);
    double pivot = (1 + shift) * a_ii;
    for (Offset ij = A.begin(i); ij < diagonal; ++ij) {
      const LocalIndex j = A.index(ij);
      T sum = F[ij];
      for_each_common(A.indices().data(), A.begin(i), ij, A.begin(j), middle[j], [&](Offset ik, Offset jk) {
        sum -= F[ik] * std::real(inverse[A.index(ik)]) * conjugate(F[jk]);
      });
      F[ij] = sum;
      pivot -= std::real(sum * std::real(inverse[j]) * conjugate(sum));
    }
    inverse[i] = T(1) / kept(static_cast<Real<T>>(pivot), static_cast<Real<T>>(a_ii));
    return is_finite(inverse[i]) && std::real(inverse[i]) * a_ii > 0;
  }

  const Csr<T>& A;
  HostVector<T> F, inverse;
  HostVector<Offset> middle;
};

/// What the two factorizations share: the order, the schedule and the solves.
template <class T>
class Incomplete : public Preconditioner<T> {
 public:
  bool update(const System<T>& system) final {
    check(system);
    comm_of(system.layout()).together([&] {
      const Executor& executor = executor_of(system.layout());
      const Csr<T> A = renumber_(data_of(system.matrix()).owned);
      if (!analysed_) {
        lower_ = {executor, A.pattern(), Half::lower, renumber_.order()};
        if (!executor.is_host()) own_schedule_ = Schedule::for_threads(*A.pattern(), Half::lower);
      }
      factor(system, A, executor.is_host() ? lower_.schedule() : own_schedule_);
      analysed_ = true;
    });
    return true;
  }

  void apply(const Vector<T>& r, Vector<T>& z) const final {
    lower_.solve(r.data(), z.data());
    upper_.solve_scaled(z.data());
  }

 protected:
  Incomplete(const System<T>& system, const IncompleteOptions& options)
      : renumber_(*data_of(system.matrix()).owned.pattern(), options.ordering) {}

  /// Collective.
  virtual void check(const System<T>& system) = 0;
  /// Factors the renumbered block and calls `store`. Does not communicate.
  virtual void factor(const System<T>& system, const Csr<T>& A, const Schedule& schedule) = 0;

  void store(const Executor& executor, const Csr<T>& L, const Csr<T>& U, std::span<const T> inverse) {
    if (!analysed_) upper_ = {executor, U.pattern(), Half::upper, renumber_.order()};
    lower_.set_values(L.values(), inverse);
    upper_.set_values(U.values(), inverse);
  }

  GlobalIndex row_number(const System<T>& system, LocalIndex row) const {
    return system.layout().first() + renumber_.original(row) + 1;
  }

 private:
  Renumbering renumber_;
  Triangle<T> lower_, upper_;
  Schedule own_schedule_;
  bool analysed_ = false;
};

/// ILU(0) of each rank's own block.
template <class T>
class Ilu0 final : public Incomplete<T> {
 public:
  Ilu0(const System<T>& system, const IncompleteOptions& options) : Incomplete<T>(system, options) {
    this->update(system);
  }

 private:
  void check(const System<T>& system) override { require_diagonal(system.matrix(), "ilu0"); }

  void factor(const System<T>& system, const Csr<T>& A, const Schedule& schedule) override {
    Elimination<T> work(A);
    schedule.run([&](LocalIndex i) { work.lu_row(i); });
    parallel_for(A.rows(), [&](LocalIndex i) {
      if (is_finite(work.inverse[i]) && work.inverse[i] != T(0)) return;
      fail<Breakdown>("the pivot of ilu0 in row {} is out of range; try ilut or lu",
                      this->row_number(system, i));
    });
    const Csr<T> F(A.pattern(), std::move(work.F));
    this->store(executor_of(system.layout()), F, F, work.inverse);
  }
};

/// IC(0) of each rank's own block, from its lower triangle. While a pivot has the wrong sign, it
/// starts again with a larger diagonal (Manteuffel 1980).
template <class T>
class Ic0 final : public Incomplete<T> {
 public:
  Ic0(const System<T>& system, const IncompleteOptions& options) : Incomplete<T>(system, options) {
    this->update(system);
  }

  std::string summary() const override {
    return shift_ > 0 ? fmt::format("diagonal raised by {:.3g}%", 100 * shift_) : "";
  }

 private:
  void check(const System<T>& system) override { require_definite_diagonal(system.matrix(), "ic0"); }

  void factor(const System<T>& system, const Csr<T>& A, const Schedule& schedule) override {
    // A definite matrix is diagonally dominant once the shift reaches the length of its rows.
    const double first_shift = 1e-3, hopeless_shift = 4.0 * A.rows();
    Elimination<T> work(A);
    for (shift_ = 0;; shift_ = std::max(3 * shift_, first_shift)) {
      std::atomic<bool> failed = false;
      schedule.run([&](LocalIndex i) {
        if (!failed.load(std::memory_order_relaxed) && !work.cholesky_row(i, shift_)) failed = true;
      });
      if (!failed) break;
      if (shift_ <= hopeless_shift) continue;
      LocalIndex i = 0;
      while (work.cholesky_row(i, shift_)) ++i;
      fail<Breakdown>("row {} shows that the matrix is not definite, as ic0 needs",
                      this->row_number(system, i));
    }
    const Csr<T> L(A.pattern(), std::move(work.F));
    this->store(executor_of(system.layout()), L, conjugate_transpose(L), work.inverse);
  }

  double shift_ = 0;
};

}  // namespace

namespace kinds {
extern const PreconditionerKind ilu0 =
    PreconditionerKind::of<Ilu0, IncompleteOptions>("ilu0", "Incomplete LU with no fill");
extern const PreconditionerKind ic0 = PreconditionerKind::of<Ic0, IncompleteOptions>(
    "ic0", "Incomplete Cholesky with no fill, for Hermitian definite matrices");
}  // namespace kinds

}  // namespace linden
