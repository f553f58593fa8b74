#pragma once

// Which cores a rank's threads are pinned to.

#include <sched.h>

#include <vector>

#include "comm/communicator.hpp"

namespace linden {

/// This rank's share of the cores that it may use, counting a core's threads as one; zero if that is not
/// known. Collective over the ranks of a node.
int whole_cores(const Communicator& node);

/// A processor for each of this rank's `threads`, no two ranks getting the same, and whole cores
/// before their second threads. Empty where pinning could do harm: unless the ranks that may use the
/// same cores fill them, another program may have been given the same ones. Also without hwloc, or
/// if OpenMP binds the threads itself. Collective over the ranks of a node.
std::vector<int> cores_for_threads(const Communicator& node, int threads);

/// Keeps the calling thread on one processor while it lives; with a negative one it does nothing.
class Pinned {
 public:
  explicit Pinned(int processor);
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;
  ~Pinned();

 private:
  cpu_set_t before_;
  bool pinned_ = false;
};

}  // namespace linden
