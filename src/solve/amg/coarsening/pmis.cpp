#include <atomic>

#include "comm/where.hpp"
#include "core/hash.hpp"
#include "core/parallel.hpp"
#include "solve/amg/coarsening/prolongators.hpp"

namespace linden {
namespace {

enum State : std::uint8_t { undecided, fine, coarse };

/// How many nodes depend on each, in the high bits, and a tie-breaker that only its index decides.
HostVector<std::uint32_t> measures(const Strength& strength) {
  const Halo& halo = *strength.halo;
  HostVector<std::uint32_t> measure = filled<std::uint32_t>(halo.extent(), 0);
  const std::vector<LocalIndex> cuts = split_rows(strength.graph->offsets);
  std::vector<std::vector<LocalIndex>> outside(cuts.size() - 1);
  for_each_range(cuts, [&](int part, LocalIndex begin, LocalIndex end) {
    for (LocalIndex i = begin; i < end; ++i) {
      strength.for_each_strong(i, [&](LocalIndex j, int /*weight*/) {
        if (j >= begin && j < end) {
          ++measure[j];
        } else {
          outside[part].push_back(j);
        }
      });
    }
  });
  for_each_part(std::ssize(outside), [&](int part) {
    for (const LocalIndex j : outside[part])
      std::atomic_ref(measure[j]).fetch_add(1, std::memory_order_relaxed);
  });
  halo.scatter_reverse(measure, [](std::uint32_t& mine, std::uint32_t theirs) { mine += theirs; });
  parallel_for(strength.nodes(), [&](LocalIndex i) {
    if (measure[i] > 0) measure[i] = std::min(measure[i], 255U) << 24 | mix(halo.global(i)) >> 40;
  });
  halo.scatter_forward(measure);
  return measure;
}

}  // namespace

HostVector<GlobalIndex> split_pmis(const Strength& strength) {
  const Halo& halo = *strength.halo;
  const HostVector<std::uint32_t> measure = measures(strength);
  HostVector<State> state(halo.extent());
  HostVector<std::uint8_t> beaten = filled<std::uint8_t>(halo.extent(), 0);
  const std::vector<LocalIndex> cuts = split_rows(strength.graph->offsets);
  std::vector<HostVector<LocalIndex>> open(cuts.size() - 1);
  for_each_range(cuts, [&](int part, LocalIndex begin, LocalIndex end) {
    open[part].reserve(end - begin);
    for (LocalIndex i = begin; i < end; ++i) {
      state[i] = measure[i] > 0 && strength.largest[i] > 0 ? undecided : fine;
      if (state[i] == undecided) open[part].push_back(i);
    }
  });
  const auto for_each_open = [&](const auto& visit) {
    for_each_part(std::ssize(open),
                  [&](int part) { std::for_each(open[part].begin(), open[part].end(), visit); });
  };
  const auto any_open = [&] {
    return std::any_of(open.begin(), open.end(), [](const auto& nodes) { return !nodes.empty(); });
  };

  while (comm_of(halo.layout()).any(any_open())) {
    halo.scatter_forward(state);
    for_each_open([&](LocalIndex i) { beaten[i] = 0; });
    std::fill(beaten.begin() + strength.nodes(), beaten.end(), 0);
    for_each_open([&](LocalIndex i) {
      strength.for_each_strong(i, [&](LocalIndex j, int /*weight*/) {
        if (state[j] != undecided) return;
        const bool wins =
            measure[i] != measure[j] ? measure[i] > measure[j] : halo.global(i) > halo.global(j);
        std::atomic_ref(beaten[wins ? j : i]).store(1, std::memory_order_relaxed);
      });
    });
    halo.scatter_reverse(beaten, [](std::uint8_t& mine, std::uint8_t theirs) { mine |= theirs; });
    for_each_open([&](LocalIndex i) { state[i] = beaten[i] ? undecided : coarse; });
    halo.scatter_forward(state);
    for_each_open([&](LocalIndex i) {
      bool depends_on_coarse = false;
      strength.for_each_strong(
          i, [&](LocalIndex j, int /*weight*/) { depends_on_coarse |= state[j] == coarse; });
      beaten[i] = depends_on_coarse;
    });
    for_each_part(std::ssize(open), [&](int part) {
      std::erase_if(open[part], [&](LocalIndex i) {
        if (state[i] == undecided && beaten[i]) state[i] = fine;
        return state[i] != undecided;
      });
    });
  }
  HostVector<GlobalIndex> roots(strength.nodes());
  parallel_for(strength.nodes(), [&](LocalIndex i) { roots[i] = state[i] == coarse ? halo.global(i) : -1; });
  return roots;
}

}  // namespace linden
