#include "sparse/capacity.hpp"

#include <cmath>
#include <limits>

#include "core/fail.hpp"

namespace linden {

void require_capacity(const Communicator& comm, std::string_view what, double rows, double bytes) {
  constexpr double gib = 1 << 30, not_worth_asking = 1 << 24;
  if (bytes > not_worth_asking) {
    // Ranks on one node see the same free memory, so this stops only what has no chance.
    const double free = comm.sum(static_cast<double>(available_host_bytes()));
    if (bytes > free) {
      fail<ResourceError>("{} needs at least {:.1f} GiB of memory, and {:.1f} GiB are free", what,
                          bytes / gib, free / gib);
    }
  }
  constexpr double most_rows = std::numeric_limits<LocalIndex>::max() - 1024;
  if (rows / comm.size() > most_rows) {
    fail<ResourceError>("{} needs at least {:.0f} ranks, because each holds at most {:.0f} rows or columns",
                        what, std::ceil(rows / most_rows), most_rows);
  }
}

}  // namespace linden
