#pragma once

#include "core/options.hpp"

namespace linden {

struct MultigridOptions {
  enum class Coarsening { automatic, aggregation, classical, pairwise };
  enum class Cycle { automatic, v, w, k };
  enum class Smoother { automatic, chebyshev, l1_jacobi, gauss_seidel };
  enum class Precision { automatic, single, full };

  Coarsening coarsening = Coarsening::automatic;
  Cycle cycle = Cycle::automatic;
  Smoother smoother = Smoother::automatic;
  Precision precision = Precision::automatic;
  int sweeps = 0;
  double strength = 0;
  int block_size = 0;
  int pairings = 2;
  int coarse_rows = 200;
  int max_levels = 25;

  void describe(OptionReader& v) {
    v("coarsening", coarsening, {"auto", "aggregation", "classical", "pairwise"},
      "Smoothed aggregation, PMIS with extended+i interpolation, or unsmoothed pairs");
    v("cycle", cycle, {"auto", "v", "w", "k"},
      "auto is k with pairwise coarsening, else v; k needs a flexible method");
    v("smoother", smoother, {"auto", "chebyshev", "l1_jacobi", "gauss_seidel"},
      "auto is chebyshev for a Hermitian matrix, else l1_jacobi");
    v("precision", precision, {"auto", "single", "full"},
      "Of the cycle; auto is single where the entries' range makes that safe");
    v("sweeps", sweeps, {0, 8}, "Smoothing steps before, and after, each coarse correction; 0 picks them");
    v("strength", strength, {0, 1},
      "The share of its row's largest coupling from which one counts as strong; 0 picks it");
    v("block_size", block_size, {0, 32}, "Consecutive unknowns that share a node; 0 finds it");
    v("pairings", pairings, {1, 3}, "Rounds of pairing for each level of pairwise coarsening");
    v("coarse_rows", coarse_rows, {1, 2000}, "A level with at most this many rows is solved directly");
    v("max_levels", max_levels, {1, 50}, "The most levels");
  }
};

}  // namespace linden
