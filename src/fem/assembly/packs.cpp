#include "fem/assembly/packs.hpp"

#include <algorithm>
#include <bit>

#include "core/parallel.hpp"
#include "core/zeroed.hpp"

namespace linden {
namespace {

using kernels::tile_lanes;

constexpr LocalIndex shortest_turn = 64, device_pack = 1 << 20;

Offset divide_up(Offset count, Offset unit) { return (count + unit - 1) / unit; }
LocalIndex whole_tiles(Offset count) {
  return static_cast<LocalIndex>(divide_up(count, tile_lanes) * tile_lanes);
}

/// Gives each run of `length` nodes the first colour that none of its owned nodes has met, 64 colours a
/// round.
std::vector<int> colour_turns(std::span<const LocalIndex> nodes, Offset length, LocalIndex owned) {
  std::vector<int> colours(divide_up(std::ssize(nodes), length), -1);
  if (colours.size() == 1) return {0};
  for (std::size_t left = colours.size(), round = 0; left > 0; ++round) {
    Zeroed<std::uint64_t> table(owned + std::size_t{1});  // The last entry is for all ghosts.
    std::uint64_t* met = table.data();
    for (Offset turn = 0; turn < std::ssize(colours); ++turn) {
      if (colours[turn] >= 0) continue;
      const auto mine = nodes.subspan(turn * length, std::min(length, std::ssize(nodes) - turn * length));
      std::uint64_t taken = met[owned] = 0;
      for (const LocalIndex node : mine) taken |= met[std::min(node, owned)];
      const int colour = std::countr_one(taken);
      if (colour == 64) continue;
      for (const LocalIndex node : mine) met[std::min(node, owned)] |= std::uint64_t{1} << colour;
      colours[turn] = static_cast<int>(64 * round) + colour;
      --left;
    }
  }
  return colours;
}

std::vector<LocalIndex> count_turns(const std::vector<int>& colours) {
  std::vector<LocalIndex> counts(colours.empty() ? 0 : std::ranges::max(colours) + 1);
  for (const int colour : colours) ++counts[colour];
  return counts;
}

/// The share of the threads' time that is not spent waiting for a colour to end.
double efficiency(const std::vector<int>& colours, int threads) {
  Offset rounds = 0;
  for (const LocalIndex turns : count_turns(colours)) rounds += divide_up(turns, threads);
  return static_cast<double>(colours.size()) / static_cast<double>(rounds * threads);
}

}  // namespace

ElementPacks::ElementPacks(const Executor& executor, ElementType type, std::span<const LocalIndex> nodes,
                           LocalIndex owned, const AssemblyOptions& options)
    : type_(type) {
  const Offset count = std::ssize(nodes) / width();
  if (count == 0) return;
  const int threads = executor.info().kind == BackendInfo::Kind::cpu ? thread_count() : 1;
  const bool coloured =
      options.scatter == AssemblyOptions::Scatter::colours && (threads > 1 || !executor.is_host());
  const auto colour = [&] {
    return coloured ? colour_turns(nodes, Offset{turn_} * width(), owned)
                    : std::vector<int>(divide_up(count, turn_));
  };
  if (executor.is_host()) {
    turn_ = whole_tiles(options.pack > 0
                            ? std::min<Offset>(options.pack, count)
                            : std::max<Offset>(divide_up(count, Offset{8} * threads), shortest_turn));
  }
  // Long turns fetch the fewest rows twice; short ones leave the fewest threads idle.
  std::vector<int> colours = colour();
  while (options.pack == 0 && turn_ >= 4 * shortest_turn && efficiency(colours, threads) < 0.93) {
    turn_ = whole_tiles(turn_ / 4);
    colours = colour();
  }
  arrange(nodes, colours);

  const Offset most = executor.is_host() ? count : options.pack > 0 ? options.pack : device_pack;
  for (const Colour& run : colours_) {
    for (Offset done = 0; done < run.size; done += most) {
      packs_.push_back({static_cast<LocalIndex>(run.first_slot + done),
                        static_cast<LocalIndex>(std::min(most, run.size - done))});
    }
  }
}

void ElementPacks::arrange(std::span<const LocalIndex> nodes, const std::vector<int>& colour_of_turn) {
  const int n = width();
  const Offset missing = std::ssize(colour_of_turn) * turn_ - std::ssize(nodes) / n;  // From the last turn.
  std::vector<LocalIndex> next;
  LocalIndex first_turn = 0;
  for (const LocalIndex turns : count_turns(colour_of_turn)) {
    const bool short_end = std::ssize(colours_) == colour_of_turn.back();
    const auto size = static_cast<LocalIndex>(Offset{turns} * turn_ - (short_end ? missing : 0));
    colours_.push_back({slots_, size, first_turn});
    next.push_back(first_turn);
    slots_ += whole_tiles(size);
    first_turn += turns;
  }
  turn_order_.resize(colour_of_turn.size());
  for (LocalIndex turn = 0; turn < first_turn; ++turn) turn_order_[next[colour_of_turn[turn]]++] = turn;

  host_nodes_.resize(Offset{slots_} * n);
  for (const Colour& colour : colours_) {
    parallel_for(whole_tiles(colour.size), [&](LocalIndex item) {
      const LocalIndex real = std::min(item, colour.size - 1), slot = colour.first_slot + item;
      const Offset element = Offset{turn_order_[colour.first_turn + real / turn_]} * turn_ + real % turn_;
      LocalIndex* to = host_nodes_.data() + (nodes_of(slot) - host_nodes_.data());
      for (Offset a = 0; a < n; ++a) to[a * tile_lanes] = nodes[element * n + a];
    });
  }
}

LocalIndex ElementPacks::element_in(LocalIndex slot) const {
  const Colour& colour = *std::prev(std::ranges::upper_bound(colours_, slot, {}, &Colour::first_slot));
  const LocalIndex item = slot - colour.first_slot;
  return turn_order_[colour.first_turn + item / turn_] * turn_ + item % turn_;
}

}  // namespace linden
