#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/energy.hpp"
#include "dense/grid.hpp"
#include "dense/linpack/hpl_system.hpp"

namespace linden::dense {

enum class Precision { full, mixed };

/// One solve of HPL's system.
struct Case {
  GlobalIndex order = 0;
  Offset block = 0;
  GridShape grid;
  bool look_ahead = true;
  double threshold = ResidualTest::usual_threshold;
  /// The end of HPL's code for a run: depth, broadcast and panel. This one is nearest to what Linden does.
  std::string variant = "11R2C8";
};

/// What one rank's workers did in the updates.
struct RankWork {
  double core_flops = 0, device_flops = 0;
  double rate = 0;  ///< The sum of its workers', while they were at it.
};

/// Plain data, for sending.
struct Figures {
  double seconds = 0;
  ResidualTest test;
  bool passed = false;
  int refinement_steps = 0;
  Energy energy;

  double rate() const { return seconds > 0 ? hpl_flops(test.order) / seconds : 0; }
};

struct Outcome : Figures {
  std::vector<RankWork> work;  ///< By rank of the grid.
  std::vector<double> x;
};

/// Is told what is going on, and during the factorization what fraction of it is done.
using Watcher = std::function<void(std::string_view phase, double fraction)>;

/// Makes the system, times its solution, and tests that.
/// Collective over the grid.
Outcome run_case(const Case& wanted, Precision precision, const Grid& grid, Crew& crew, Options options,
                 const Watcher& watcher);

/// About the most that a rank takes, with these shares of the rows and of the columns.
double bytes_for(const Case& wanted, Precision precision, double row_share, double column_share);

}  // namespace linden::dense
