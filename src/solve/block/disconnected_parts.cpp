#include "solve/block/disconnected_parts.hpp"

#include <atomic>
#include <numeric>

#include "solve/block/border.hpp"
#include "sparse/ghosted_csr.hpp"

namespace linden {
namespace {

template <class T>
ConnectedParts parts_of(const Matrix<T>& matrix) {
  const GhostedCsr<T> A = to_ghosted(matrix);
  return connected_parts(*A.block.pattern(), *A.halo, [](LocalIndex /*row*/, Offset /*k*/) { return true; });
}

/// This rank's rows in each part. A thread adds a whole run of them at once.
std::vector<GlobalIndex> count_rows(std::span<const LocalIndex> part_of, LocalIndex parts) {
  std::vector<GlobalIndex> rows(parts);
  const auto owned = static_cast<LocalIndex>(part_of.size());
  for_each_range(split_evenly(owned, parts_for(owned)), [&](int /*thread*/, LocalIndex row, LocalIndex end) {
    while (row < end) {
      const LocalIndex first = row, part = part_of[row];
      while (row < end && part_of[row] == part) ++row;
      if (part != ConnectedParts::alone) std::atomic_ref(rows[part]) += row - first;
    }
  });
  return rows;
}

}  // namespace

template <class T>
DisconnectedParts::DisconnectedParts(const Matrix<T>& A) : layout_(A.layout()) {
  ConnectedParts found = parts_of(A);
  part_ = std::move(found.part);
  std::vector<GlobalIndex> rows = count_rows(part_, found.count);
  comm_of(layout_).all_reduce<GlobalIndex>(rows, Combine::sum);
  std::vector<LocalIndex> by_size(found.count);
  std::iota(by_size.begin(), by_size.end(), 0);
  std::ranges::stable_sort(by_size, std::greater(), [&](LocalIndex part) { return rows[part]; });
  place_.resize(found.count);
  for (const LocalIndex part : by_size) {
    place_[part] = static_cast<LocalIndex>(sizes_.size());
    sizes_.push_back(rows[part]);
  }
}

std::vector<Redistribution> DisconnectedParts::groups(std::size_t count) const {
  std::vector<IndexSet> rows(std::max<std::size_t>(std::min(count, sizes_.size()), 1));
  const auto group_of = [&](LocalIndex part) { return std::min<std::size_t>(place_[part], rows.size() - 1); };
  const auto coupled =
      std::ranges::find_if(part_, [](LocalIndex part) { return part != ConnectedParts::alone; });
  std::size_t group = coupled == part_.end() ? 0 : group_of(*coupled);
  for (LocalIndex row = 0; row < layout_.owned(); ++row) {
    if (part_[row] != ConnectedParts::alone) group = group_of(part_[row]);
    rows[group].push_back(layout_.first() + row);
  }
  std::vector<Redistribution> groups;
  groups.reserve(rows.size());
  for (const IndexSet& of_group : rows) groups.push_back(with_whole_nodes(layout_, of_group));
  return groups;
}

#define INSTANTIATE(T) template DisconnectedParts::DisconnectedParts(const Matrix<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
