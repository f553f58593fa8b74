#include "graph/pattern.hpp"

#include <algorithm>
#include <vector>

#include "core/parallel.hpp"

namespace linden {

Offset Pattern::find(LocalIndex i, LocalIndex j) const {
  const std::span<const LocalIndex> entries = row(i);
  const auto found = std::ranges::lower_bound(entries, j);
  return found != entries.end() && *found == j ? offsets[i] + (found - entries.begin()) : -1;
}

// Each thread counts the keys of its own range, so that it can then place them on its own.
Pattern group_by_key(std::span<const LocalIndex> keys) {
  const auto size = static_cast<LocalIndex>(keys.size());
  const std::vector<LocalIndex> ranges = split_evenly(size, parts_for(size));
  std::vector<LocalIndex> limits(ranges.size(), 0);
  for_each_range(ranges, [&](int part, LocalIndex begin, LocalIndex end) {
    if (begin < end) limits[part] = std::ranges::max(keys.subspan(begin, end - begin)) + 1;
  });
  const LocalIndex key_count = std::ranges::max(limits);

  const int parts = std::min(parts_for(size), 1 + size / (key_count + 1));
  const std::vector<LocalIndex> cuts = split_evenly(size, parts);
  std::vector<HostVector<LocalIndex>> next(parts);
  for_each_range(cuts, [&](int part, LocalIndex begin, LocalIndex end) {
    next[part].assign(key_count, 0);
    for (LocalIndex i = begin; i < end; ++i) ++next[part][keys[i]];
  });
  Pattern groups{size, offsets_from_counts(next), HostVector<LocalIndex>(size)};
  for_each_range(cuts, [&](int part, LocalIndex begin, LocalIndex end) {
    for (LocalIndex i = begin; i < end; ++i)
      groups.indices[groups.offsets[keys[i]] + next[part][keys[i]]++] = i;
  });
  return groups;
}

HostVector<LocalIndex> identity_permutation(LocalIndex size) {
  HostVector<LocalIndex> perm(size);
  parallel_for(size, [&](LocalIndex i) { perm[i] = i; });
  return perm;
}

HostVector<LocalIndex> invert(std::span<const LocalIndex> perm) {
  HostVector<LocalIndex> iperm(perm.size());
  parallel_for(static_cast<LocalIndex>(perm.size()), [&](LocalIndex i) { iperm[perm[i]] = i; });
  return iperm;
}

}  // namespace linden
