#pragma once

#include "exec/arithmetic.hpp"

namespace linden::kernels {

/// Applies Dirichlet values to a right-hand side. The first `fixed` rows are replaced by `changes`, and their
/// old values are kept in `loads`; the other rows have `changes` added.
struct ImposeDirichlet {
  const LocalIndex* rows;
  const double* changes;
  double *b, *loads;
  LocalIndex fixed;

  LINDEN_HOST_DEVICE void operator()(LocalIndex i) const {
    const double old = b[rows[i]];
    if (i < fixed) loads[i] = old;
    b[rows[i]] = i < fixed ? changes[i] : old + changes[i];
  }
};

}  // namespace linden::kernels
