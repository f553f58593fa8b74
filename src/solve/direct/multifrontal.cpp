#include "solve/direct/multifrontal.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <utility>

#include "core/parallel.hpp"

namespace linden::direct {
namespace {

using kernels::Front;
using kernels::Trapezoid;
using kernels::trapezoid_size;

constexpr double least_parallel_cost = 2e7, cost_between_polls = 1e8;
constexpr Offset entries_per_piece = 1 << 16;  ///< Of the assembly of a large front.

Offset triangle_size(Offset order) { return trapezoid_size(order, order); }

/// One thread's part in a factorization. A front has the rows that its children delayed, then those of its
/// supernode, then its boundary, so a child's rows keep their order in it.
template <class T>
class alignas(64) Worker {
 public:
  /// What all threads share.
  struct Job {
    FrontalFactors<T>& factors;
    std::span<const T> entries;
    const PivotRule& rule;
    const Poll& poll;
    std::vector<HostVector<T>> blocks;  ///< Each front's contribution block, until its parent has added it.
    std::atomic<LocalIndex> relaxed_pivots = 0;
  };

  explicit Worker(Job& job) : job_(job), tree_(*job.factors.tree), sides_(job.factors.sides()) {}

  void run(LocalIndex task) {
    Arena<T>& values = job_.factors.value_arenas[task];
    for (LocalIndex s = tree_.tasks[task].begin; s < tree_.tasks[task].end; ++s) {
      Front<T>& front = job_.factors.fronts[s];
      lay_out(s, front, values, job_.factors.label_arenas[task]);
      assemble_panel(s, front);
      // The elimination sets the block, which saves clearing it; the children's parts are added afterwards.
      HostVector<T> block = pool_.take(sides_ * tree_.nodes[s].block_entries());
      eliminate(front, block.data(), job_.rule.threshold);
      if (job_.rule.relaxed_threshold > 0 && delayed_by(front) > harmless_delays(s)) {
        const Offset stable_pivots = front.eliminated;
        eliminate(front, block.data(), job_.rule.relaxed_threshold);
        job_.relaxed_pivots += static_cast<LocalIndex>(front.eliminated - stable_pivots);
      }
      add_children(s, front, block.data());
      for (const LocalIndex child : tree_.children.row(s)) pool_.give_back(std::move(job_.blocks[child]));
      if (front.eliminated < front.summed) delay(front, block, values);
      job_.blocks[s] = std::move(block);
    }
  }

 private:
  static Offset delayed_by(const Front<T>& front) { return front.summed - front.eliminated; }

  /// A child's share of the delays that would make its parent's front about a third costlier.
  Offset harmless_delays(LocalIndex s) const {
    const LocalIndex parent = tree_.nodes[s].parent;
    if (parent == no_parent) return 0;
    const Offset order = tree_.nodes[parent].columns + tree_.nodes[parent].boundary;
    return (order / 8 + 8) / std::ssize(tree_.children.row(parent));
  }

  void lay_out(LocalIndex s, Front<T>& front, Arena<T>& values, Arena<LocalIndex>& labels) const {
    const Supernode& node = tree_.nodes[s];
    Offset summed = node.columns;
    for (const LocalIndex child : tree_.children.row(s)) summed += delayed_by(job_.factors.fronts[child]);
    front = {.order = summed + node.boundary,
             .summed = summed,
             .boundary = tree_.boundary.data() + tree_.boundary_offsets[s]};
    const Offset size = trapezoid_size(front.order, summed);
    T* panels = values.take(sides_ * size);
    for (int side = 0; side < sides_; ++side) {
      front.panel[side] = panels + side * size;
      LocalIndex* next = front.labels[side] = labels.take(summed);
      for (const LocalIndex child : tree_.children.row(s)) {
        const Front<T>& from = job_.factors.fronts[child];
        next = std::copy_n(from.labels[side] + from.eliminated, delayed_by(from), next);
      }
      std::iota(next, next + node.columns, node.first);
    }
  }

  void assemble_panel(LocalIndex s, const Front<T>& front) {
    share(0, sides_ * trapezoid_size(front.order, front.summed), 4 * entries_per_piece,
          [&](Offset begin, Offset end) { std::fill(front.panel[0] + begin, front.panel[0] + end, T(0)); });
    const Offset delayed = front.summed - tree_.nodes[s].columns;
    for (Offset k = tree_.entry_offsets[s]; k < tree_.entry_offsets[s + 1]; ++k) {
      const auto& [source, row, column] = tree_.entries[k];
      const Trapezoid<T> panel{front.panel[row < column ? 1 : 0], front.order};
      panel.column(delayed + std::min(row, column))[delayed + std::max(row, column)] = job_.entries[source];
    }
    add_children(s, front, nullptr);
  }

  /// The extend-add of the children's columns that fall in the front's `block` or, if that is null, in its
  /// panel.
  void add_children(LocalIndex s, const Front<T>& front, T* block) {
    const Offset delayed = front.summed - tree_.nodes[s].columns, origin = block ? front.summed : 0;
    Offset next_delayed = 0;
    for (const LocalIndex child : tree_.children.row(s)) {
      const Offset own_delayed = delayed_by(job_.factors.fronts[child]);
      const Offset order = own_delayed + tree_.nodes[child].boundary;
      const LocalIndex* in_parent = tree_.in_parent.data() + tree_.boundary_offsets[child];
      places_.resize(order);
      LocalIndex* places = places_.data();
      for (Offset i = 0; i < own_delayed; ++i) places[i] = next_delayed++ - origin;
      for (Offset i = own_delayed; i < order; ++i) places[i] = delayed + in_parent[i - own_delayed] - origin;
      const Offset in_panel = std::lower_bound(places, places + order, front.summed - origin) - places;
      for (int side = 0; side < sides_; ++side) {
        const Trapezoid<const T> from{job_.blocks[child].data() + side * triangle_size(order), order};
        const Trapezoid<T> to{block ? block + side * tree_.nodes[s].block_entries() : front.panel[side],
                              front.order - origin};
        share(block ? in_panel : 0, block ? order : in_panel, entries_per_piece / order + 1,
              [&](Offset begin, Offset end) { add_columns(from, begin, end, places, to); });
      }
    }
  }

  static void add_columns(Trapezoid<const T> from, Offset begin, Offset end, const LocalIndex* places,
                          Trapezoid<T> to) {
    for (Offset j = begin; j < end; ++j) {
      const T* source = from.column(j);
      T* target = to.column(places[j]);
#pragma GCC unroll 4
      for (Offset i = j; i < from.order; ++i) target[places[i]] += source[i];
    }
  }

  void eliminate(Front<T>& front, T* block, double threshold) {
    using Kernel = kernels::EliminatePanel<T>;
    const auto size = static_cast<std::size_t>(Kernel::work_size(front.order, front.summed));
    if (work_.size() < size) work_ = HostVector<T>(2 * size);
    kernels::PivotSearch search{.untried_end = front.summed, .pass_start = front.eliminated};
    const Kernel kernel{.front = &front,
                        .search = &search,
                        .block = {block, block + (sides_ - 1) * triangle_size(front.order - front.summed)},
                        .symmetry = job_.factors.symmetry,
                        .threshold = static_cast<Real<T>>(threshold),
                        .safe_update = static_cast<Real<T>>(job_.rule.safe_update),
                        .subdiagonal = job_.factors.subdiagonal.data(),
                        .work = work_.data()};
    while (!search.done) {
      poll_before(front);
      job_.factors.cpu.map(1, kernel);
    }
  }

  void poll_before(const Front<T>& front) {
    if (!job_.poll) return;
    const auto pivots =
        static_cast<LocalIndex>(std::min(delayed_by(front), kernels::EliminatePanel<T>::most_pivots));
    const auto rest = static_cast<LocalIndex>(front.order - front.eliminated - pivots);
    cost_until_poll_ -= Supernode{.columns = pivots, .boundary = rest}.cost();
    if (cost_until_poll_ > 0) return;
    cost_until_poll_ = cost_between_polls;
    job_.poll();
  }

  /// Moves the columns that found no pivot from the panel to the head of the contribution block.
  void delay(Front<T>& front, HostVector<T>& block, Arena<T>& values) {
    // A root has all its rows to choose from, so only entries that are not finite leave it without a pivot.
    if (front.order == front.summed)
      fail<Breakdown>("lu found no usable pivots; the matrix's entries may be out of range");
    const Offset kept = trapezoid_size(front.order, front.eliminated);
    const Offset moved = trapezoid_size(front.order, front.summed) - kept;
    const Offset rest = triangle_size(front.order - front.summed);
    HostVector<T> larger = pool_.take(sides_ * (moved + rest));
    T* next = larger.data();
    for (int side = 0; side < sides_; ++side) {
      next = std::copy_n(front.panel[side] + kept, moved, next);
      next = std::copy_n(block.data() + side * rest, rest, next);
    }
    pool_.give_back(std::exchange(block, std::move(larger)));
    if (sides_ == 2) {
      std::copy_n(front.panel[1], kept, front.panel[0] + kept);
      front.panel[1] = front.panel[0] + kept;
    }
    values.give_back(sides_ * moved);
  }

  Job& job_;
  const AssemblyTree& tree_;
  int sides_;
  BlockPool<T> pool_;
  HostVector<T> work_;
  HostVector<LocalIndex> places_;
  double cost_until_poll_ = 0;
};

/// Sizes `memory` for all tasks, and gives each its share. `size_of(node)` is what a supernode needs.
template <class E, class Size>
std::vector<Arena<E>> divide(HostVector<E>& memory, const AssemblyTree& tree, const Size& size_of) {
  std::vector<std::size_t> starts(1, 0);
  for (const Task& task : tree.tasks) {
    starts.push_back(starts.back() + kernels::front_padding);
    for (LocalIndex s = task.begin; s < task.end; ++s) starts.back() += size_of(tree.nodes[s]);
  }
  memory.resize(starts.back());
  std::vector<Arena<E>> arenas;
  arenas.reserve(tree.tasks.size());
  for (std::size_t t = 0; t < tree.tasks.size(); ++t)
    arenas.emplace_back(std::span(memory).subspan(starts[t], starts[t + 1] - starts[t]));
  return arenas;
}

}  // namespace

Footprint peak_memory(std::span<const Supernode> nodes, int sides) {
  HostVector<double> children_blocks(nodes.size(), 0);
  double factors = 0, blocks = 0, peak = 0, work = 0, indices = 0;
  for (std::size_t s = 0; s < nodes.size(); ++s) {
    const Supernode& node = nodes[s];
    const auto block = static_cast<double>(node.block_entries());
    factors += static_cast<double>(node.entries());
    peak = std::max(peak, factors + blocks + block);
    blocks += block - children_blocks[s];
    if (node.parent != no_parent) children_blocks[node.parent] += block;
    work = std::max<double>(
        work, kernels::EliminatePanel<double>::work_size(node.columns + node.boundary, node.columns));
    indices += 2.0 * node.boundary + (sides + 1.0) * node.columns;
  }
  const std::size_t front_bytes = nodes.size() * (sizeof(Front<double>) + sizeof(HostVector<double>));
  return {sides * peak + work, indices * sizeof(LocalIndex) + static_cast<double>(front_bytes)};
}

template <class T>
bool FrontalFactors<T>::factor(std::span<const T> entries, const PivotRule& rule, const Poll& poll) {
  if (poll) poll();
  fronts.resize(tree->nodes.size());
  subdiagonal.resize(tree->rows());
  value_arenas = divide(values, *tree, [&](const Supernode& node) { return sides() * node.entries(); });
  label_arenas = divide(labels, *tree, [&](const Supernode& node) { return Offset{sides()} * node.columns; });

  double cost = 0;
  for (const Supernode& node : tree->nodes) cost += node.cost();
  const int threads = cost < least_parallel_cost ? 1 : thread_count();
  typename Worker<T>::Job job{*this, entries, rule, poll, std::vector<HostVector<T>>(tree->nodes.size())};
  std::vector<Worker<T>> workers(threads, Worker<T>(job));
  run_upward(tree->tasks, threads, [&](LocalIndex task, int thread) { workers[thread].run(task); });
  relaxed_pivots = job.relaxed_pivots;
  largest_order = 0;
  for (const Front<T>& front : fronts) largest_order = std::max(largest_order, front.order);
  return true;
}

#define INSTANTIATE(T) \
  template bool FrontalFactors<T>::factor(std::span<const T>, const PivotRule&, const Poll&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)
INSTANTIATE(std::complex<float>)

}  // namespace linden::direct
