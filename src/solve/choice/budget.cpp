#include "solve/choice/budget.hpp"

#include <fmt/core.h>

#include "comm/node_memory.hpp"
#include "comm/where.hpp"
#include "solve/direct/front_memory.hpp"

namespace linden {
namespace {

/// How many times too large an estimate of the flops, and of the entries, may be.
constexpr double flops_doubt = 2, entries_doubt = 1.3, memory_doubt = 3;

}  // namespace

template <class T>
std::size_t CandidateBudget<T>::first_allowed(std::span<const Candidate> candidates, std::size_t index,
                                              const LinearSystem<T>& system) {
  while (index + 1 < candidates.size() && !allows(candidates[index], system)) ++index;
  return index;
}

template <class T>
bool CandidateBudget<T>::allows(const Candidate& candidate, const LinearSystem<T>& system) {
  if (candidate.most_seconds) return allows_direct(*candidate.most_seconds, system.matrix());
  if (candidate.needs_definite && indefinite_) return false;
  const Communicator& comm = comm_of(system.layout());
  return candidate.bytes < 1e7 || comm.all(candidate.bytes / comm.size() < available_bytes_per_rank(comm));
}

template <class T>
bool CandidateBudget<T>::allows_direct(double most_seconds, const Matrix<T>& A) {
  if (direct_failed_ || too_large_) return false;
  if (!lu_ && A.rows() > most_rows_without_a_choice) {
    const double least = costs_.analysis() + costs_.factorization({0, static_cast<double>(A.nonzeros())});
    if (least > 2 * most_seconds) return false;
    if (!estimate_) {
      const std::optional<FillEstimate> cholesky =
          estimate_fill(A, block_size_, flops_doubt * costs_.cholesky_flops_in(most_seconds));
      if (!cholesky) return false;
      estimate_ = costs_.factors_from(*cholesky);
    }
    const Communicator& comm = comm_of(A.layout());
    too_large_ = comm.any(comm.rank() == 0 && !direct::has_room(costs_.bytes_of(*estimate_) / memory_doubt));
    // The estimate gets the benefit of the doubt only if an analysis in vain would cost little.
    const FillEstimate hoped =
        8 * costs_.analysis() < most_seconds
            ? FillEstimate{estimate_->flops / flops_doubt, estimate_->entries / entries_doubt}
            : *estimate_;
    if (too_large_ || costs_.analysis() + costs_.factorization(hoped) > most_seconds) return false;
  }
  if (!lu_) lu_ = analyse_lu(A);
  too_large_ = !lu_->cost.fits;
  return !too_large_ && direct_seconds() <= most_seconds;
}

template <class T>
double CandidateBudget<T>::direct_seconds() const {
  if (direct_failed_ || too_large_ || (!lu_ && !estimate_)) return std::numeric_limits<double>::infinity();
  if (lu_) return costs_.factorization({lu_->cost.flops, lu_->cost.entries});
  return costs_.analysis() + costs_.factorization(*estimate_);
}

template <class T>
int CandidateBudget<T>::stagnation_limit(const Candidate& candidate) const {
  constexpr double fewest_iterations = 40;  // For a rate to show.
  const double break_even =
      std::max(direct_seconds() / candidate.step_seconds / costs_.solves(), fewest_iterations);
  return break_even < candidate.stagnation_limit ? static_cast<int>(break_even) : candidate.stagnation_limit;
}

template <class T>
void CandidateBudget<T>::note_failure(const Candidate& candidate, std::string_view message) {
  if (candidate.most_seconds) direct_failed_ = true;
  if (message.ends_with("the matrix is not definite")) indefinite_ = true;
}

template <class T>
std::unique_ptr<Preconditioner<T>> CandidateBudget<T>::make_preconditioner(const Candidate& candidate) {
  if (candidate.most_seconds && lu_ && lu_->preconditioner) return std::move(lu_->preconditioner);
  return make_component<T>(candidate.preconditioner);
}

template <class T>
std::string CandidateBudget<T>::shortage() const {
  if (!too_large_ || (!estimate_ && !lu_)) return "";
  const double bytes = lu_ && std::isfinite(lu_->cost.bytes) ? 2 * lu_->cost.bytes
                       : estimate_                           ? costs_.bytes_of(*estimate_)
                                                             : 0;
  return fmt::format(
      "; a direct solver would need about {:.1f} GiB on one node, or preconditioner=mumps on several",
      bytes / (1 << 30));
}

#define INSTANTIATE(T) template class CandidateBudget<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
