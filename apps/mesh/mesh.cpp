#include "mesh/mesh.hpp"

#include <cmath>

#include "core/fail.hpp"
#include "core/parallel.hpp"

namespace linden {
namespace {

std::string label(const Group& group) {
  if (group.name == std::to_string(group.number)) return group.name;
  return fmt::format("\"{}\" ({})", group.name, group.number);
}

std::string label(const NodalField& field) { return fmt::format("\"{}\"", field.name); }

template <class Item>
[[noreturn]] void refuse_name(std::string_view kind, std::string_view name, const std::vector<Item>& items) {
  std::string names;
  for (const Item& item : items) names += (names.empty() ? "" : ", ") + label(item);
  fail("the mesh has no {} \"{}\"; it has {}", kind, name, items.empty() ? "none" : names);
}

/// Groups come by falling dimension, so a surface is preferred to a curve of the same name or number.
int find_group(const std::vector<Group>& groups, std::string_view kind, std::string_view name) {
  auto found = std::ranges::find(groups, name, &Group::name);
  if (found != groups.end()) {
    const auto twin = std::ranges::find(found + 1, groups.end(), name, &Group::name);
    if (twin != groups.end() && twin->dimension == found->dimension) {
      fail("the mesh has more than one {} \"{}\"; use the numbers, {} and {}", kind, name, found->number,
           twin->number);
    }
  } else {
    found = std::ranges::find(groups, name, [](const Group& group) { return std::to_string(group.number); });
  }
  if (found == groups.end()) refuse_name(kind, name, groups);
  return static_cast<int>(found - groups.begin());
}

}  // namespace

GlobalIndex Mesh::global_cells() const {
  GlobalIndex count = 0;
  for (const CellBlock& block : cells) count += block.counted;
  return comm().sum(count);
}

int Mesh::region(std::string_view name) const { return find_group(regions, "region", name); }

int Mesh::boundary(std::string_view name) const { return find_group(boundaries, "boundary", name); }

const NodalField& Mesh::field(std::string_view name) const {
  const auto found = std::ranges::find(fields, name, &NodalField::name);
  if (found == fields.end()) refuse_name("nodal field", name, fields);
  return *found;
}

std::vector<LocalIndex> Mesh::boundary_nodes(int boundary) const {
  std::vector<LocalIndex> found;
  const auto add = [&, owned = owned_nodes()](const ElementBlock& block) {
    if (!block.in(boundary)) return;
    std::ranges::copy_if(block.nodes, std::back_inserter(found),
                         [&](LocalIndex node) { return node < owned; });
  };
  std::ranges::for_each(faces, add);
  std::ranges::for_each(marks, add);
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

void scale(Mesh& mesh, double factor) {
  if (!(factor > 0) || !std::isfinite(factor)) fail("a mesh's scale must be positive, not {}", factor);
  parallel_for(std::ssize(mesh.coordinates), [&](Offset k) { mesh.coordinates[k] *= factor; });
  for (double& x : mesh.offset) x *= factor;
}

}  // namespace linden
