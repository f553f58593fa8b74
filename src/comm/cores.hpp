#pragma once

// Which cores a rank's threads are pinned to.

#include <sched.h>

#include <vector>

#include "comm/communicator.hpp"
#include "core/affinity.hpp"

namespace linden {

struct Core {
  std::vector<int> processors;
  int domain = 0;  ///< Cores of one domain share their last cache and their NUMA node.
};

/// The node's cores, with those that share a cache next to each other; none without hwloc.
std::vector<Core> read_cores();

/// For each of `threads` that fill `cores`, the processors of its domain: consecutive threads share one.
/// Empty if the threads are too few or too many for the cores, or if there is only one domain.
std::vector<cpu_set_t> spread_over_domains(const std::vector<Core>& cores, int threads);

/// This rank's share of the cores that it may use, counting a core's threads as one; zero if that is not
/// known. Collective over the ranks of a node.
int whole_cores(const Communicator& node);

/// A processor for each of this rank's `threads`, no two ranks getting the same, and whole cores
/// before their second threads. Empty where pinning could do harm: unless the ranks that may use the
/// same cores fill them, another program may have been given the same ones. Also without hwloc, or
/// if OpenMP binds the threads itself. Collective over the ranks of a node.
std::vector<int> cores_for_threads(const Communicator& node, int threads);

/// Under the same conditions, a domain for each of this rank's `threads`. That keeps a thread beside the
/// memory that it touched first, and still lets the system move it out of another program's way.
std::vector<cpu_set_t> domains_for_threads(const Communicator& node, int threads);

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
