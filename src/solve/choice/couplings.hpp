#pragma once

#include "linden/matrix.hpp"

namespace linden {

/// How the entries (i, j) and (j, i) of a matrix that is not Hermitian compare, in a sample of rows.
struct Couplings {
  /// The mean share of a row's couplings that nothing returns: 0 for diffusion, and 1 for upwind transport. A
  /// coupling to another rank counts as returned, since no order of one rank's rows can follow it.
  double one_way = 0;
  bool symmetric = false;  ///< They are equal, without conjugation.
};

/// Collective.
template <class T>
Couplings survey_couplings(const Matrix<T>& matrix);

/// Whether one of a few random walks upwind goes on for far longer than the domain is wide. A walk ends with
/// its rank's rows. Collective.
template <class T>
bool has_closed_streamlines(const Matrix<T>& matrix);

}  // namespace linden
