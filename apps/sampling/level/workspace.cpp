#include "sampling/level/workspace.hpp"

#include <fmt/core.h>

#include <cmath>

#include "sampling/kernels/normals.hpp"

namespace linden::sampling {

LevelWorkspace::LevelWorkspace(const Executor& executor, const MlmcLevel& level, int groups)
    : level_(level),
      math_(executor, groups),
      noise_(math_.make(level.noise_size)),
      probed_(math_.make(level.probes.rows())),
      to_coarser_(executor, level.noise_to_coarser),
      probes_(executor, level.probes),
      equation_(math_, level.equation) {
  const auto same_for_all = [&](std::span<const double> values) {
    Batch batch = math_.make(level.mesh.local_nodes());
    if (!values.empty()) math_.from_columns(std::vector(math_.systems(), values.data()), batch);
    return batch;
  };
  if (level.equation.route != EquationPlan::Route::none) nodal_.u = same_for_all(level.equation.solution);
  for (const HostVector<double>& field : level.given_fields) nodal_.fields.push_back(same_for_all(field));
  for (const MaternField& field : level.fields) samplers_.emplace_back(math_, field);
  for (const std::vector<PointFormula>& parts : level.integrals) {
    integrals_.emplace_back();
    for (const PointFormula& part : parts) integrals_.back().emplace_back(math_, part);
  }
}

void LevelWorkspace::draw(std::uint64_t seed, int stream, std::int64_t first, int count,
                          LevelWorkspace* coarser) {
  for (LevelWorkspace* workspace : {this, coarser}) {
    if (!workspace) continue;
    workspace->count_ = count;
    workspace->math_.use_groups(groups_for(count));
  }
  constexpr int rows = kernels::BatchNormals::rows_per_item;
  for (std::size_t f = 0; f < samplers_.size(); ++f) {
    math_.launch(kernels::BatchNormals{.items = (level_.noise_size + rows - 1) / rows,
                                       .stream = static_cast<std::uint32_t>(stream << 16 | f),
                                       .seed = seed,
                                       .first_sample = static_cast<std::uint64_t>(first),
                                       .normals = noise_});
    samplers_[f].draw(noise_, nodal_.fields[f]);
    if (!coarser) continue;
    math_.multiply(to_coarser_, noise_, coarser->noise_);
    coarser->samplers_[f].draw(coarser->noise_, coarser->nodal_.fields[f]);
  }
}

std::vector<SampleOutcome> LevelWorkspace::evaluate(double* values, int stride) {
  std::vector<SampleOutcome> outcomes = equation_.solve(nodal_, count_);
  if (probed_.rows > 0) {
    math_.multiply(probes_, nodal_.u, probed_);
    const HostVector<double> probed = math_.to_host(probed_);
    for (int s = 0; s < count_; ++s) {
      for (Offset p = 0; p < probed_.rows; ++p)
        values[Offset{s} * stride + p] = probed[batch_index(probed_.rows, s, p)];
    }
  }
  for (std::size_t i = 0; i < integrals_.size(); ++i) {
    PerSystem total(math_.systems());
    for (BatchedFormula& part : integrals_[i])
      std::ranges::transform(total, part.integrate(nodal_), total.begin(), std::plus());
    for (int s = 0; s < count_; ++s) {
      values[Offset{s} * stride + probed_.rows + i] = total[s];
      if (std::isfinite(total[s]) || !outcomes[s].failure.empty()) continue;
      outcomes[s].bad_input = true;
      outcomes[s].failure = fmt::format("{}: this is not a finite number everywhere in the mesh",
                                        level_.problem.integrals[i].origin.text);
    }
  }
  return outcomes;
}

std::vector<HostVector<double>> LevelWorkspace::nodal_values() const {
  std::vector<HostVector<double>> all;
  if (nodal_.u.rows > 0) all.push_back(math_.to_host(nodal_.u));
  for (std::size_t f = 0; f < samplers_.size(); ++f) all.push_back(math_.to_host(nodal_.fields[f]));
  return all;
}

}  // namespace linden::sampling
