#include "fem/assembly/packs.hpp"

#include <algorithm>
#include <bit>

#include "core/parallel.hpp"
#include "core/zeroed.hpp"

namespace linden {
namespace {

using kernels::tile_lanes;

constexpr LocalIndex shortest_chunk = 64, device_pack = 1 << 20;

Offset divide_up(Offset count, Offset unit) { return (count + unit - 1) / unit; }
LocalIndex whole_tiles(Offset count) {
  return static_cast<LocalIndex>(divide_up(count, tile_lanes) * tile_lanes);
}

/// Greedy colouring: each chunk of `length` nodes gets the first colour that none of its owned nodes has yet.
/// A round tries 64 colours.
std::vector<int> colour_chunks(std::span<const LocalIndex> nodes, Offset length, LocalIndex owned) {
  std::vector<int> colours(divide_up(std::ssize(nodes), length), -1);
  if (colours.size() == 1) return {0};
  for (std::size_t left = colours.size(), round = 0; left > 0; ++round) {
    Zeroed<std::uint64_t> table(owned + std::size_t{1});  // The last entry is for all ghosts.
    std::uint64_t* met = table.data();
    for (Offset chunk = 0; chunk < std::ssize(colours); ++chunk) {
      if (colours[chunk] >= 0) continue;
      const auto mine = nodes.subspan(chunk * length, std::min(length, std::ssize(nodes) - chunk * length));
      met[owned] = 0;
      std::uint64_t taken = 0;
      for (const LocalIndex node : mine) taken |= met[std::min(node, owned)];
      const int colour = std::countr_one(taken);
      if (colour == 64) continue;
      for (const LocalIndex node : mine) met[std::min(node, owned)] |= std::uint64_t{1} << colour;
      colours[chunk] = static_cast<int>(64 * round) + colour;
      --left;
    }
  }
  return colours;
}

std::vector<LocalIndex> count_chunks(const std::vector<int>& colours) {
  std::vector<LocalIndex> counts(colours.empty() ? 0 : std::ranges::max(colours) + 1);
  for (const int colour : colours) ++counts[colour];
  return counts;
}

/// The share of the threads' time that is not spent waiting for a colour to end.
double efficiency(const std::vector<int>& colours, int threads) {
  Offset rounds = 0;
  for (const LocalIndex chunks : count_chunks(colours)) rounds += divide_up(chunks, threads);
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
    return coloured ? colour_chunks(nodes, Offset{chunk_} * width(), owned)
                    : std::vector<int>(divide_up(count, chunk_));
  };
  if (executor.is_host()) {
    chunk_ = whole_tiles(options.pack > 0
                             ? std::min<Offset>(options.pack, count)
                             : std::max<Offset>(divide_up(count, Offset{8} * threads), shortest_chunk));
  }
  // Long chunks fetch the fewest rows twice; short ones leave the fewest threads idle.
  std::vector<int> colours = colour();
  while (options.pack == 0 && chunk_ >= 4 * shortest_chunk && efficiency(colours, threads) < 0.93) {
    chunk_ = whole_tiles(chunk_ / 4);
    colours = colour();
  }
  arrange(nodes, colours);

  const Offset per_launch = options.pack > 0 ? options.pack : device_pack;
  const Offset most = executor.is_host() ? count : per_launch;
  for (const Colour& run : colours_) {
    for (Offset done = 0; done < run.size; done += most) {
      packs_.push_back({static_cast<LocalIndex>(run.first_slot + done),
                        static_cast<LocalIndex>(std::min(most, run.size - done))});
    }
  }
}

void ElementPacks::arrange(std::span<const LocalIndex> nodes, const std::vector<int>& colour_of_chunk) {
  const int n = width();
  const Offset missing =
      std::ssize(colour_of_chunk) * chunk_ - std::ssize(nodes) / n;  // From the last chunk.
  std::vector<LocalIndex> next;
  LocalIndex first_chunk = 0;
  for (const LocalIndex chunks : count_chunks(colour_of_chunk)) {
    const bool short_end = std::ssize(colours_) == colour_of_chunk.back();
    const auto size = static_cast<LocalIndex>(Offset{chunks} * chunk_ - (short_end ? missing : 0));
    colours_.push_back({slots_, size, first_chunk});
    next.push_back(first_chunk);
    slots_ += whole_tiles(size);
    first_chunk += chunks;
  }
  chunk_order_.resize(colour_of_chunk.size());
  for (LocalIndex chunk = 0; chunk < first_chunk; ++chunk)
    chunk_order_[next[colour_of_chunk[chunk]]++] = chunk;

  host_nodes_.resize(Offset{slots_} * n);
  for (const Colour& colour : colours_) {
    parallel_for(whole_tiles(colour.size), [&](LocalIndex item) {
      const LocalIndex real = std::min(item, colour.size - 1), slot = colour.first_slot + item;
      const Offset element =
          Offset{chunk_order_[colour.first_chunk + real / chunk_]} * chunk_ + real % chunk_;
      LocalIndex* to = host_nodes_.data() + (nodes_of(slot) - host_nodes_.data());
      for (Offset a = 0; a < n; ++a) to[a * tile_lanes] = nodes[element * n + a];
    });
  }
}

LocalIndex ElementPacks::element_in(LocalIndex slot) const {
  const Colour& colour = *std::prev(std::ranges::upper_bound(colours_, slot, {}, &Colour::first_slot));
  const LocalIndex item = slot - colour.first_slot;
  return chunk_order_[colour.first_chunk + item / chunk_] * chunk_ + item % chunk_;
}

}  // namespace linden
