#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "core/work_sharing.hpp"
#include "solve/direct/supernodes.hpp"

namespace linden::direct {

/// Consecutive supernodes that one thread takes in order: a few small subtrees, or a stretch of the tree's
/// top.
struct Task {
  LocalIndex begin, end;
  LocalIndex parent = no_parent;  ///< The task that holds the parents of its roots.
  std::vector<LocalIndex> children;
};

/// Cuts a tree into tasks, children first. The cut does not depend on the number of threads.
std::vector<Task> cut_into_tasks(std::span<const Supernode> nodes, const Pattern& children);

/// `thread` is below the number of threads that was asked for, and no two running calls share it.
using TaskBody = std::function<void(LocalIndex task, int thread)>;

/// Runs each task after its children. After an exception no task starts, and the exception is rethrown.
void run_upward(std::span<const Task> tasks, int threads, const TaskBody& body);

/// Runs each task after its parent. The body must not throw.
void run_downward(std::span<const Task> tasks, int threads, const TaskBody& body);

/// Within a task, calls `body(first, last)` on pieces of [begin, end), which idle threads may take. The body
/// must not throw.
template <class Body>
void share(Offset begin, Offset end, Offset piece, const Body& body) {
  if (end - begin <= piece) return body(begin, end);
  const Offset pieces = (end - begin + piece - 1) / piece;
  for_each_piece(static_cast<int>(pieces),
                 [&](Offset p) { body(begin + p * piece, std::min(end, begin + (p + 1) * piece)); });
}

}  // namespace linden::direct
