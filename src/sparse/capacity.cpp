#include "sparse/capacity.hpp"

#include <cmath>
#include <limits>

#include "comm/node_memory.hpp"
#include "core/fail.hpp"

namespace linden {

void require_capacity(const Communicator& comm, std::string_view what, double rows, double bytes) {
  constexpr double gib = 1 << 30, not_worth_asking = 1 << 24;
  if (bytes > not_worth_asking) {
    const double free = comm.sum(available_bytes_per_rank(comm));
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
