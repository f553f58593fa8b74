#pragma once

#include <atomic>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/parallel.hpp"
#include "core/prefetch.hpp"
#include "graph/pattern.hpp"

namespace linden {

/// A breadth-first search through nodes of `size` consecutive rows, each named by its first. A wide level is
/// shared among the threads, and the order is the same on any number of them.
class BreadthFirst {
 public:
  using Mark = std::uint8_t;
  /// Any other mark is a thread's claim, within one level.
  static constexpr Mark closed = 0, open = 255;

  BreadthFirst(const Pattern& graph, int size)
      : graph_(graph), size_(size), queue_(graph.rows() / size + 1) {}

  /// For each node's first row; the caller sets them before a search.
  HostVector<Mark> marks;

  /// The nodes reached, in order.
  std::span<const LocalIndex> queue() const { return {queue_.data(), static_cast<std::size_t>(count_)}; }
  void clear() { count_ = 0; }

  void reach(LocalIndex row) {
    const LocalIndex node = row - row % size_;
    if (std::exchange(marks[node], closed) != closed) queue_[count_++] = node;
  }

  /// Reaches the neighbours of the queue's nodes [begin, end). `row_of(node)` is the row that lists them, or
  /// -1 if the search stops there.
  template <class RowOf>
  void expand(Offset begin, Offset end, const RowOf& row_of) {
    constexpr int fewest_parts = 4;  // Sharing doubles the work.
    const int parts = std::min(parts_for((end - begin) * mean_degree_), open - 1);
    if (parts >= fewest_parts) return expand_on_threads(begin, end, parts, row_of);
    Mark* mark = marks.data();
    LocalIndex* tail = queue_.data() + count_;
    for_each_neighbour(begin, end, row_of, [&](LocalIndex node) {
      *tail = node;  // Without a branch: only a new node moves the tail.
      tail += std::exchange(mark[node], closed) & 1;
    });
    count_ = tail - queue_.data();
  }

 private:
  template <class RowOf, class Visit>
  void for_each_neighbour(Offset begin, Offset end, const RowOf& row_of, const Visit& visit) const {
    for (Offset k = begin; k < end; ++k) {
      // The rows are visited at random, but the queue tells which come next.
      if (k + 16 < end) {
        __builtin_prefetch(&graph_.offsets[queue_[k + 16]]);
        for (int line = 0; line <= size_; ++line)
          prefetch(graph_.indices.data(), graph_.offsets[queue_[k + 8]] + 16 * line);
      }
      const LocalIndex row = row_of(queue_[k]);
      if (row < 0) continue;
      if (size_ == 1) {
        for (const LocalIndex column : graph_.row(row)) visit(column);
        continue;
      }
      for (LocalIndex node = -size_; const LocalIndex column : graph_.row(row)) {
        if (column < node + size_) continue;
        node = column - column % size_;
        visit(node);
      }
    }
  }

  // Each node goes to the earliest part that meets it, as it would in one pass.
  template <class RowOf>
  void expand_on_threads(Offset begin, Offset end, int parts, const RowOf& row_of) {
    constexpr auto relaxed = std::memory_order_relaxed;
    std::vector<std::vector<LocalIndex>> met(parts);
    for_each_part(parts, [&](int part) {
      const auto claim = static_cast<Mark>(part + 1);
      std::vector<LocalIndex> nodes;
      const auto meet = [&](LocalIndex node) {
        const std::atomic_ref mark(marks[node]);
        Mark before = mark.load(relaxed);
        while (before > claim && !mark.compare_exchange_weak(before, claim, relaxed)) {
        }
        if (before > claim) nodes.push_back(node);
      };
      for_each_neighbour(begin + (end - begin) * part / parts, begin + (end - begin) * (part + 1) / parts,
                         row_of, meet);
      met[part] = std::move(nodes);
    });
    for_each_part(parts, [&](int part) {
      std::erase_if(met[part],
                    [&](LocalIndex node) { return std::atomic_ref(marks[node]).load(relaxed) != part + 1; });
      for (const LocalIndex node : met[part]) std::atomic_ref(marks[node]).store(closed, relaxed);
    });
    for (const std::vector<LocalIndex>& nodes : met) {
      std::ranges::copy(nodes, queue_.begin() + count_);
      count_ += std::ssize(nodes);
    }
  }

  const Pattern& graph_;
  int size_;
  /// Weighted, since each neighbour is a miss in the cache.
  Offset mean_degree_ = 4 * (graph_.offsets.back() / (graph_.rows() + 1) + 1);
  HostVector<LocalIndex> queue_;
  Offset count_ = 0;
};

}  // namespace linden
