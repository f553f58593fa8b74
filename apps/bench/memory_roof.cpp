#include "bench/memory_roof.hpp"

#include <unistd.h>

#include "bench/best_time.hpp"
#include "comm/where.hpp"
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

}  // namespace

std::int64_t stream_bytes(const Executor& executor, const Communicator& comm) {
  constexpr std::int64_t mib = 1 << 20;
  if (is_slow(executor)) return 4 * mib;
  if (!executor.is_host()) return 1024 * mib;
  const std::int64_t wanted = std::clamp(8 * last_level_cache_bytes(), 512 * mib, 2048 * mib);
  return static_cast<std::int64_t>(std::min<std::size_t>(wanted, available_host_bytes() / 4)) /
         comm.split_by_node().size();
}

template <class T>
double memory_roof(const Executor& executor, const Communicator& comm, Memory memory) {
  const Layout layout =
      layout_on(executor, comm, static_cast<LocalIndex>(stream_bytes(executor, comm) / (2 * sizeof(T))));
  const Array<T> x(executor, layout.owned(), memory), y(executor, layout.owned(), memory);
  for (T* array : {x.data(), y.data()}) map(layout, kernels::Fill<T>{1, array});
  Reduction<T> xy(layout);
  const Repetitions repetitions = is_slow(executor) ? Repetitions{1, 0} : Repetitions{4, 0.1};
  const double reading =
      best_time(layout, repetitions, [&] { xy.compute(kernels::Dot<T>{x.data(), y.data()}); });
  const double updating =
      best_time(layout, repetitions, [&] { map(layout, kernels::Axpby<T>{T(1), T(1), x.data(), y.data()}); });
  return sizeof(T) * static_cast<double>(layout.global()) * std::max(2 / reading, 3 / updating);
}

template double memory_roof<double>(const Executor&, const Communicator&, Memory);
template double memory_roof<float>(const Executor&, const Communicator&, Memory);

}  // namespace linden::bench
