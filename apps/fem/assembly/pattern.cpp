#include "fem/assembly/pattern.hpp"

#include <algorithm>
#include <limits>

#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "core/zeroed.hpp"
#include "mesh/buckets.hpp"

namespace linden {
namespace {

using kernels::tile_lanes;

/// Numbers the slots of all sets one after another. Returns each set's first, then their count.
std::vector<Offset> first_slots(std::span<const ElementPacks> sets) {
  std::vector<Offset> starts{0};
  for (const ElementPacks& set : sets) starts.push_back(starts.back() + set.slots());
  if (starts.back() > std::numeric_limits<std::uint32_t>::max())
    fail<ResourceError>("one rank has {} cells and faces, which is too many: use more ranks", starts.back());
  return starts;
}

/// The elements around each owned node.
class Incidence {
 public:
  Incidence(std::span<const ElementPacks> sets, LocalIndex owned)
      : sets_(sets),
        starts_(first_slots(sets)),
        slots_(owned, [&](const auto& put) { for_each_corner(owned, put); }) {}

  std::span<const Offset> offsets() const { return slots_.offsets; }

  /// Calls `body(set, slot, nodes, n)`, where node a is `nodes[a * tile_lanes]`.
  template <class Body>
  void around(LocalIndex node, const Body& body) const {
    std::size_t set = 0;
    for (const std::uint32_t number : slots_[node]) {
      if (number >= starts_[set + 1]) set = std::ranges::upper_bound(starts_, number) - starts_.begin() - 1;
      const auto slot = static_cast<LocalIndex>(number - starts_[set]);
      body(set, slot, sets_[set].nodes_of(slot), sets_[set].width());
    }
  }

 private:
  /// Each thread reads all elements and keeps to its own nodes, so it needs no atomics.
  template <class Body>
  void for_each_corner(LocalIndex owned, const Body& body) const {
    const int parts = std::min(parts_for(owned), 8);
    for_each_part(parts, [&](int part) {
      const Offset low = Offset{owned} * part / parts, high = Offset{owned} * (part + 1) / parts;
      for (std::size_t set = 0; set < sets_.size(); ++set) {
        const Offset n = sets_[set].width();
        for (const auto [first, size] : sets_[set].packs()) {
          for (LocalIndex slot = first; slot < first + size; ++slot) {
            const LocalIndex* nodes = sets_[set].nodes_of(slot);
            for (Offset a = 0; a < n; ++a) {
              const LocalIndex node = nodes[a * tile_lanes];
              if (node >= low && node < high) body(node, static_cast<std::uint32_t>(starts_[set] + slot));
            }
          }
        }
      }
    });
  }

  std::span<const ElementPacks> sets_;
  std::vector<Offset> starts_;
  meshing::Buckets<std::uint32_t> slots_;
};

/// One thread's workspace for listing the distinct neighbours of a node.
class Neighbours {
 public:
  Neighbours(const Incidence& incidence, LocalIndex local) : incidence_(incidence), marks_(local) {}

  /// In no order. Each row may be asked for once.
  std::span<LocalIndex> of(LocalIndex row) {
    const std::size_t most = (incidence_.offsets()[row + 1] - incidence_.offsets()[row]) * max_element_nodes;
    if (list_.size() < most) list_.resize(most);
    LocalIndex *marks = marks_.data(), *end = list_.data();
    incidence_.around(row, [&](std::size_t /*set*/, LocalIndex /*slot*/, const LocalIndex* nodes, Offset n) {
      for (Offset a = 0; a < n; ++a) {
        const LocalIndex node = nodes[a * tile_lanes];
        *end = node;  // Kept only if it is new, without a branch.
        end += marks[node] != ~row ? 1 : 0;
        marks[node] = ~row;
      }
    });
    return {list_.data(), end};
  }

  /// Until the next row, the caller may keep a number that is not negative for each neighbour.
  LocalIndex* notes() { return marks_.data(); }

 private:
  const Incidence& incidence_;
  Zeroed<LocalIndex> marks_;
  std::vector<LocalIndex> list_;
};

/// Sorts distinct numbers. For a short row, counting the smaller ones is SIMD work with no branch to miss.
void sort_distinct(std::span<LocalIndex> columns) {
  constexpr std::size_t short_row = 32;
  if (columns.size() > short_row) return std::sort(columns.begin(), columns.end());
  LocalIndex given[short_row] = {}, ranks[short_row] = {};
  std::ranges::copy(columns, given);
  for (const LocalIndex column : columns) {
#pragma GCC unroll 8
    for (std::size_t k = 0; k < short_row; ++k) ranks[k] += column < given[k] ? 1 : 0;
  }
  for (std::size_t k = 0; k < columns.size(); ++k) columns[ranks[k]] = given[k];
}

/// Sets both patterns' offsets, and returns the length of the longest row of either.
Offset measure_rows(const Incidence& incidence, Pattern& owned, Pattern& ghost) {
  const std::vector<LocalIndex> cuts = split_rows(incidence.offsets());
  std::vector<Offset> longest(cuts.size());
  for_each_range(cuts, [&](int part, LocalIndex begin, LocalIndex end) {
    Neighbours neighbours(incidence, owned.columns + ghost.columns);
    Offset most = 0;
    for (LocalIndex row = begin; row < end; ++row) {
      const auto columns = neighbours.of(row);
      const Offset ghosts = ghost.columns == 0 ? 0 : std::ranges::count_if(columns, [&](LocalIndex j) {
        return j >= owned.columns;
      });
      owned.offsets[row + 1] = std::ssize(columns) - ghosts;
      ghost.offsets[row + 1] = ghosts;
      most = std::max({most, ghosts, std::ssize(columns) - ghosts});
    }
    longest[part] = most;
  });
  owned.indices.resize(accumulate_offsets(owned.offsets));
  ghost.indices.resize(accumulate_offsets(ghost.offsets));
  return std::ranges::max(longest);
}

template <class Place>
void fill_rows(const Incidence& incidence, Pattern& owned, Pattern& ghost,
               const std::vector<Place*>& places) {
  for_each_range(split_rows(incidence.offsets()), [&](int /*part*/, LocalIndex begin, LocalIndex end) {
    Neighbours neighbours(incidence, owned.columns + ghost.columns);
    LocalIndex* place_of = neighbours.notes();
    for (LocalIndex row = begin; row < end; ++row) {
      const auto columns = neighbours.of(row);
      sort_distinct(columns);
      const auto mine = static_cast<LocalIndex>(owned.offsets[row + 1] - owned.offsets[row]);
      for (LocalIndex k = 0; k < mine; ++k) {
        owned.indices[owned.offsets[row] + k] = columns[k];
        place_of[columns[k]] = k;
      }
      for (LocalIndex k = mine; k < std::ssize(columns); ++k) {
        ghost.indices[ghost.offsets[row] + k - mine] = columns[k] - owned.columns;
        place_of[columns[k]] = k - mine;
      }
      incidence.around(row, [&](std::size_t set, LocalIndex slot, const LocalIndex* nodes, int n) {
        for (int i = 0; i < n; ++i) {  // A collapsed element has the node more than once.
          if (nodes[Offset{i} * tile_lanes] != row) continue;
          Place* to = places[set] + kernels::ScatterTarget::first_place(slot, n, i);
          for (Offset j = 0; j < n; ++j) to[j] = static_cast<Place>(place_of[nodes[j * tile_lanes]]);
        }
      });
    }
  });
}

}  // namespace

MeshPattern find_pattern(std::span<const ElementPacks> sets, LocalIndex owned, LocalIndex local) {
  const Incidence incidence(sets, owned);
  Pattern near{owned, HostVector<Offset>(owned + 1), {}};
  Pattern far{local - owned, HostVector<Offset>(owned + 1), {}};
  const Offset longest = measure_rows(incidence, near, far);

  MeshPattern result{.places = std::vector<MeshPattern::Places>(sets.size())};
  const auto fill = [&]<class Place>(HostVector<Place> MeshPattern::Places::* kind) {
    std::vector<Place*> places;
    for (std::size_t set = 0; set < sets.size(); ++set) {
      HostVector<Place>& mine = result.places[set].*kind;
      mine.resize(Offset{sets[set].slots()} * sets[set].width() * sets[set].width());
      places.push_back(mine.data());
    }
    fill_rows(incidence, near, far, places);
  };
  if (longest <= 256) {
    fill(&MeshPattern::Places::bytes);
  } else {
    fill(&MeshPattern::Places::wide);
  }
  result.owned = std::make_shared<const Pattern>(std::move(near));
  result.ghost = std::make_shared<const Pattern>(std::move(far));
  return result;
}

}  // namespace linden
