#pragma once

#include "sparse/structure.hpp"

namespace linden {

/// A with zeros stored wherever a block has some of its entries but not all; A itself if none is
/// missing. The rows of a block row then have the same columns, so entry (i, j) of its k-th block
/// is at `begin + i * length + k * width + j`. The shape must divide the matrix.
template <class T>
Csr<T> fill_blocks(const Csr<T>& A, BlockShape shape);

/// As `permute` and then `fill_blocks`, in one pass, for an order that keeps each `size` rows together.
template <class T>
Csr<T> permute_blocks(const Csr<T>& A, std::span<const LocalIndex> order, std::span<const LocalIndex> place,
                      int size);

}  // namespace linden
