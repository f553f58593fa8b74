#include "sampling/run/results.hpp"

#include "core/json_text.hpp"
#include "mesh/refine.hpp"

namespace linden::sampling {
namespace {

Json or_null(std::optional<double> value) { return value ? Json(*value) : Json(); }

Json describe(const Estimate& found, std::size_t levels) {
  const auto if_known = [&](double value, std::size_t least) {
    return levels >= least ? Json(value) : Json();
  };
  return Json::object({{"mean", if_known(found.mean, 1)},
                       {"variance", if_known(found.variance, 1)},
                       {"standard_error", if_known(found.standard_error, 1)},
                       {"bias", if_known(found.bias_bound(), 2)},
                       {"mean_rate", or_null(found.mean_rate)},
                       {"variance_rate", or_null(found.variance_rate)}});
}

Json describe(const LevelTally& level, std::span<const std::string> names) {
  Json differences = Json::object();
  for (std::size_t q = 0; q < names.size(); ++q) {
    const Moments& moments = level.quantities[q].difference;
    add_member(differences, names[q],
               Json::object({{"mean", moments.mean}, {"variance", moments.variance()}}));
  }
  return Json::object({{"refine", level.refinements},
                       {"nodes", level.nodes},
                       {"samples", level.samples},
                       {"retried", level.retried},
                       {"failed", level.failed},
                       {"seconds", level.seconds},
                       {"quantities", differences}});
}

/// Adds `sign` times the means and the variances to the mesh's fields.
void add_moments(std::span<const NodalMoments> moments, double sign, Mesh& mesh) {
  for (std::size_t f = 0; f < moments.size(); ++f) {
    for (LocalIndex node = 0; node < mesh.local_nodes(); ++node) {
      mesh.fields[2 * f].values[node] += sign * moments[f].mean[node];
      mesh.fields[2 * f + 1].values[node] += sign * moments[f].variance(node);
    }
  }
}

}  // namespace

std::vector<std::string> quantity_names(const Case& problem) {
  std::vector<std::string> names;
  names.reserve(problem.probes.size() + problem.integrals.size());
  for (const SamplePoints& probe : problem.probes) names.push_back(probe.name);
  for (const Quantity& integral : problem.integrals) {
    if (std::ranges::count(names, integral.name) > 0)
      integral.origin.refuse("a probe has this name too, and the report has one list for both");
    names.push_back(integral.name);
  }
  return names;
}

void report_statistics(const Case& problem, const RunTally& tally, const std::deque<MlmcLevel>& levels,
                       std::span<const Estimate> estimates, Json& report) {
  const std::vector<std::string> names = quantity_names(problem);
  const std::span<const LevelTally> used = usable_levels(tally);
  Json quantities = Json::object(), fields = Json::object();
  for (std::size_t q = 0; q < names.size(); ++q)
    add_member(quantities, names[q], describe(estimates[q], used.size()));
  Json table = Json::array();
  for (std::size_t l = 0; l < tally.levels.size(); ++l) {
    if (l > 0 && l >= used.size() && tally.levels[l].failed == 0) break;
    table.append(
        describe(tally.levels[l], names).set("method", l < levels.size() ? levels[l].equation.method() : ""));
  }
  const MlmcLevel& finest = levels[std::clamp<std::size_t>(used.size(), 1, levels.size()) - 1];
  for (std::size_t f = 0; f < finest.fields.size(); ++f) {
    add_member(fields, finest.fields[f].name,
               Json::object({{"smoothness", smoothness_of(problem.random[f], finest.mesh.dimension)},
                             {"method", finest.fields[f].plan->method()},
                             {"variance_error", finest.fields[f].variance_error}}));
  }
  report.set("quantities", quantities).set("levels", table);
  report.set("cost_rate", or_null(cost_rate(used))).set("fields", fields);
}

// The sum over the levels is taken from the coarsest up, and refinement interpolates it on the way.
Mesh with_moments(std::span<const LevelTally> levels, Meshes& meshes, std::span<const std::string> names) {
  Mesh mesh = meshes[levels.front().refinements];
  mesh.fields.clear();
  for (const std::string& name : names) {
    for (const char* moment : {"_mean", "_variance"})
      mesh.fields.push_back({name + moment, 1, HostVector<double>(mesh.local_nodes(), 0.0)});
  }
  for (const LevelTally& level : levels) {
    if (&level != levels.data()) {
      add_moments(level.fields.coarse, -1, mesh);
      mesh = refine(mesh);
    }
    add_moments(level.fields.fine, 1, mesh);
  }
  // Differences of estimates can undershoot.
  for (std::size_t variance = 1; variance < mesh.fields.size(); variance += 2) {
    for (double& value : mesh.fields[variance].values) value = std::max(value, 0.0);
  }
  return mesh;
}

}  // namespace linden::sampling
