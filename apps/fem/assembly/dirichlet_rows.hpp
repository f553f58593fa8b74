#pragma once

#include <span>
#include <vector>

#include "comm/halo.hpp"
#include "exec/array.hpp"
#include "mesh/mesh.hpp"
#include "sparse/csr.hpp"

namespace linden {

/// The owned nodes of some of `Mesh::boundaries`, in increasing order.
std::vector<LocalIndex> owned_boundary_nodes(const Mesh& mesh, std::span<const int> boundaries);

/// Symmetric elimination of Dirichlet nodes: takes their rows and columns out of a matrix, and keeps them.
/// Its work and memory grow with the number of those nodes, not with the mesh.
class DirichletRows {
 public:
  /// `nodes` are owned, and increase. Collective.
  DirichletRows(std::shared_ptr<const Halo> halo, const Pattern& owned, const Pattern& ghost,
                std::vector<LocalIndex> nodes);

  std::span<const LocalIndex> nodes() const { return {rows_.data(), static_cast<std::size_t>(count_)}; }

  /// Works on host memory. A Dirichlet row keeps only a diagonal entry, equal to its largest magnitude.
  void eliminate(double* owned_values, double* ghost_values);
  /// Lifts the `values` of `nodes()` into the right-hand side `b`, which is in the executor's memory.
  /// Collective.
  void impose(std::span<const double> values, double* b);
  /// (A u − b) in each Dirichlet row as it was before the elimination; `u` has the ghosts too.
  std::vector<double> residuals(std::span<const double> u) const;

 private:
  struct Entry {
    Offset position;    ///< In the owned block or the ghost block, as the column says.
    LocalIndex column;  ///< A local node.
    double value;
  };
  std::span<Entry> entries_of(LocalIndex i) {
    return {entries_.data() + offsets_[i], entries_.data() + offsets_[i + 1]};
  }

  std::shared_ptr<const Halo> halo_;
  LocalIndex count_;
  /// The Dirichlet rows, with all their entries; then the free rows next to them, with their Dirichlet
  /// columns.
  std::vector<LocalIndex> rows_;
  std::vector<Offset> offsets_{0};
  HostVector<Entry> entries_;
  std::vector<double> diagonal_;
  HostVector<double> given_;  ///< At each local node; only the Dirichlet ones are read.
  Array<const LocalIndex> device_rows_;
  Array<double> loads_;
};

}  // namespace linden
