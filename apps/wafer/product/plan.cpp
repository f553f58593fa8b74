#include "wafer/product/plan.hpp"

#include <cmath>

#include "core/fail.hpp"
#include "sparse/structure.hpp"
#include "wafer/product/host_pipeline.hpp"

namespace linden::wafer {
namespace {

/// 1, 2, 3, 4, 6, 8, 12 and so on, and `most`.
std::vector<int> sides_up_to(int most) {
  std::vector<int> sides;
  for (int power = 1; power < most; power *= 2) {
    sides.push_back(power);
    if (power > 1 && power * 3 / 2 < most) sides.push_back(power * 3 / 2);
  }
  sides.push_back(most);
  return sides;
}

class GridSearch {
 public:
  GridSearch(const Pattern& A, const Machine& machine, const Workload& workload)
      : A_(A),
        machine_(machine),
        workload_(workload),
        nonzeros_(static_cast<double>(A.offsets.back())),
        longest_row_(static_cast<double>(longest_row(A))) {}

  /// Branch and bound: tries grids in the order of their lower bound, until none can be much faster than the
  /// best.
  std::optional<Plan> fastest() const {
    std::vector<Grid> grids = candidates();
    std::ranges::stable_sort(grids, {}, [&](Grid grid) { return least_cycles(grid); });
    std::optional<Plan> best;
    double best_cycles = 0;
    for (const Grid grid : grids) {
      if (best && least_cycles(grid) > 0.95 * best_cycles) break;
      Plan candidate = plan(grid);
      if (!candidate.fits) {
        if (grid == grids.front() && !plan(machine_.grid).fits) break;
        continue;
      }
      const BlockSizes& block_sizes = candidate.block_sizes();
      const double estimate =
          cycles(grid, block_sizes.entries.most(), block_sizes.columns.total() + block_sizes.rows.total());
      if (best && estimate >= best_cycles) continue;
      best_cycles = estimate;
      best = std::move(candidate);
    }
    return best;
  }

  /// By bisection among the grids that are as square as the machine allows.
  std::optional<Plan> smallest() const {
    std::vector<Grid> grids{{1, 1}};
    for (Grid grid = grids.front(); grid != machine_.grid; grids.push_back(grid)) {
      const bool widen = grid.height == machine_.grid.height ||
                         (grid.width < grid.height && grid.width < machine_.grid.width);
      ++(widen ? grid.width : grid.height);
    }
    const auto found =
        std::ranges::partition_point(grids, [&](Grid grid) { return !might_fit(grid) || !plan(grid).fits; });
    return found == grids.end() ? std::nullopt : std::optional(plan(*found));
  }

  Plan plan(Grid grid) const { return {A_, machine_, workload_, grid}; }

 private:
  bool might_fit(Grid grid) const {
    return machine_.code_bytes + 6 * nonzeros_ / grid.pes() <= machine_.memory_bytes;
  }

  std::vector<Grid> candidates() const {
    const Grid whole = machine_.grid;
    std::vector<Grid> grids;
    if (workload_.pipeline == Pipeline::host) {
      // The shape hardly matters, once each of the host link's channels has a row.
      for (const int side : sides_up_to(std::max(whole.width, whole.height)))
        grids.push_back(
            {std::min(side, whole.width), std::min(std::max(side, machine_.link_channels), whole.height)});
    } else {
      for (const int width : sides_up_to(whole.width)) {
        for (const int height : sides_up_to(whole.height)) grids.push_back({width, height});
      }
    }
    std::erase_if(grids, [&](Grid grid) { return !might_fit(grid); });
    return grids;
  }

  /// A lower bound on `cycles`, for a perfectly balanced partition.
  double least_cycles(Grid grid) const {
    const double split_row = workload_.pipeline == Pipeline::host ? 0 : longest_row_ / grid.width;
    return cycles(grid, std::max(nonzeros_ / grid.pes(), split_row), std::min(nonzeros_, 1.0 * A_.columns));
  }

  /// A rough count for one product with the matrix loaded, if the busiest PE has `entries` and all
  /// blocks' x and y have `words`. It only ranks grids: reported times come from running.
  double cycles(Grid grid, double entries, double words) const {
    const double rows = A_.rows(), columns = A_.columns, pes = grid.pes();
    const double width = grid.width, height = grid.height;
    double total = entries * machine_.nonzero_cycles;
    if (workload_.pipeline == Pipeline::host) {
      const int channels = std::min(machine_.link_channels, grid.height);
      const double link_cycles = 4 * machine_.clock_hertz / machine_.link_bytes_per_second;
      total += words * std::max(1.0 / channels, link_cycles) +
               2 * (width + height / channels) * machine_.hop_cycles;
    } else {
      total += 2 * std::max(columns / width, height * machine_.hop_cycles) +
               2 * std::max(rows / height, (width - 1) * machine_.latency(1)) +
               workload_.all_reduces * 2 * (width + height) * machine_.hop_cycles +
               workload_.vector_passes * std::ceil(rows / pes) * machine_.element_cycles;
    }
    return total;
  }

  const Pattern& A_;
  const Machine& machine_;
  const Workload& workload_;
  double nonzeros_, longest_row_;
};

}  // namespace

Plan::Plan(const Pattern& A, const Machine& machine, const Workload& workload, Grid on) : grid(on) {
  if (workload.pipeline == Pipeline::host) {
    buckets = bucket(A, grid);
    bytes = HostPipeline::bytes(buckets, grid);
  } else {
    bytes = placement.emplace(A, grid).bytes(workload.vectors) + 4 * workload.scalars;
  }
  bytes += machine.code_bytes;
  fits = bytes <= machine.memory_bytes;
}

std::optional<Plan> find_plan(const Pattern& A, const Machine& machine, const Workload& workload,
                              std::optional<Grid> grid) {
  if (!grid) return GridSearch(A, machine, workload).fastest();
  Plan plan(A, machine, workload, *grid);
  return plan.fits ? std::optional(std::move(plan)) : std::nullopt;
}

Plan make_plan(const Pattern& A, const Machine& machine, const Workload& workload, std::optional<Grid> grid) {
  if (std::optional<Plan> plan = find_plan(A, machine, workload, grid)) return std::move(*plan);

  const GridSearch search(A, machine, workload);
  const Plan plan = search.plan(grid.value_or(machine.grid));
  const std::optional<Plan> smallest = search.smallest();
  if (!grid && smallest) return *smallest;
  const std::string advice =
      smallest ? fmt::format("the smallest near-square grid that would do is {}, with {} bytes per PE",
                             smallest->grid.name(), smallest->bytes)
      : plan.grid == machine.grid
          ? "that is the whole wafer, so no grid would do"
          : fmt::format("no grid would do: the whole wafer, {}, needs {} bytes per PE", machine.grid.name(),
                        search.plan(machine.grid).bytes);
  fail("the matrix does not fit a grid of {}: it needs {} bytes per PE, and a PE has {}; {}",
       plan.grid.name(), plan.bytes, machine.memory_bytes, advice);
}

Mode affordable_mode(const Pattern& A, Grid grid, int products) {
  constexpr double most_pe_cycles = 1e8;
  const double cycles =
      2.0 * A.columns / grid.width + 2.0 * A.rows() / grid.height + 16.0 * grid.width + 6.0 * grid.height;
  return cycles * grid.pes() * products <= most_pe_cycles ? Mode::messages : Mode::counted;
}

double gpu_bound_seconds(const Pattern& A, const Machine& machine) {
  const Offset bytes = 8 * A.offsets.back() + Offset{8} * A.rows() + Offset{4} * A.columns;
  return static_cast<double>(bytes) / machine.gpu_bytes_per_second;
}

std::int64_t csr_bytes(const Pattern& A) { return 12 * A.offsets.back() + 8 * std::ssize(A.offsets); }

}  // namespace linden::wafer
