#pragma once

// Threads for set-up work on the host. Work inside an iteration goes through an Executor instead.

#include <cstdint>
#include <span>
#include <vector>

#include "core/host_memory.hpp"
#include "core/team.hpp"
#include "linden/types.hpp"

namespace linden {

/// Sets the calling thread's OpenMP thread count, and restores it on destruction.
class ThreadScope {
 public:
  ThreadScope();
  explicit ThreadScope(int threads);
  ThreadScope(const ThreadScope&) = delete;
  ThreadScope& operator=(const ThreadScope&) = delete;
  ~ThreadScope();

 private:
  int before_;
};

/// How many threads `work` small operations are worth.
int parts_for(std::int64_t work);

/// Among how many threads vectors and products share `rows`; see `least_rows_per_thread`.
int row_parts(std::int64_t rows);

/// Several parts for each thread, for dynamic load balancing: cores differ, and so does the cost of page
/// faults. Not for data that a solve will stream, which needs first touch by the thread that will read it.
int fine_parts_for(std::int64_t work);

/// Calls `body(i)` for i in [0, count), in consecutive ranges, one for each thread.
template <class Index, class Body>
void parallel_for(Index count, const Body& body) {
  const int parts = parts_for(count);
  for_each_part(parts, [&](int part) {
    const auto end = static_cast<Index>(static_cast<std::int64_t>(count) * (part + 1) / parts);
    for (auto i = static_cast<Index>(static_cast<std::int64_t>(count) * part / parts); i < end; ++i) body(i);
  });
}

/// Cuts [0, count) into `parts` ranges of about equal length.
std::vector<LocalIndex> split_evenly(LocalIndex count, int parts, LocalIndex alignment = 1);

/// Cuts rows into `parts` ranges with about equal entries; inner cuts are multiples of `alignment`. If ranges
/// of equal length will do, it takes those, since vectors are cut that way.
std::vector<LocalIndex> split_rows(std::span<const Offset> offsets, int parts, LocalIndex alignment = 1);
inline std::vector<LocalIndex> split_rows(std::span<const Offset> offsets) {
  return split_rows(offsets, parts_for(offsets.back() + std::ssize(offsets)));
}
inline std::vector<LocalIndex> split_rows_finely(std::span<const Offset> offsets) {
  return split_rows(offsets, fine_parts_for(offsets.back() + std::ssize(offsets)));
}

/// Calls `body(part, begin, end)` for each range between two cuts.
template <class Body>
void for_each_range(const std::vector<LocalIndex>& cuts, const Body& body) {
  for_each_part(static_cast<int>(cuts.size()) - 1, [&](int part) { body(part, cuts[part], cuts[part + 1]); });
}

/// Calls `body(row)` for every row, with the threads sharing the entries equally.
template <class Body>
void for_each_row(std::span<const Offset> offsets, const Body& body) {
  for_each_range(split_rows(offsets), [&](int /*part*/, LocalIndex begin, LocalIndex end) {
    for (LocalIndex row = begin; row < end; ++row) body(row);
  });
}

/// `count` copies of `value`, written by all threads.
template <class T>
HostVector<T> filled(std::int64_t count, T value) {
  HostVector<T> result(count);
  parallel_for(count, [data = result.data(), value](std::int64_t i) { data[i] = value; });
  return result;
}

/// Prefix sum: turns lengths, stored from position 1 on, into offsets from zero. Returns their total.
Offset accumulate_offsets(std::span<Offset> offsets);

/// The middle step of a parallel counting sort. `counts[part][key]` is how many items of that key the part
/// has, and becomes how many the parts before it have. Returns where each key's items start, then their end.
HostVector<Offset> offsets_from_counts(std::span<HostVector<LocalIndex>> counts);

}  // namespace linden
