#pragma once

#include "solve/choice/candidates.hpp"

namespace linden {

/// A candidate that gives each disconnected part of a system the preconditioner that it would get alone.
/// Nothing if the system is connected, or if `iteration`, the first for the whole, suits all its parts.
/// Collective.
template <class T>
std::optional<Candidate> candidate_for_parts(const LinearSystem<T>& system, const Structure& whole,
                                             const Candidate& iteration, bool has_failed,
                                             const SolverOptions& options);

}  // namespace linden
