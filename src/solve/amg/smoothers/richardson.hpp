#pragma once

#include "solve/amg/options.hpp"
#include "solve/amg/smoothers/smoother.hpp"

namespace linden {

/// Any preconditioner as a smoother: steps x += damping M (b - A x). M is set up for A. Collective.
template <class T>
std::unique_ptr<Smoother<T>> make_richardson_smoother(const Layout& layout, const Operator<T>& A,
                                                      std::shared_ptr<const Operator<T>> M,
                                                      const MultigridOptions& options);

}  // namespace linden
