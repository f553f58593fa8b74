#include "solve/amg/coarsening/aggregates.hpp"

#include <algorithm>

#include "comm/where.hpp"
#include "core/hash.hpp"
#include "core/parallel.hpp"

namespace linden {
namespace {

constexpr GlobalIndex unplaced = -1;

/// A thread's nodes whose neighbourhoods reach into another's, and the owned nodes [first, last] that those
/// span.
struct Border {
  std::vector<LocalIndex> nodes;
  LocalIndex first = 0, last = -1;
};

/// Groups of borders whose spans are disjoint, so that they can be seeded at once. In a numbering with
/// locality there are few, however thin each thread's slab is.
std::vector<std::vector<Border*>> waves_of(std::vector<Border>& borders) {
  std::vector<std::vector<Border*>> waves;
  for (Border& border : borders) {
    if (border.nodes.empty()) continue;
    const auto fits = [&](const std::vector<Border*>& wave) { return wave.back()->last < border.first; };
    const auto wave = std::ranges::find_if(waves, fits);
    (wave == waves.end() ? waves.emplace_back() : *wave).push_back(&border);
  }
  return waves;
}

class Aggregation {
 public:
  explicit Aggregation(const Strength& strength)
      : strength_(strength),
        graph_(*strength.graph),
        halo_(*strength.halo),
        roots_(filled(halo_.extent(), unplaced)) {}

  /// Picks roots greedily within each thread's nodes, then across the threads, then across the ranks.
  void seed_neighbourhoods() {
    const std::vector<LocalIndex> cuts = split_rows(graph_.offsets);
    std::vector<Border> borders(cuts.size() - 1);
    for_each_range(cuts, [&](int part, LocalIndex begin, LocalIndex end) {
      std::vector<LocalIndex> left;
      for (LocalIndex i = begin; i < end; ++i) {
        if (roots_[i] == unplaced && !try_seed(i, begin, end)) left.push_back(i);
      }
      borders[part] = border_of(std::move(left));
    });
    for (const std::vector<Border*>& wave : waves_of(borders)) {
      for_each_part(std::ssize(wave), [&](int part) {
        std::vector<LocalIndex> left;
        for (const LocalIndex i : wave[part]->nodes) {
          if (roots_[i] == unplaced && !try_seed(i, 0, strength_.nodes())) left.push_back(i);
        }
        wave[part]->nodes = std::move(left);
      });
    }
    std::vector<LocalIndex> between_ranks;
    for (const Border& border : borders)
      between_ranks.insert(between_ranks.end(), border.nodes.begin(), border.nodes.end());
    seed_between_ranks(std::move(between_ranks));
  }

  void seed_pairs() {
    for_each_range(split_rows(graph_.offsets), [&](int /*part*/, LocalIndex begin, LocalIndex end) {
      for (LocalIndex i = begin; i < end; ++i) {
        if (roots_[i] != unplaced) continue;
        const LocalIndex j = strongest(
            i, [&](LocalIndex other) { return other >= begin && other < end && roots_[other] == unplaced; });
        if (j != i) roots_[i] = roots_[j] = halo_.global(i);
      }
    });
  }

  /// Nodes left over join their strongest placed neighbour; the few with none stand alone.
  HostVector<GlobalIndex> finish() {
    HostVector<LocalIndex> joins(strength_.nodes());
    for (int round = 0; round < 2; ++round) {
      halo_.scatter_forward(roots_);
      parallel_for(strength_.nodes(), [&](LocalIndex i) {
        joins[i] =
            roots_[i] != unplaced ? i : strongest(i, [&](LocalIndex j) { return roots_[j] != unplaced; });
      });
      parallel_for(strength_.nodes(), [&](LocalIndex i) {
        if (joins[i] != i) {
          roots_[i] = roots_[joins[i]];
        } else if (round == 1 && roots_[i] == unplaced && strength_.largest[i] > 0) {
          roots_[i] = halo_.global(i);
        }
      });
    }
    return std::move(roots_);
  }

 private:
  Border border_of(std::vector<LocalIndex> nodes) const {
    Border border{std::move(nodes), strength_.nodes(), -1};
    for (const LocalIndex i : border.nodes) {
      const std::span<const LocalIndex> row = graph_.row(i);
      const auto ghosts = std::ranges::lower_bound(row, strength_.nodes());
      border.first = std::min({border.first, i, row.front()});
      border.last = std::max({border.last, i, ghosts == row.begin() ? i : *(ghosts - 1)});
    }
    return border;
  }

  /// The strongest eligible neighbour of i, or i itself if there is none.
  template <class Eligible>
  LocalIndex strongest(LocalIndex i, const Eligible& eligible) const {
    LocalIndex best = i;
    int most = 0;
    for (Offset k = graph_.offsets[i], end = graph_.offsets[i + 1]; k < end; ++k) {
      const LocalIndex j = graph_.indices[k];
      if (strength_.weights[k] > most && strength_.largest[j] > 0 && eligible(j)) {
        best = j;
        most = strength_.weights[k];
      }
    }
    return best;
  }

  template <class Visit>
  void for_each_member(LocalIndex root, const Visit& visit) const {
    visit(root);
    for (Offset k = graph_.offsets[root]; k < graph_.offsets[root + 1]; ++k) {
      if (strength_.is_mutual(root, k)) visit(graph_.indices[k]);
    }
  }

  /// Makes i a root if its neighbours are all free. False if that depends on nodes outside the range.
  bool try_seed(LocalIndex i, LocalIndex begin, LocalIndex end) {
    bool alone = true, within = true;
    for (Offset k = graph_.offsets[i]; k < graph_.offsets[i + 1]; ++k) {
      if (!strength_.is_mutual(i, k)) continue;
      const LocalIndex j = graph_.indices[k];
      alone = false;
      if (j < begin || j >= end) {
        within = false;
      } else if (roots_[j] != unplaced) {
        return true;
      }
    }
    if (within && !alone) for_each_member(i, [&](LocalIndex j) { roots_[j] = halo_.global(i); });
    return within;
  }

  /// In each round every candidate bids for its members, and wins if it is the highest for all.
  void seed_between_ranks(std::vector<LocalIndex> candidates) {
    const Communicator& comm = comm_of(halo_.layout());
    const auto bid = [&](LocalIndex i) { return mix(halo_.global(i) + 1); };
    const auto larger = [](auto& mine, auto theirs) { mine = std::max(mine, theirs); };
    const auto all_members = [&](LocalIndex root, const auto& holds) {
      bool all = true;
      for_each_member(root, [&](LocalIndex j) { all = all && holds(j); });
      return all;
    };
    for (HostVector<std::uint64_t> bids; comm.any(!candidates.empty());) {
      halo_.scatter_forward(roots_);
      std::erase_if(candidates, [&](LocalIndex i) {
        return !all_members(i, [&](LocalIndex j) { return roots_[j] == unplaced; });
      });
      bids.resize(halo_.extent(), 0);
      for (const LocalIndex i : candidates)
        for_each_member(i, [&](LocalIndex j) { larger(bids[j], bid(i)); });
      halo_.scatter_reverse(bids, larger);
      halo_.scatter_forward(bids);
      for (const LocalIndex i : candidates) {
        if (!all_members(i, [&](LocalIndex j) { return bids[j] == bid(i); })) continue;
        for_each_member(i, [&](LocalIndex j) { roots_[j] = halo_.global(i); });
      }
      halo_.scatter_reverse(roots_, larger);
      for (const LocalIndex i : candidates) for_each_member(i, [&](LocalIndex j) { bids[j] = 0; });
      for (const LocalIndex i : halo_.shared()) bids[i] = 0;
      bids.resize(strength_.nodes());
    }
  }

  const Strength& strength_;
  const Pattern& graph_;
  const Halo& halo_;
  HostVector<GlobalIndex> roots_;
};

}  // namespace

HostVector<GlobalIndex> aggregate_neighbourhoods(const Strength& strength) {
  Aggregation aggregation(strength);
  aggregation.seed_neighbourhoods();
  return aggregation.finish();
}

HostVector<GlobalIndex> aggregate_pairs(const Strength& strength) {
  Aggregation aggregation(strength);
  aggregation.seed_pairs();
  return aggregation.finish();
}

}  // namespace linden
