#pragma once

#include "linden/matrix.hpp"

namespace linden {

/// What the Dirichlet problems on a few small patches of a Hermitian matrix show.
struct PatchSpectrum {
  /// How many times smaller their least eigenvalues are than those of the graph Laplacians on the same
  /// patches, both with unit diagonals. It is near one for diffusion, and large where a smoother leaves local
  /// modes untouched: for nearly incompressible solids, thin shells, fourth-order problems and curl-curl.
  double conditioning = 1;
  bool indefinite = false;
};

/// Collective.
template <class T>
PatchSpectrum probe_patches(const Matrix<T>& A);

}  // namespace linden
