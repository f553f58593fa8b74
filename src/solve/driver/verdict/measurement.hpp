#pragma once

#include <cmath>
#include <complex>
#include <span>
#include <vector>

#include "comm/communicator.hpp"

namespace linden {

/// For norms. It holds the square of any double, so fields of 1e-300 and 1e300 can be measured side by side.
using Wide = long double;

template <class W>
Wide wide_square(W value) {
  const Wide re = std::real(value), im = std::imag(value);
  return re * re + im * im;
}

/// Replaces this rank's sums of squares with the norms over all ranks. Collective.
void finish_norms(const Communicator& comm, std::span<Wide> squares);

/// Norms of a residual and of what it is compared with, all times the same `unit`.
struct ResidualNorms {
  struct Norms {
    double residual = 0, rhs = 0;
    double bound = 0;  ///< ‖|A| |x| + |b|‖
    double backward_error() const { return residual > 0 ? residual / bound : 0; }
  };
  Norms plain;
  Norms weighted;  ///< With weights on the rows that take their units out.
  double unit = 1;
  Wide solution = 0;  ///< ‖x‖, without the unit.
};

/// A norm of one field's unknowns, in the caller's units and in the equilibrated system's.
struct FieldSize {
  Wide plain = 0, scaled = 0;
};

/// One field's share of a residual, without any part that a known null space puts out of reach.
struct FieldNorms {
  Wide plain = 0;     ///< In the caller's units.
  Wide iterated = 0;  ///< In those of the system that the method works on.
  // In these three, each row of the equilibrated matrix has a size of one.
  Wide residual = 0;
  Wide source = 0;  ///< What drives the field: |b|, and |A| |x| over the other fields' unknowns.
  Wide bound = 0;   ///< |A| |x| + |b|
  FieldSize x;
  bool pooled = false;  ///< It is a collection of loose rows, such as boundary conditions.
  /// The norm of the constant that would balance its residual. A stiff inclusion's level is an error that an
  /// iteration may never meet.
  Wide level_error = 0;
};

/// How well an x solves a system. Unless the fields are told apart, all rows are one field, of which only
/// `plain`, `iterated` and `x` are measured.
struct Measurement {
  ResidualNorms norms;
  std::vector<FieldNorms> fields;

  /// One of the norms over the fields in `chosen`, or over all if that is empty.
  Wide total(Wide FieldNorms::* norm, const std::vector<bool>& chosen = {}) const;
  Wide solution() const { return norms.solution; }
};

}  // namespace linden
