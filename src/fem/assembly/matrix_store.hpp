#pragma once

#include "exec/array.hpp"
#include "fem/assembly/fixed_rows.hpp"
#include "kernels/assembly/elements.hpp"
#include "linden/matrix.hpp"

namespace linden {

/// The values that elements are added to, and the matrices that are made from them.
class MatrixStore {
 public:
  /// Room for the first matrix is taken and cleared here, with the pattern.
  MatrixStore(std::shared_ptr<const Halo> halo, const std::shared_ptr<const Pattern>& owned,
              const std::shared_ptr<const Pattern>& ghost);

  const Pattern& owned_pattern() const { return *owned_.entries().pattern(); }
  const Pattern& ghost_pattern() const { return *ghost_.entries().pattern(); }

  /// Starts a matrix of zeros, and points `target` at it.
  void begin(kernels::Target& target);
  /// Ends it. A device's values are copied to the host, where a Matrix keeps its entries. Collective.
  Matrix<double> finish(FixedRows& fixed);

 private:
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

  std::shared_ptr<const Halo> halo_;
  Block owned_, ghost_;
};

}  // namespace linden
