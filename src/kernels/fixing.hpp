#pragma once

#include "kernels/arithmetic.hpp"

namespace linden::kernels {

/// Brings fixed values into a right-hand side. The first `fixed` rows are replaced, and what they held is
/// kept in `loads`; the others are added to.
struct ImposeValues {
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
