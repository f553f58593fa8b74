#pragma once

#include <limits>
#include <utility>

#include "core/fail.hpp"
#include "sparse/csr.hpp"

namespace linden::sampling {

/// Builds a sparse matrix in compressed columns. Once columns have their room, threads may fill them at once.
class ColumnBuilder {
 public:
  explicit ColumnBuilder(LocalIndex rows) : transposed_{.columns = rows} {}

  /// Declares `count` more columns of one length, for `allocate`.
  void declare(Offset count, Offset length) {
    if (transposed_.rows() + count > std::numeric_limits<LocalIndex>::max())
      fail<ResourceError>("the mesh has too many cells for one rank to sample; refine less");
    for (Offset k = 0; k < count; ++k) transposed_.offsets.push_back(transposed_.offsets.back() + length);
  }
  void allocate() {
    transposed_.indices.resize(transposed_.offsets.back());
    values_.resize(transposed_.offsets.back());
  }
  /// Declares and allocates columns, and returns the position of their first entry.
  Offset extend(Offset count, Offset length) {
    const Offset first = transposed_.offsets.back();
    declare(count, length);
    allocate();
    return first;
  }

  /// The position of a column's first entry.
  Offset start(Offset column) const { return transposed_.offsets[column]; }
  /// A column's entries must be in the order of their rows.
  void put(Offset position, Offset row, double value) {
    transposed_.indices[position] = static_cast<LocalIndex>(row);
    values_[position] = value;
  }
  Csr<double> finish() { return transpose(Csr<double>(std::move(transposed_), std::move(values_))); }

 private:
  Pattern transposed_;
  HostVector<double> values_;
};

}  // namespace linden::sampling
