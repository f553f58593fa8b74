#pragma once

#include <vector>

#include "dense/lu.hpp"

namespace linden::dense {

/// HPL-MxP's limit.
inline constexpr int most_refinement_steps = 50;

/// Rounds a matrix to single precision. Both have the same grid, order and block.
void round_to_single(const DenseMatrix<double>& A, DenseMatrix<float>& rounded);

/// Solves A x = b by GMRES in double precision, preconditioned with single-precision factors (Carson
/// and Higham 2018), until HPL's scaled residual is below `threshold`. Returns the steps taken. Every
/// rank has all of b and x. Collective.
int refine(const DenseMatrix<double>& A, const Lu<float>& factors, std::span<const double> b,
           std::vector<double>& x, double threshold);

}  // namespace linden::dense
