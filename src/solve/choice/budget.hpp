#pragma once

#include "solve/choice/candidates.hpp"
#include "solve/direct/lu.hpp"

namespace linden {

/// Passes over candidates that would not fit in memory, would lose to another, or cannot suit what earlier
/// ones showed. It prices the direct solver in up to three steps, each only if the one before leaves it a
/// chance: by the matrix's size, by an estimate of the fill, and by its own analysis. It serves one matrix.
template <class T>
class CandidateBudget {
 public:
  CandidateBudget(const CostModel& costs, int block_size) : costs_(costs), block_size_(block_size) {}

  /// Collective.
  bool allows(const Candidate& candidate, const LinearSystem<T>& system);
  /// The first candidate from `index` on that it allows; the last always is. Collective.
  std::size_t first_allowed(std::span<const Candidate> candidates, std::size_t index,
                            const LinearSystem<T>& system);
  /// The candidate's own, or less if a direct solver would finish sooner.
  int stagnation_limit(const Candidate& candidate) const;
  /// The candidate's preconditioner, not set up. A direct solver keeps the analysis that priced it.
  std::unique_ptr<Preconditioner<T>> make_preconditioner(const Candidate& candidate);

  /// What the direct solver's analysis found; it must have been allowed.
  const LuCost& direct_cost() const { return lu_.value().cost; }

  void note_failure(const Candidate& candidate, std::string_view message);
  /// For a search that starts again.
  void forget_failures() { direct_failed_ = indefinite_ = false; }
  /// Why the direct solver was passed over, if that was for its memory.
  std::string shortage() const;

 private:
  bool allows_direct(double most_seconds, const Matrix<T>& A);
  /// What the direct solver would take from here; infinite if it is not known or not possible.
  double direct_seconds() const;

  CostModel costs_;
  int block_size_;
  std::optional<FillEstimate> estimate_;
  std::optional<AnalysedLu<T>> lu_;
  bool too_large_ = false, direct_failed_ = false, indefinite_ = false;
};

}  // namespace linden
