#pragma once

#include <span>
#include <vector>

#include "comm/halo.hpp"
#include "exec/array.hpp"
#include "sparse/csr.hpp"

namespace linden {

/// Takes the rows and columns of fixed nodes out of a matrix, and keeps them. Its work and memory go with the
/// number of those nodes, not with the mesh.
class FixedRows {
 public:
  /// `nodes` are owned, and increase. Collective.
  FixedRows(std::shared_ptr<const Halo> halo, const Pattern& owned, const Pattern& ghost,
            std::vector<LocalIndex> nodes);

  std::span<const LocalIndex> nodes() const { return {rows_.data(), static_cast<std::size_t>(fixed_)}; }

  /// On the host. A fixed row is left with its largest magnitude on the diagonal.
  void take_out(double* owned_values, double* ghost_values);
  /// Completes the right-hand side `b`, which is in the executor's memory. Collective.
  void impose(std::span<const double> values, double* b);
  /// (A u − b) in each fixed row as it was assembled; `u` has the ghosts too.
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
  LocalIndex fixed_;
  /// The fixed rows with all their entries, and then the free rows that have fixed columns, with just those.
  std::vector<LocalIndex> rows_;
  std::vector<Offset> offsets_{0};
  HostVector<Entry> entries_;
  std::vector<double> diagonal_;
  HostVector<double> given_;  ///< At each local node; only the fixed ones are read.
  Array<const LocalIndex> device_rows_;
  Array<double> loads_;
};

}  // namespace linden
