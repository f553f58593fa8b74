#pragma once

#include <cstdint>

#include "bench/best_time.hpp"
#include "fem/assembly/options.hpp"
#include "linden/solver.hpp"
#include "mesh/mesh.hpp"

namespace linden::bench {

/// The unit box with about `cells` cells, and at least one brick. If `distorted`, no two cells are alike.
/// Collective.
Mesh sample_mesh(const Executor& executor, const Communicator& comm, ElementType element, std::int64_t cells,
                 bool distorted);

struct AssemblyTiming {
  double pattern_seconds;
  Cost cost;   ///< Of an assembly that first clears the matrix.
  double sum;  ///< Of the entries, which should be the volume.
};

/// Times the matrix and right-hand side of a SUPG problem that has every term. Collective.
AssemblyTiming time_assembly(const Mesh& mesh, const AssemblyOptions& options);

struct LinearFieldRun {
  double pattern_seconds, assemble_seconds;
  Result result;
  double error;  ///< The largest at a node.
};

/// Solves for u = 2x + 3y from its values on the whole surface, once with each solver's options. Collective.
std::vector<LinearFieldRun> solve_linear_field(const Mesh& mesh, const std::vector<Json>& solvers);

}  // namespace linden::bench
