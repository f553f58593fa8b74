#pragma once

#include "solve/choice/candidates.hpp"

namespace linden {

/// A candidate that gives each disconnected part of a system the preconditioner that it would get alone.
/// Nothing if the system is connected, or if the first iteration of `for_whole` suits all its parts.
/// `has_failed` says that it was tried. Collective.
template <class T>
std::optional<Candidate> candidate_for_parts(const LinearSystem<T>& system, const Structure& whole,
                                             std::span<const Candidate> for_whole, bool has_failed,
                                             const SolverOptions& options);

}  // namespace linden
