#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <utility>
#include <vector>

#include "linden/types.hpp"

namespace linden {

/// Sorts one row's entries by index. Equal indices keep their order, so their sum is repeatable.
template <class Index, class T>
void sort_row(Index* indices, T* values, Offset length) {
  constexpr Offset short_row = 48;
  if (length <= short_row) {
    for (Offset k = 1; k < length; ++k) {
      const Index index = indices[k];
      const T value = values[k];
      Offset at = k;
      for (; at > 0 && indices[at - 1] > index; --at) {
        indices[at] = indices[at - 1];
        values[at] = values[at - 1];
      }
      indices[at] = index;
      values[at] = value;
    }
  } else if (!std::is_sorted(indices, indices + length)) {
    std::vector<std::pair<Index, T>> entries(length);
    for (Offset k = 0; k < length; ++k) entries[k] = {indices[k], values[k]};
    std::stable_sort(entries.begin(), entries.end(),
                     [](const auto& a, const auto& b) { return a.first < b.first; });
    for (Offset k = 0; k < length; ++k) {
      indices[k] = entries[k].first;
      values[k] = entries[k].second;
    }
  }
}

/// Sorts distinct indices without moving them, and for short rows without a branch to mispredict.
class RowRanker {
 public:
  /// Indices are read in groups, so this many more than a row has must be readable.
  static constexpr int lanes = 8;

  /// Calls `visit(k, rank)` for each of the indices.
  template <class Visit>
  void rank(const LocalIndex* indices, LocalIndex length, const Visit& visit) {
    if (length > 96) {
      keys_.resize(length);
      for (LocalIndex k = 0; k < length; ++k) keys_[k] = Offset{indices[k]} << 32 | k;
      sort_keys();
      for (LocalIndex rank = 0; rank < length; ++rank) visit(static_cast<LocalIndex>(keys_[rank]), rank);
      return;
    }
    // An index's rank is the number of smaller ones; a true comparison is -1 in a vector.
    LocalIndex ranks[96 + lanes];
    for (LocalIndex k = 0; k < length; k += lanes) {
      Four mine[2], smaller[2] = {};
      std::memcpy(mine, indices + k, sizeof mine);
      for (LocalIndex other = 0; other < length; ++other) {
        smaller[0] -= indices[other] < mine[0];
        smaller[1] -= indices[other] < mine[1];
      }
      std::memcpy(ranks + k, smaller, sizeof smaller);
    }
    for (LocalIndex k = 0; k < length; ++k) visit(k, ranks[k]);
  }

 private:
  /// A radix sort by the indices, in the keys' upper halves. It skips the bytes that all of them share.
  [[gnu::noinline]] void sort_keys() {
    Offset differing = 0;
    for (const Offset key : keys_) differing |= key ^ keys_.front();
    spare_.resize(keys_.size());
    for (int shift = 32; shift < 64; shift += 8) {
      if ((differing >> shift & 255) == 0) continue;
      std::array<LocalIndex, 257> next{};
      for (const Offset key : keys_) ++next[(key >> shift & 255) + 1];
      std::partial_sum(next.begin(), next.end(), next.begin());
      for (const Offset key : keys_) spare_[next[key >> shift & 255]++] = key;
      keys_.swap(spare_);
    }
  }

  using Four [[gnu::vector_size(16)]] = LocalIndex;
  std::vector<Offset> keys_, spare_;
};

}  // namespace linden
