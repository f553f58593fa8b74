#include "solve/precond/schedule.hpp"

#include <numeric>

namespace linden {
namespace {

LocalIndex row_count(const Pattern& A) { return static_cast<LocalIndex>(A.offsets.size() - 1); }

/// The row that a plain substitution takes at `step`.
LocalIndex row_at(Half half, LocalIndex rows, LocalIndex step) {
  return half == Half::lower ? step : rows - 1 - step;
}

/// A stable counting sort of 0, 1, ... by their keys.
struct Buckets {
  explicit Buckets(std::span<const LocalIndex> keys) : members(keys.size()) {
    starts.assign(keys.empty() ? 1 : *std::max_element(keys.begin(), keys.end()) + 2, 0);
    for (const LocalIndex key : keys) ++starts[key + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<LocalIndex> next = starts;
    for (LocalIndex i = 0; i < std::ssize(keys); ++i) members[next[keys[i]]++] = i;
  }
  LocalIndex count() const { return static_cast<LocalIndex>(starts.size()) - 1; }
  std::span<const LocalIndex> operator[](LocalIndex key) const {
    return {members.data() + starts[key], members.data() + starts[key + 1]};
  }

  HostVector<LocalIndex> members;
  std::vector<LocalIndex> starts;
};

/// Consecutive steps that one task takes together. A run depends only on runs of lower levels.
struct Runs {
  HostVector<LocalIndex> first_step, level;
  HostVector<Offset> work;
};

// A row stays in its predecessor's run unless that would delay the run or the row. On a grid the
// runs are its lines, so threads stream through memory as a plain substitution does.
Runs find_runs(const Pattern& A, Half half, LocalIndex longest) {
  const LocalIndex rows = row_count(A);
  Runs runs;
  HostVector<LocalIndex> level_of(rows);
  LocalIndex first = 0, level = -1;
  for (LocalIndex step = 0; step < rows; ++step) {
    const LocalIndex row = row_at(half, rows, step);
    const auto [begin, end] = entries_in(half, A, row);
    LocalIndex earliest = 0;
    bool chained = false;
    for (Offset k = begin; k < end; ++k) {
      if (row_at(half, rows, A.indices[k]) >= first) {
        chained = true;
      } else {
        earliest = std::max(earliest, level_of[A.indices[k]] + 1);
      }
    }
    if (step - first == longest || (chained ? earliest > level : earliest != level)) {
      level = chained ? std::max(earliest, level + 1) : earliest;
      runs.first_step.push_back(first = step);
      runs.level.push_back(level);
      runs.work.push_back(0);
    }
    level_of[row] = level;
    runs.work.back() += end - begin + 2;
  }
  runs.first_step.push_back(rows);
  return runs;
}

/// `tasks_for(runs, work)` says among how many tasks a level is shared. Levels in a row that get
/// one task become one stage.
template <class Policy>
Schedule make_schedule(const Pattern& A, Half half, LocalIndex longest_run, const Policy& tasks_for) {
  const Runs runs = find_runs(A, half, longest_run);
  const Buckets levels(runs.level);
  Schedule schedule;
  schedule.rows.reserve(row_count(A));
  const auto take = [&](LocalIndex run) {
    for (LocalIndex step = runs.first_step[run]; step < runs.first_step[run + 1]; ++step)
      schedule.rows.push_back(row_at(half, row_count(A), step));
  };
  const auto end_task = [&] { schedule.tasks.push_back(static_cast<LocalIndex>(schedule.rows.size())); };
  const auto end_stage = [&] {
    schedule.stages.push_back(static_cast<LocalIndex>(schedule.tasks.size()) - 1);
  };
  std::vector<LocalIndex> serial;
  const auto flush_serial = [&] {
    if (serial.empty()) return;
    std::sort(serial.begin(), serial.end());
    for (const LocalIndex run : serial) take(run);
    end_task(), end_stage();
    serial.clear();
  };
  for (LocalIndex level = 0; level < levels.count(); ++level) {
    const std::span<const LocalIndex> members = levels[level];
    Offset work = 0, done = 0;
    for (const LocalIndex run : members) work += runs.work[run];
    const Offset tasks = tasks_for(std::ssize(members), work);
    if (tasks <= 1) {
      serial.insert(serial.end(), members.begin(), members.end());
      continue;
    }
    flush_serial();
    for (const LocalIndex run : members) {
      take(run);
      const Offset share = done * tasks / work;
      done += runs.work[run];
      if (tasks == std::ssize(members) || done * tasks / work > share) end_task();
    }
    end_stage();
  }
  flush_serial();
  return schedule;
}

}  // namespace

Schedule Schedule::for_threads(const Pattern& A, Half half) {
  const LocalIndex rows = row_count(A);
  if (parts_for(A.offsets.back()) == 1) {
    Schedule schedule{HostVector<LocalIndex>(rows), {0, rows}, {0, 1}};
    for (LocalIndex step = 0; step < rows; ++step) schedule.rows[step] = row_at(half, rows, step);
    return schedule;
  }
  constexpr LocalIndex longest_run = 256;
  return make_schedule(A, half, longest_run,
                       [](Offset runs, Offset work) { return std::min<Offset>(runs, parts_for(work)); });
}

Schedule Schedule::for_device(const Pattern& A, Half half) {
  // One device thread does about this much in the time of a launch.
  constexpr Offset launch_work = 16;
  return make_schedule(A, half, 1, [](Offset runs, Offset work) { return work <= launch_work ? 1 : runs; });
}

HostVector<LocalIndex> order_by_colour(const Pattern& A) {
  HostVector<LocalIndex> colour(row_count(A));
  std::vector<LocalIndex> barred_for{-1};  // The last row that saw each colour; one more is always free.
  for (LocalIndex row = 0; row < row_count(A); ++row) {
    const auto [begin, end] = entries_in(Half::lower, A, row);
    for (Offset k = begin; k < end; ++k) barred_for[colour[A.indices[k]]] = row;
    colour[row] = 0;
    while (barred_for[colour[row]] == row) ++colour[row];
    if (colour[row] + 1 == std::ssize(barred_for)) barred_for.push_back(-1);
  }
  return Buckets(colour).members;
}

}  // namespace linden
