#pragma once

#include "sparse/structure.hpp"

namespace linden {

/// A with zeros stored wherever a block has some of its entries but not all; A itself if none is
/// missing. The rows of a block row then have the same columns, so entry (i, j) of its k-th block
/// is at `begin + i * length + k * width + j`. The shape must divide the matrix.
template <class T>
Csr<T> fill_blocks(const Csr<T>& A, BlockShape shape);

/// An entry for each square block of `size` that A touches; A itself for blocks of one.
std::shared_ptr<const Pattern> block_pattern(const std::shared_ptr<const Pattern>& A, int size);

/// As `permute` and then `fill_blocks`, in one pass, for a `perm` that keeps each `size` rows together.
template <class T>
Csr<T> permute_blocks(const Csr<T>& A, std::span<const LocalIndex> perm, std::span<const LocalIndex> iperm,
                      int size);

/// Asks for the cache lines of `height` rows from `first` on, which have the same columns.
template <class T>
void prefetch_block_row(const Csr<T>& A, LocalIndex first, int height) {
  for (Offset k = A.begin(first); k < A.begin(first + height); k += 64 / sizeof(T))
    __builtin_prefetch(A.values().data() + k);
  for (Offset k = A.begin(first); k < A.end(first); k += 16) __builtin_prefetch(A.indices().data() + k);
}

}  // namespace linden
