#pragma once

#include <span>

#include "core/parallel.hpp"

namespace linden::meshing {

/// A stable counting sort of items by node. Few faces or edges share their lowest node, so this finds equal
/// ones without a hash table.
template <class Item>
struct Buckets {
  /// `for_each_item(put)` is called twice, and must call `put(node, item)` for the same items each time.
  template <class ForEachItem>
  Buckets(LocalIndex nodes, const ForEachItem& for_each_item)
      : offsets(filled<Offset>(Offset{nodes} + 2, 0)) {
    for_each_item([&](LocalIndex node, const Item& /*item*/) { ++offsets[Offset{node} + 2]; });
    items.resize(accumulate_offsets(offsets));
    for_each_item([&](LocalIndex node, const Item& item) { items[offsets[node + 1]++] = item; });
    offsets.pop_back();
  }

  std::span<Item> operator[](LocalIndex node) {
    return {items.data() + offsets[node], items.data() + offsets[node + 1]};
  }
  std::span<const Item> operator[](LocalIndex node) const {
    return {items.data() + offsets[node], items.data() + offsets[node + 1]};
  }

  HostVector<Offset> offsets;
  HostVector<Item> items;
};

/// The rows of `values`, each of `width`, that `rows` names.
template <class Values>
auto select_rows(const Values& values, int width, std::span<const LocalIndex> rows) {
  HostVector<typename Values::value_type> chosen(rows.size() * width);
  parallel_for(std::ssize(rows), [&](Offset k) {
    for (int c = 0; c < width; ++c) chosen[k * width + c] = values[Offset{rows[k]} * width + c];
  });
  return chosen;
}

}  // namespace linden::meshing
