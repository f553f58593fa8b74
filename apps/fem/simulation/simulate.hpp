#pragma once

#include "linden/simulate.hpp"
#include "mesh/mesh.hpp"

namespace linden {

/// Sees the last state of a run, if there is one, while its mesh still exists.
using FieldInspector = std::function<void(const Mesh& mesh, const Vector<double>& u)>;

SimulationResult simulate(const Context& context, const Json& description, const SimulationOptions& options,
                          const FieldInspector& inspect);

}  // namespace linden
