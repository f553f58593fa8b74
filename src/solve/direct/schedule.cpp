#include "solve/direct/schedule.hpp"

#include <atomic>
#include <exception>
#include <mutex>
#include <optional>

#include "core/event_count.hpp"

namespace linden::direct {
namespace {

constexpr double least_task_cost = 2e6;  ///< Some tens of microseconds.
constexpr double subtrees_wanted = 256;

/// The tasks whose parents have run. A thread waits for one for as long as any task is running.
class ReadyTasks {
 public:
  explicit ReadyTasks(std::span<const Task> tasks) {
    ready_.reserve(tasks.size());
    for (LocalIndex task = 0; task < std::ssize(tasks); ++task) {
      if (tasks[task].parent == no_parent) add({&task, 1});
    }
  }

  void add(std::span<const LocalIndex> tasks) {
    if (tasks.empty()) return;
    {
      const std::lock_guard lock(mutex_);
      ready_.insert(ready_.end(), tasks.begin(), tasks.end());
      unfinished_ += static_cast<int>(tasks.size());
      any_ready_ = true;
    }
    changed_.notify();
  }

  /// Empty once all have run.
  std::optional<LocalIndex> take() {
    while (unfinished_ > 0) {
      changed_.await([&] { return any_ready_ || unfinished_ == 0; });
      const std::lock_guard lock(mutex_);
      if (taken_ == ready_.size()) continue;
      any_ready_ = taken_ + 1 < ready_.size();
      return ready_[taken_++];
    }
    return std::nullopt;
  }

  void finish() {
    if (--unfinished_ == 0) changed_.notify();
  }

 private:
  std::mutex mutex_;
  std::vector<LocalIndex> ready_;
  std::size_t taken_ = 0;
  std::atomic<bool> any_ready_ = false;
  std::atomic<int> unfinished_ = 0;
  EventCount changed_;
};

}  // namespace

std::vector<Task> cut_into_tasks(std::span<const Supernode> nodes, const Pattern& children) {
  const auto count = static_cast<LocalIndex>(nodes.size());
  const HostVector<double> cost = subtree_costs(nodes);
  double total = 0;
  for (const LocalIndex root : children.row(count)) total += cost[root];
  const double limit = std::max(least_task_cost, total / subtrees_wanted);
  const auto is_top = [&](LocalIndex s) { return s == no_parent || cost[s] > limit; };
  // A node of the top stays with its first child's task if its other children are not worth a task.
  const auto extends_chain = [&](LocalIndex s) {
    if (s == no_parent || children.row(s).empty()) return false;
    return cost[s] - nodes[s].cost() - cost[children.row(s).front()] < least_task_cost / 2;
  };

  std::vector<Task> tasks;
  HostVector<LocalIndex> task_of(count);
  double gathered = 0;  // The cost of the subtrees in the last task.
  for (LocalIndex s = 0, begin = 0; s < count; ++s) {
    const LocalIndex parent = nodes[s].parent;
    if (!is_top(parent)) continue;  // s is inside a subtree, which starts at `begin`.
    bool joins = false;
    if (is_top(s)) {
      joins = extends_chain(s);
    } else if (begin > 0 && nodes[begin - 1].parent == parent) {
      joins = extends_chain(parent) || gathered + cost[s] <= limit;
    }
    if (!joins) tasks.push_back({.begin = begin});
    gathered = (joins ? gathered : 0) + cost[s];
    tasks.back().end = s + 1;
    for (; begin <= s; ++begin) task_of[begin] = static_cast<LocalIndex>(tasks.size() - 1);
  }
  for (LocalIndex t = 0; t < std::ssize(tasks); ++t) {
    const LocalIndex parent = nodes[tasks[t].end - 1].parent;
    if (parent == no_parent) continue;
    tasks[t].parent = task_of[parent];
    tasks[task_of[parent]].children.push_back(t);
  }
  return tasks;
}

// A thread takes the next leaf, and climbs for as long as it is the last child to finish. Once the leaves are
// gone it takes the pieces that `share` offers.
void run_upward(std::span<const Task> tasks, int threads, const TaskBody& body) {
  const auto count = static_cast<LocalIndex>(tasks.size());
  if (threads == 1) {
    for (LocalIndex task = 0; task < count; ++task) body(task, 0);
    return;
  }
  std::vector<std::atomic<std::size_t>> finished_children(count);
  std::atomic<LocalIndex> next = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr error;
  const auto climb = [&](LocalIndex task, int thread) {
    do {
      body(task, thread);
      task = tasks[task].parent;
    } while (task != no_parent && ++finished_children[task] == tasks[task].children.size() && !failed);
  };
  for_each_helping_thread(threads, [&](int thread) {
    try {
      for (LocalIndex task = next++; task < count && !failed; task = next++) {
        if (tasks[task].children.empty()) climb(task, thread);
      }
    } catch (...) {
      if (!failed.exchange(true)) error = std::current_exception();
    }
  });
  if (error) std::rethrow_exception(error);
}

void run_downward(std::span<const Task> tasks, int threads, const TaskBody& body) {
  const auto count = static_cast<LocalIndex>(tasks.size());
  if (threads == 1) {
    for (LocalIndex task = count - 1; task >= 0; --task) body(task, 0);
    return;
  }
  ReadyTasks ready(tasks);
  for_each_part(std::min(threads, count), [&](int thread) {
    while (const std::optional<LocalIndex> first = ready.take()) {
      // A thread goes on with the first child, which finds its parent's results in the cache.
      for (LocalIndex task = *first;; task = tasks[task].children.front()) {
        body(task, thread);
        if (tasks[task].children.empty()) break;
        ready.add(std::span(tasks[task].children).subspan(1));
      }
      ready.finish();
    }
  });
}

}  // namespace linden::direct
