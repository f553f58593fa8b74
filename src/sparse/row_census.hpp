#pragma once

#include <vector>

#include "linden/layout.hpp"

namespace linden {

/// Counts a matrix's entries in bands of rows, to share the rows out before anyone holds them.
/// The number of bands depends on the ranks, not on the matrix.
class RowCensus {
 public:
  RowCensus(const Context& context, GlobalIndex rows);

  /// Any rank may count any row.
  void add(GlobalIndex row, Offset entries = 1) { counts_[row / band_] += entries; }

  /// A layout that gives each rank about as many entries. Collective.
  Layout balance() &&;

 private:
  const Context& context_;
  GlobalIndex rows_, band_;
  std::vector<Offset> counts_;
};

}  // namespace linden
