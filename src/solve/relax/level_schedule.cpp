#include "solve/relax/level_schedule.hpp"

#include <algorithm>

#include "solve/relax/runs.hpp"

namespace linden {
namespace {

/// The prefix sums of `amount(run)`, over the runs in the order of their groups.
template <class Amount>
HostVector<Offset> sums_before(const Pattern& groups, const Amount& amount) {
  HostVector<Offset> sums(groups.indices.size() + 1);
  parallel_for(std::ssize(groups.indices), [&](Offset k) { sums[k + 1] = amount(groups.indices[k]); });
  accumulate_offsets(sums);
  return sums;
}

struct Stages {
  Pattern runs;
  std::vector<Offset> tasks;  ///< How many each stage should have.
};

/// `tasks_for(runs, work)` says among how many tasks a level is shared. Levels in a row that get
/// one task become one stage.
template <class Policy>
Stages merge_levels(const Runs& runs, const Policy& tasks_for) {
  const Pattern levels = group_by_key(runs.level);
  const HostVector<Offset> work = sums_before(levels, [&](LocalIndex run) { return runs.work[run]; });
  std::vector<Offset> tasks;
  HostVector<LocalIndex> stage_of_level(levels.rows()), stage_of_run(runs.level.size());
  for (LocalIndex level = 0; level < levels.rows(); ++level) {
    const Offset begin = levels.offsets[level], end = levels.offsets[level + 1];
    const Offset wanted = std::max<Offset>(tasks_for(end - begin, work[end] - work[begin]), 1);
    if (wanted > 1 || tasks.empty() || tasks.back() > 1) tasks.push_back(wanted);
    stage_of_level[level] = static_cast<LocalIndex>(tasks.size()) - 1;
  }
  parallel_for(std::ssize(stage_of_run),
               [&](Offset run) { stage_of_run[run] = stage_of_level[runs.level[run]]; });
  return {group_by_key(stage_of_run), std::move(tasks)};
}

template <class Policy>
LevelSchedule make_schedule(const Runs& runs, Uplo uplo, const Policy& tasks_for) {
  const Stages stages = merge_levels(runs, tasks_for);
  const HostVector<Offset> work = sums_before(stages.runs, [&](LocalIndex run) { return runs.work[run]; });
  const HostVector<Offset> place = sums_before(
      stages.runs, [&](LocalIndex run) { return runs.first_step[run + 1] - runs.first_step[run]; });

  const LocalIndex rows = runs.first_step.back();
  LevelSchedule schedule{HostVector<LocalIndex>(rows)};
  for_each_row(place, [&](LocalIndex k) {
    LocalIndex step = runs.first_step[stages.runs.indices[k]];
    for (Offset to = place[k]; to < place[k + 1]; ++to) schedule.rows[to] = row_at(uplo, rows, step++);
  });

  for (const Offset tasks : stages.tasks)
    schedule.stages.push_back(schedule.stages.back() + static_cast<LocalIndex>(tasks));
  schedule.tasks.resize(schedule.stages.back() + 1);
  schedule.tasks.back() = rows;
  // A stage's tasks get about equal work. Beside a long run, a task may so be left with none.
  parallel_for(schedule.stages.back(), [&](LocalIndex task) {
    const auto stage = std::ranges::upper_bound(schedule.stages, task) - schedule.stages.begin() - 1;
    const Offset begin = stages.runs.offsets[stage], end = stages.runs.offsets[stage + 1];
    const Offset tasks = stages.tasks[stage], number = task - schedule.stages[stage];
    Offset first_run = begin + number;
    if (tasks < end - begin) {
      const Offset goal = work[begin] + (work[end] - work[begin]) * number / tasks;
      first_run = std::lower_bound(work.begin() + begin, work.begin() + end, goal) - work.begin();
    }
    schedule.tasks[task] = static_cast<LocalIndex>(place[first_run]);
  });
  return schedule;
}

}  // namespace

LevelSchedule LevelSchedule::for_threads(const Pattern& A, Uplo uplo, int block_size) {
  const LocalIndex rows = A.rows();
  const Offset area = Offset{block_size} * block_size;
  if (parts_for(A.offsets.back() * area) == 1) {
    LevelSchedule schedule{HostVector<LocalIndex>(rows), {0, rows}, {0, 1}};
    for (LocalIndex step = 0; step < rows; ++step) schedule.rows[step] = row_at(uplo, rows, step);
    return schedule;
  }
  return make_schedule(runs_for_threads(A, uplo), uplo, [&](Offset runs, Offset work) {
    return std::min<Offset>(runs, parts_for(work * area));
  });
}

LevelSchedule LevelSchedule::for_device(const Pattern& A, Uplo uplo) {
  // One device thread does about this much in the time of a launch.
  constexpr Offset launch_work = 16;
  return make_schedule(single_rows(A, uplo), uplo,
                       [](Offset runs, Offset work) { return work <= launch_work ? 1 : runs; });
}

}  // namespace linden
