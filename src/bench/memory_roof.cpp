#include "bench/memory_roof.hpp"

#include <unistd.h>

#include "bench/best_time.hpp"
#include "sparse/vector_math.hpp"

namespace linden::bench {
namespace {

std::int64_t last_level_cache_bytes() {
#ifdef _SC_LEVEL3_CACHE_SIZE
  return sysconf(_SC_LEVEL3_CACHE_SIZE);
#else
  return 0;
#endif
}

/// For this rank's two arrays together.
std::int64_t stream_bytes(const Executor& executor, const Communicator& comm) {
  constexpr std::int64_t mib = 1 << 20;
  if (is_slow(executor)) return 4 * mib;
  if (!executor.is_host()) return 1024 * mib;
  const std::int64_t wanted = std::clamp(8 * last_level_cache_bytes(), 512 * mib, 2048 * mib);
  return static_cast<std::int64_t>(std::min<std::size_t>(wanted, available_host_bytes() / 4)) /
         comm.split_by_node().size();
}

}  // namespace

double memory_roof(const Executor& executor, const Communicator& comm) {
  const Layout layout(executor, comm,
                      static_cast<LocalIndex>(stream_bytes(executor, comm) / (2 * sizeof(double))));
  Vector<double> x(layout, 1.0), y(layout, 1.0);
  Totals<double> xy(layout);
  const Effort effort = is_slow(executor) ? Effort{1, 0} : Effort{4, 0.1};
  const double array_bytes = sizeof(double) * static_cast<double>(layout.global());
  return std::max(2 * array_bytes / best_time(layout, effort, [&] { dot(x, y, xy); }),
                  3 * array_bytes / best_time(layout, effort, [&] { axpy(1.0, x, y); }));
}

}  // namespace linden::bench
