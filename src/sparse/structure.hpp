#pragma once

// What a sample of a block's rows says about its structure. Each answer costs well under an
// SpMV, and only guides a choice: being wrong costs speed, never correctness.

#include "sparse/csr.hpp"

namespace linden {

struct BlockShape {
  int height = 1, width = 1;
  bool operator==(const BlockShape&) const = default;
};

/// The share of the places in the touched blocks that hold an entry; 0 if the shape does not
/// divide the matrix.
double block_fill(const Pattern& A, BlockShape shape);

/// The size of the square dense blocks that A is made of (2 to 6), else 1.
int find_block_size(const Pattern& A);

/// Whether nearby rows read x at unrelated places, with x too large for the L2 cache.
bool is_scattered(const Pattern& A, std::size_t scalar_bytes);

/// Whether the graph is an expander: a breadth-first search keeps meeting new rows, as in a network and not
/// in a mesh. Jacobi then converges quickly, and coarse levels would be dense.
bool expands(const Pattern& A);

/// Whether most rows have the same values as the row before, or one a few before.
template <class T>
bool values_repeat(const Csr<T>& A);

/// How far a row's couplings are from symmetric, Σ|a(i, j) - a(j, i)| / Σ|a(i, j) + a(j, i)|, at the
/// 90th percentile. For convection and diffusion it grows with the cell Péclet number.
template <class T>
double skewness(const Csr<T>& A);

/// How many times larger than a row's diagonal a neighbour's is, at the 90th percentile.
template <class T>
double diagonal_contrast(const Csr<T>& A);

/// The most entries in a row; exact, not sampled.
Offset longest_row(const Pattern& A);

}  // namespace linden
