#include "fem/simulation/model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "comm/where.hpp"
#include "core/parallel.hpp"
#include "fem/case/binding.hpp"
#include "fem/kernels/dirichlet.hpp"
#include "sparse/vector_kernels.hpp"
#include "sparse/vector_math.hpp"

namespace linden {

HostVector<double> with_ghosts(const Mesh& mesh, const Vector<double>& values, const char* name) {
  require_layout(name, values.layout(), mesh.layout());
  HostVector<double> all(mesh.local_nodes());
  executor_of(mesh.layout())
      .copy(all.data(), values.data(), mesh.owned_nodes() * sizeof(double), Direction::to_host);
  mesh.halo->scatter_forward(all);
  return all;
}

Model::Model(const Case& problem, const Mesh& mesh)
    : problem_(problem),
      mesh_(mesh),
      equation_(bind_equation(problem, mesh)),
      fields_(bind_fields(problem, mesh)),
      assembler_(mesh, equation_, problem.assembly) {
  for (std::size_t i = 0; i < fields_.size(); ++i) assembler_.set_field(static_cast<int>(i), fields_[i]);

  const std::span<const LocalIndex> fixed = assembler_.dirichlet_nodes();
  dirichlet_nodes_ = upload(executor_of(layout()), std::vector(fixed.begin(), fixed.end()));
  staged_ = Array<double>(executor_of(layout()), fixed.size());
  replaced_ = Array<double>(executor_of(layout()), fixed.size());
  std::vector<bool> taken(fixed.size());
  for (std::size_t i = problem.boundaries.size(); i-- > 0;) {
    const Condition& given = problem.boundaries[i];
    const std::optional<Formula>& value = given.value;
    if (!value) continue;
    DirichletPart& part = dirichlet_parts_.emplace_back(DirichletPart{{given.origin, "value", *value}, {}});
    for (const LocalIndex node : mesh.boundary_nodes(mesh.boundary(given.boundary))) {
      const auto place = static_cast<LocalIndex>(std::ranges::lower_bound(fixed, node) - fixed.begin());
      if (!taken[place]) part.places.push_back(place);
      taken[place] = true;
    }
  }
}

bool Model::has_flow() const {
  return std::ranges::any_of(equation_.materials, [](const Material& material) {
    return !std::ranges::all_of(material.velocity, &Formula::is_zero);
  });
}

void Model::set_field(int index, HostVector<double> values) {
  assembler_.set_field(index, values);
  fields_[index] = std::move(values);
}

double Model::at_node(const Quantity& quantity, const HostFormula& formula, LocalIndex node,
                      double time) const {
  const auto [x, y, z] = mesh_.position(node);
  std::array<double, variable::count> variables{x, y, z};
  for (std::size_t i = 0; i < fields_.size(); ++i) variables[variable::first_field + i] = fields_[i][node];
  const double value = formula(variables.data());
  if (!std::isfinite(value)) {
    quantity.origin.refuse(fmt::format("this is not a finite number at ({:.6g}, {:.6g}, {:.6g}){}", x, y, z,
                                       problem_.time ? fmt::format(" when t = {:.6g}", time) : ""));
  }
  return value;
}

HostVector<double> Model::at_nodes(const Quantity& quantity, double time) const {
  HostVector<double> values(mesh_.owned_nodes());
  mesh_.comm().together([&] {
    const HostFormula formula(quantity.formula.with(variable::t, time));
    parallel_for(mesh_.owned_nodes(),
                 [&](LocalIndex node) { values[node] = at_node(quantity, formula, node, time); });
  });
  return values;
}

std::vector<double> Model::dirichlet_values(double time) const {
  const std::span<const LocalIndex> fixed = assembler_.dirichlet_nodes();
  std::vector<double> values(fixed.size());
  mesh_.comm().together([&] {
    for (const DirichletPart& part : dirichlet_parts_) {
      const HostFormula formula(part.value.formula.with(variable::t, time));
      for (const LocalIndex place : part.places)
        values[place] = at_node(part.value, formula, fixed[place], time);
    }
  });
  return values;
}

std::vector<double> Model::dirichlet_part(const Vector<double>& u) const {
  std::vector<double> values(staged_.size());
  if (values.empty()) return values;
  const Executor& executor = executor_of(layout());
  executor.map(static_cast<LocalIndex>(values.size()),
               kernels::Gather<double>{.from = dirichlet_nodes_.data(), .x = u.data(), .y = staged_.data()});
  executor.copy(values.data(), staged_.data(), staged_.bytes(), Direction::to_host);
  return values;
}

void Model::impose(std::span<const double> dirichlet_values, Vector<double>& u) const {
  if (dirichlet_values.empty()) return;
  const Executor& executor = executor_of(layout());
  executor.copy(staged_.data(), dirichlet_values.data(), staged_.bytes(), Direction::to_device);
  const auto count = static_cast<LocalIndex>(dirichlet_values.size());
  executor.map(count, kernels::ImposeDirichlet{.rows = dirichlet_nodes_.data(),
                                               .changes = staged_.data(),
                                               .b = u.data(),
                                               .loads = replaced_.data(),
                                               .fixed = count});
}

}  // namespace linden
