#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "exec/array.hpp"
#include "fem/assembly/dirichlet_rows.hpp"
#include "fem/assembly/packs.hpp"
#include "linden/matrix.hpp"

namespace linden {

/// The sparsity pattern of some sets of elements, the values that they are scattered into, and the matrices
/// that are made from those.
class MatrixStore {
 public:
  /// Finds the pattern, uploads `sets` to the executor that will scatter them, and allocates the first
  /// matrix.
  MatrixStore(Executor executor, std::shared_ptr<const Halo> halo, std::span<ElementPacks> sets);

  /// Collective.
  DirichletRows dirichlet_rows(std::vector<LocalIndex> nodes) const;

  /// Starts a matrix of zeros, and points `target` at it.
  void begin(kernels::ScatterTarget& target);
  /// Gives `target` the scatter positions of one of the sets.
  void select(std::size_t set, kernels::ScatterTarget& target) const;
  /// Ends the matrix. A device's values are copied to the host, where a Matrix keeps its entries. Collective.
  Matrix<double> finish(DirichletRows& fixed);

 private:
  /// The owned or the ghost columns.
  class Block {
   public:
    Block(const Executor& executor, const std::shared_ptr<const Pattern>& pattern);
    double* begin(const Executor& executor);
    double* finish(const Executor& executor);
    const Csr<double>& entries() const { return entries_; }
    const Offset* offsets() const { return offsets_.data(); }

   private:
    double* host_values() { return const_cast<double*>(entries_.values().data()); }

    Csr<double> entries_;  ///< Written only while nothing else holds its values.
    bool cleared_ = true;
    Array<const Offset> offsets_;
    Array<double> device_values_;
  };
  struct SetPositions {
    Array<const std::uint8_t> bytes;
    Array<const LocalIndex> wide;
  };

  Executor executor_;
  std::shared_ptr<const Halo> halo_;
  std::vector<SetPositions> places_;
  std::optional<Block> owned_, ghost_;
};

}  // namespace linden
