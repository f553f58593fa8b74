#pragma once

// From the start of a case to its end. Every call is collective.

#include <functional>
#include <optional>

#include "fem/simulation/state_solver.hpp"

namespace linden {

/// What enters through each of the mesh's boundaries, and the terms of the whole body's balance.
struct Flows {
  std::vector<double> boundaries;
  double inflow = 0, production = 0, storage = 0;
};

/// The last state that was reached.
struct Snapshot {
  Vector<double> u;
  double time = 0;
  std::int64_t steps = 0;
  std::optional<Flows> flows;  ///< Set if the run met its goal.
};

Snapshot solve_steady(Model& model, StateSolver& solver, PhaseTimes& seconds);

/// `observe` sees the initial state and each finished step.
Snapshot solve_transient(Model& model, const TimeSteps& steps, StateSolver& solver, PhaseTimes& seconds,
                         const std::function<void(const Snapshot&)>& observe);

}  // namespace linden
