#include "core/parallel.hpp"

#include <omp.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

namespace linden {

ThreadScope::ThreadScope() : before_(omp_get_max_threads()) {}
ThreadScope::ThreadScope(int threads) : ThreadScope() { omp_set_num_threads(threads); }
ThreadScope::~ThreadScope() { omp_set_num_threads(before_); }

int parts_for(std::int64_t work) {
  constexpr std::int64_t least_per_thread = 4096;
  return static_cast<int>(std::clamp<std::int64_t>(work / least_per_thread, 1, thread_count()));
}

int row_parts(std::int64_t rows) {
  return static_cast<int>(std::clamp<std::int64_t>(rows / least_rows_per_thread, 1, thread_count()));
}

int fine_parts_for(std::int64_t work) {
  constexpr std::int64_t least_per_part = 1 << 19, most_per_thread = 8;
  const int threads = parts_for(work);
  if (threads == 1) return 1;
  return threads *
         static_cast<int>(std::clamp<std::int64_t>(work / least_per_part / threads, 1, most_per_thread));
}

std::vector<LocalIndex> split_evenly(LocalIndex count, int parts, LocalIndex alignment) {
  std::vector<LocalIndex> cuts(parts + 1, count);
  for (int part = 0; part < parts; ++part)
    cuts[part] = static_cast<LocalIndex>(Offset{count} * part / parts) / alignment * alignment;
  return cuts;
}

std::vector<LocalIndex> split_rows(std::span<const Offset> offsets, int parts, LocalIndex alignment) {
  const auto rows = static_cast<LocalIndex>(offsets.size() - 1);
  // A row costs about as much as one of its entries, so runs of empty rows are shared too.
  const auto work_before = [&](const Offset& offset) { return offset + (&offset - offsets.data()); };
  const Offset work = work_before(offsets.back());

  std::vector<LocalIndex> cuts = split_evenly(rows, parts, alignment);
  Offset most_work = 0;
  for (int part = 0; part < parts; ++part)
    most_work = std::max(most_work, work_before(offsets[cuts[part + 1]]) - work_before(offsets[cuts[part]]));
  constexpr double tolerated_imbalance = 1.02;
  if (static_cast<double>(most_work * parts) <= tolerated_imbalance * static_cast<double>(work)) return cuts;

  for (int part = 0; part < parts; ++part) {
    const Offset goal = work * part / parts;
    const auto cut = std::partition_point(offsets.begin(), offsets.end(),
                                          [&](const Offset& offset) { return work_before(offset) < goal; });
    cuts[part] = static_cast<LocalIndex>(cut - offsets.begin()) / alignment * alignment;
  }
  return cuts;
}

// Each thread sums its own lengths, and then scans them from the sum of those before.
Offset accumulate_offsets(std::span<Offset> offsets) {
  offsets.front() = 0;
  const std::span<Offset> lengths = offsets.subspan(1);
  const int parts = parts_for(std::ssize(lengths) / 2);
  if (parts == 1) {
    std::partial_sum(lengths.begin(), lengths.end(), lengths.begin());
    return offsets.back();
  }
  const auto cut = [&](int part) { return lengths.begin() + std::ssize(lengths) * part / parts; };
  std::vector<Offset> before(parts + 1, 0);
  for_each_part(parts, [&](int part) { before[part + 1] = std::reduce(cut(part), cut(part + 1)); });
  std::partial_sum(before.begin(), before.end(), before.begin());
  for_each_part(parts, [&](int part) {
    std::inclusive_scan(cut(part), cut(part + 1), cut(part), std::plus(), before[part]);
  });
  return offsets.back();
}

HostVector<Offset> offsets_from_counts(std::span<HostVector<LocalIndex>> counts) {
  const auto keys = static_cast<LocalIndex>(counts.front().size());
  HostVector<Offset> offsets(keys + 1);
  const std::vector<LocalIndex> cuts = split_evenly(keys, parts_for(keys * std::ssize(counts)));
  for_each_range(cuts, [&](int /*part*/, LocalIndex begin, LocalIndex end) {
    for (LocalIndex key = begin; key < end; ++key) {
      LocalIndex total = 0;
      for (HostVector<LocalIndex>& of_part : counts) total += std::exchange(of_part[key], total);
      offsets[key + 1] = total;
    }
  });
  accumulate_offsets(offsets);
  return offsets;
}

}  // namespace linden
