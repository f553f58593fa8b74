#pragma once

#include <iosfwd>
#include <memory>
#include <string>

#include "linden/json.hpp"
#include "linden/types.hpp"

namespace linden {

class Communicator;
class Executor;

struct ContextOptions {
  std::string backend = "auto";  ///< auto, cpu, reference, cuda, hip, sycl or emulated.
  int threads = 0;               ///< 0: OMP_NUM_THREADS if set, else this rank's share of the cores.
};

/// Where work runs: the ranks, the back end and the threads. Making one is collective. It starts
/// MPI if a launcher started the program, and sets the calling thread's OpenMP thread count.
class Context {
 public:
  explicit Context(const ContextOptions& options = {});
  /// Takes `--backend NAME`, `--threads N` and each `--set KEY.PATH=VALUE`; ignores the rest.
  Context(int argc, const char* const* argv);
  /// On some of the ranks; see linden/mpi.hpp.
  Context(const Communicator& comm, const ContextOptions& options);

  int rank() const;
  int ranks() const;
  int threads() const;
  /// What `--set` gave, ready for `make_solver`.
  const Json& options() const;
  /// Standard output on the first rank; on the others it discards.
  std::ostream& out() const;

  const Communicator& comm() const;
  /// The executor for a system of `rows` rows over all ranks. Only `auto` depends on the size.
  /// Collective.
  const Executor& executor_for(GlobalIndex rows) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace linden
