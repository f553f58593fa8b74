#pragma once

#include <cmath>
#include <optional>

#include "linden/matrix.hpp"

namespace linden {

/// The size of a Cholesky factorization under nested dissection, to within a factor of about four.
struct FillEstimate {
  double flops, entries;
};

/// From breadth-first searches of the distributed graph, which cost a few SpMVs: the level that halves the
/// graph stands for the first separator (George and Liu 1978). `block_size` consecutive rows share a node, on
/// one rank. Nothing if the first part of a search already shows more than `most_flops`. Collective.
template <class T>
std::optional<FillEstimate> estimate_fill(const Matrix<T>& A, int block_size, double most_flops = HUGE_VAL);

}  // namespace linden
