#include "solve/relax/runs.hpp"

#include <algorithm>
#include <vector>

#include "core/parallel.hpp"

namespace linden {
namespace {

constexpr LocalIndex longest_run = 256;

Offset work_of_row(Offset entries) { return entries + 2; }

/// One serial pass: a row stays in its predecessor's run unless that would delay the run or the row.
Runs greedy_runs(const Pattern& A, Uplo uplo) {
  const LocalIndex rows = A.rows();
  Runs runs;
  HostVector<LocalIndex> level_of(rows);
  LocalIndex first = 0, level = -1;
  for (LocalIndex step = 0; step < rows; ++step) {
    const LocalIndex row = row_at(uplo, rows, step);
    const auto [begin, end] = entries_in(uplo, A, row);
    LocalIndex earliest = 0;
    bool chained = false;
    for (Offset k = begin; k < end; ++k) {
      if (row_at(uplo, rows, A.indices[k]) >= first) {
        chained = true;
      } else {
        earliest = std::max(earliest, level_of[A.indices[k]] + 1);
      }
    }
    if (step - first == longest_run || (chained ? earliest > level : earliest != level)) {
      level = chained ? std::max(earliest, level + 1) : earliest;
      first = step;
      runs.first_step.push_back(first);
      runs.level.push_back(level);
      runs.work.push_back(0);
    }
    level_of[row] = level;
    runs.work.back() += work_of_row(end - begin);
  }
  runs.first_step.push_back(rows);
  return runs;
}

/// By step: the length of the longest path of dependencies that ends there.
HostVector<LocalIndex> levels_of(const Pattern& A, Uplo uplo) {
  const LocalIndex rows = A.rows();
  HostVector<LocalIndex> levels(rows);
  visit_in_dependency_order(A, uplo, [&](std::span<const LocalIndex> ready) {
    for (const LocalIndex row : ready) {
      const auto [begin, end] = entries_in(uplo, A, row);
      LocalIndex level = 0;
      for (Offset k = begin; k < end; ++k)
        level = std::max(level, levels[row_at(uplo, rows, A.indices[k])] + 1);
      levels[row_at(uplo, rows, row)] = level;
    }
  });
  return levels;
}

/// The first step of each chain, then the number of steps. In a chain, each row depends on the one before.
HostVector<LocalIndex> find_chains(const Pattern& A, Uplo uplo) {
  const LocalIndex rows = A.rows();
  HostVector<Offset> chains_before(rows + 1);
  parallel_for(rows, [&](LocalIndex step) {
    chains_before[step + 1] = step == 0 || A.find(row_at(uplo, rows, step), row_at(uplo, rows, step - 1)) < 0;
  });
  HostVector<LocalIndex> first_step(accumulate_offsets(chains_before) + 1);
  parallel_for(rows, [&](LocalIndex step) {
    if (chains_before[step + 1] > chains_before[step]) first_step[chains_before[step]] = step;
  });
  first_step.back() = rows;
  return first_step;
}

/// Cuts each chain into runs, from its start, so that neighbouring lines of a grid are cut alike.
HostVector<LocalIndex> cut_chains(const HostVector<LocalIndex>& chains) {
  HostVector<Offset> runs_before(chains.size());
  parallel_for(std::ssize(chains) - 1, [&](Offset chain) {
    runs_before[chain + 1] = (chains[chain + 1] - chains[chain] - 1) / longest_run + 1;
  });
  HostVector<LocalIndex> first_step(accumulate_offsets(runs_before) + 1);
  for_each_row(runs_before, [&](LocalIndex chain) {
    for (Offset run = runs_before[chain]; run < runs_before[chain + 1]; ++run)
      first_step[run] = chains[chain] + static_cast<LocalIndex>(run - runs_before[chain]) * longest_run;
  });
  first_step.back() = chains.back();
  return first_step;
}

/// Finds the levels and the work of the given runs, through the graph of the runs that each depends on.
Runs runs_from(HostVector<LocalIndex> first_step, const Pattern& A, Uplo uplo) {
  const LocalIndex rows = A.rows(), count = static_cast<LocalIndex>(first_step.size()) - 1;
  const std::vector<LocalIndex> cuts = split_evenly(count, parts_for(A.offsets.back()));
  HostVector<LocalIndex> run_of(rows);
  for_each_range(cuts, [&](int /*part*/, LocalIndex begin, LocalIndex end) {
    for (LocalIndex run = begin; run < end; ++run)
      std::fill(run_of.begin() + first_step[run], run_of.begin() + first_step[run + 1], run);
  });

  Pattern graph{count, HostVector<Offset>(count + 1), {}};
  HostVector<Offset> work(count);
  std::vector<std::vector<LocalIndex>> indices_of_part(cuts.size() - 1);
  for_each_range(cuts, [&](int part, LocalIndex first_run, LocalIndex end_run) {
    std::vector<LocalIndex> indices, needed;
    for (LocalIndex run = first_run; run < end_run; ++run) {
      needed.clear();
      work[run] = 0;
      for (LocalIndex step = first_step[run]; step < first_step[run + 1]; ++step) {
        const auto [begin, end] = entries_in(uplo, A, row_at(uplo, rows, step));
        work[run] += work_of_row(end - begin);
        for (Offset k = begin; k < end; ++k) {
          const LocalIndex other = run_of[row_at(uplo, rows, A.indices[k])];
          const auto place = std::ranges::lower_bound(needed, other);
          if (other != run && (place == needed.end() || *place != other)) needed.insert(place, other);
        }
      }
      graph.offsets[run + 1] = std::ssize(needed);
      indices.insert(indices.end(), needed.begin(), needed.end());
    }
    indices_of_part[part] = std::move(indices);
  });
  graph.indices.resize(accumulate_offsets(graph.offsets));
  for_each_range(cuts, [&](int part, LocalIndex first_run, LocalIndex /*end_run*/) {
    std::ranges::copy(indices_of_part[part], graph.indices.begin() + graph.offsets[first_run]);
  });
  return {std::move(first_step), levels_of(graph, Uplo::lower), std::move(work)};
}

}  // namespace

Runs single_rows(const Pattern& A, Uplo uplo) {
  const LocalIndex rows = A.rows();
  HostVector<Offset> work(rows);
  parallel_for(rows, [&](LocalIndex step) {
    const auto [begin, end] = entries_in(uplo, A, row_at(uplo, rows, step));
    work[step] = work_of_row(end - begin);
  });
  return {identity_permutation(rows + 1), levels_of(A, uplo), std::move(work)};
}

Runs runs_for_threads(const Pattern& A, Uplo uplo) {
  if (!finds_wavefronts(A)) return greedy_runs(A, uplo);
  // Shorter chains than this are no lines, and as runs would only delay each other.
  constexpr Offset shortest_mean_chain = 8;
  const HostVector<LocalIndex> chains = find_chains(A, uplo);
  if (shortest_mean_chain * (std::ssize(chains) - 1) > A.rows()) return single_rows(A, uplo);
  return runs_from(cut_chains(chains), A, uplo);
}

}  // namespace linden
