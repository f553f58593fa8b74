#pragma once

// A caller's code inside the tree. Whatever goes wrong in it, on any rank, becomes one error on all ranks
// that names it: Breakdown for a number that is not finite, and otherwise the kind that it threw.

#include "linden/preconditioner.hpp"

namespace linden {

template <class T>
std::shared_ptr<const Operator<T>> guarded(std::shared_ptr<const Operator<T>> A);

template <class T>
std::unique_ptr<Preconditioner<T>> guarded(std::shared_ptr<Preconditioner<T>> M, std::string name);

/// What a caller's factory makes, guarded. Its own errors name it too, but on this rank alone.
template <class T>
std::unique_ptr<Preconditioner<T>> guarded(const PreconditionerFactory<T>& factory, const Json& config,
                                           const std::string& name);

}  // namespace linden
