#pragma once

// Transport problems, from a case to its results; docs/simulation.md lists the keys of both.

#include <functional>
#include <string>
#include <string_view>

#include "linden/context.hpp"
#include "linden/json.hpp"
#include "linden/solver.hpp"

namespace linden {

struct SimulationOptions {
  /// A .vtu, .pvtu or .pvd file for the solution; tables go beside it. Empty writes nothing.
  std::string output;
  /// Both are optional. Give each on all ranks or on none.
  std::function<void(std::string_view)> warn, progress;
};

struct SimulationResult {
  Status status = Status::converged;
  /// What `linden simulate --json` prints; the same on every rank.
  Json report;

  bool converged() const { return status == Status::converged; }
};

/// Reads a case file, and makes its mesh's path lead from the current folder. Collective.
Json read_case(const Context& context, const std::string& path);

/// Runs a case. Bad input throws; a missed goal is returned. Collective.
SimulationResult simulate(const Context& context, const Json& description,
                          const SimulationOptions& options = {});

}  // namespace linden
