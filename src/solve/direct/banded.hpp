#pragma once

#include <memory>

#include "graph/pattern.hpp"
#include "solve/direct/factors.hpp"

namespace linden::direct {

/// The diagonals that hold entries, below and above the main one.
struct Bandwidths {
  LocalIndex lower = 0, upper = 0;

  /// For each row of the factors, with room for the fill of interchanges.
  Offset stored() const { return Offset{lower} + 2 * Offset{upper} + 1; }
};

Bandwidths bandwidths(const Pattern& B);

/// LU with partial pivoting in band storage, like LAPACK's xGBTF2. It needs no ordering.
template <class S>
std::unique_ptr<Factors<S>> banded_factors(std::shared_ptr<const Pattern> B, Bandwidths band);

}  // namespace linden::direct
