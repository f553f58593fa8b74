#pragma once

#include <algorithm>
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
      for (; at > 0 && indices[at - 1] > index; --at)
        indices[at] = indices[at - 1], values[at] = values[at - 1];
      indices[at] = index, values[at] = value;
    }
  } else if (!std::is_sorted(indices, indices + length)) {
    std::vector<std::pair<Index, T>> entries(length);
    for (Offset k = 0; k < length; ++k) entries[k] = {indices[k], values[k]};
    std::stable_sort(entries.begin(), entries.end(),
                     [](const auto& a, const auto& b) { return a.first < b.first; });
    for (Offset k = 0; k < length; ++k) indices[k] = entries[k].first, values[k] = entries[k].second;
  }
}

}  // namespace linden
