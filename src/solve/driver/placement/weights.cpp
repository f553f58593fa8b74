#include "solve/driver/placement/weights.hpp"

#include <algorithm>

#include "comm/communicator.hpp"
#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/timer.hpp"
#include "exec/gpu/device_backend.hpp"
#include "sparse/vector_math.hpp"

namespace linden {
namespace {

/// Whether this rank is the first of its node on its device. With a number of `devices`, the node's
/// device ranks form that many runs instead, so that rows move only between neighbours.
bool leads_its_device(const Layout& layout, int devices) {
  const Executor& executor = executor_of(layout);
  const Communicator peers = comm_of(layout).split_by_node().split(executor.is_host());
  if (executor.is_host()) return true;
  if (devices > 0) {
    const auto run = [&](std::int64_t rank) { return rank * devices / peers.size(); };
    return peers.rank() == 0 || run(peers.rank()) != run(peers.rank() - 1);
  }
  const std::string& address = gpu::driver_of(executor.backend()).info().pci_address;
  const std::vector<std::size_t> all = peers.all_gather(std::hash<std::string>()(address));
  return address.empty() || std::ranges::find(all, all[peers.rank()]) == all.begin() + peers.rank();
}

/// Entries a second in a pass over two vectors. Sparse products are bound by memory in the same way.
double streaming_speed(const Executor& executor) {
  constexpr LocalIndex longest = 1 << 24;
  constexpr double long_enough_seconds = 4e-3;
  for (LocalIndex size = longest >> 8;; size *= 4) {
    const Layout alone = layout_on(executor, Communicator(), size);
    Vector<double> x(alone, 1.0), y(alone, 0.0);
    double best = std::numeric_limits<double>::max();
    for (int repeat = 0; repeat < 3; ++repeat) {
      executor.synchronize();
      const Timer timer;
      axpy(1.0, x, y);
      executor.synchronize();
      best = std::min(best, timer.seconds());
    }
    if (size == longest || best > long_enough_seconds) return size / best;
  }
}

}  // namespace

std::vector<int> rank_weights(const Layout& layout, const RankOptions& options) {
  const Communicator& comm = comm_of(layout);
  if (!options.weights.empty()) {
    if (options.weights.size() != comm.size())
      fail("ranks.weights has {} numbers, but needs one for each of {} ranks", options.weights.size(),
           comm.size());
    if (std::ranges::max(options.weights) == 0) fail("ranks.weights are all zero, so no rank would solve");
    return options.weights;
  }
  const bool on_host = executor_of(layout).is_host();
  if (comm.all(on_host)) return std::vector(comm.size(), 1);
  const bool works = leads_its_device(layout, options.devices);
  if (!comm.any(on_host)) return comm.all_gather<int>(works);
  // All measure at once, since ranks that share a memory slow each other down.
  double speed = 0;
  comm.together([&] { speed = works ? streaming_speed(executor_of(layout)) : 0; });
  constexpr double fastest = 1000;
  return comm.all_gather(static_cast<int>(std::ceil(fastest * (speed / comm.max(speed)))));
}

}  // namespace linden
