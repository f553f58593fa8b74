#pragma once

#include <functional>

#include "sparse/ghosted_csr.hpp"

namespace linden {

/// The ranks that still have rows, as multigrid's set-up goes down the levels. A rank that agglomeration
/// empties leaves the communicator, and joins no collective of any coarser level. The first rank never
/// leaves.
class ActiveRanks {
 public:
  explicit ActiveRanks(const Communicator& all) : all_(all), active_(all) {}

  /// A on the ranks that own its rows; each of the others gets a matrix of its own with no rows. Every rank
  /// keeps its local numbering, so the transfer operators fit the vectors of either form. Collective over A's
  /// ranks.
  template <class T>
  GhostedCsr<T> narrow(GhostedCsr<T> A);
  bool has_left() const { return has_left_; }

  /// Runs the `setup` that calls `narrow`. An error of the active ranks is thrown on all. Collective.
  void run(const std::function<void()>& setup);

 private:
  Communicator all_, active_;
  bool has_left_ = false;
};

}  // namespace linden
