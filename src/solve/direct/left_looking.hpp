#pragma once

#include <memory>

#include "graph/pattern.hpp"
#include "solve/direct/factors.hpp"

namespace linden::direct {

/// LU column by column (Gilbert and Peierls 1988), for factors too sparse for dense kernels. Row b of
/// `blocks` lists the rows of a diagonal block of B's block lower triangular form, in the order of
/// elimination. Only those blocks are factored, as in KLU (Davis and Palamadai Natarajan 2010). The
/// factorization gives up after `most_flops`.
template <class S>
std::unique_ptr<Factors<S>> left_looking_factors(std::shared_ptr<const Pattern> B, Pattern blocks,
                                                 double most_flops);

}  // namespace linden::direct
