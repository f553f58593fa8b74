#pragma once

#include <span>

#include "core/host_memory.hpp"
#include "core/poll.hpp"
#include "core/scalar.hpp"

namespace linden::direct {

template <class T>
using Single = std::conditional_t<is_complex<T>, std::complex<float>, float>;

/// When a pivot is large enough, in a matrix whose entries are at most about one.
struct PivotRule {
  double threshold;        ///< The least share of its column's largest entry.
  double safe_update = 0;  ///< A 1×1 pivot also passes if it changes no entry by more than this.
  /// Unless zero, the threshold for columns whose delay would swell the next front.
  double relaxed_threshold = 0;

  /// A NaN passes, so that the elimination ends and the NaN shows among the pivots.
  bool passes(double pivot, double column_largest) const {
    return !(pivot < threshold * column_largest) || column_largest * (column_largest / pivot) <= safe_update;
  }
};

struct PivotCounts {
  Offset entries = 0;           ///< Stored in the factors, with their explicit zeros.
  Offset delays = 0;            ///< How often a column went on to the parent's front.
  LocalIndex pairs = 0;         ///< 2×2 pivots.
  LocalIndex relaxed = 0;       ///< Pivots that only met the relaxed threshold.
  LocalIndex off_diagonal = 0;  ///< Pivots of an LU factorization that lie off the diagonal.
};

/// The triangular factors of a scaled matrix B with a fixed pattern, in one scheme of elimination.
template <class S>
class Factors {
 public:
  virtual ~Factors() = default;

  /// Returns false, with no factors, if pivoting would make this scheme slower than the multifrontal one.
  [[nodiscard]] virtual bool factor(std::span<const S> entries, const PivotRule& rule, const Poll& poll) = 0;
  /// What an earlier `factor` allocated and the next one will use again.
  virtual double reusable_bytes() const = 0;

  /// Row k of `substitute`'s vectors is row or column `order()[k]` of B.
  virtual std::span<const LocalIndex> order() const = 0;
  virtual Offset work_size(Offset width) const = 0;
  /// Solves with B or Bᵀ. `work` starts with the right-hand sides, and the result points to the solutions in
  /// it; after LDLᴴ, to their conjugates. Each row's `width` values lie together.
  virtual const S* substitute(bool transposed, Offset width, std::span<S> work) const = 0;

  virtual PivotCounts counts() const = 0;
  /// Their product is det B, but for the sign of the interchanges. A 2×2 pivot gives its eigenvalues if it is
  /// Hermitian, and otherwise numbers of about the size of its singular values.
  virtual HostVector<S> pivots() const = 0;
  virtual int sign_of_interchanges() const = 0;
};

}  // namespace linden::direct
