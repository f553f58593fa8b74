#include "core/parallel.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <numeric>

namespace linden {

int thread_count() { return omp_in_parallel() ? 1 : omp_get_max_threads(); }

ThreadScope::ThreadScope() : before_(omp_get_max_threads()) {}
ThreadScope::ThreadScope(int threads) : ThreadScope() { omp_set_num_threads(threads); }
ThreadScope::~ThreadScope() { omp_set_num_threads(before_); }

int parts_for(std::int64_t work) {
  constexpr std::int64_t least_per_thread = 4096;
  return static_cast<int>(std::clamp<std::int64_t>(work / least_per_thread, 1, thread_count()));
}

int fine_parts_for(std::int64_t work) {
  constexpr std::int64_t least_per_part = 1 << 19, most_per_thread = 8;
  const int threads = parts_for(work);
  if (threads == 1) return 1;
  return threads *
         static_cast<int>(std::clamp<std::int64_t>(work / least_per_part / threads, 1, most_per_thread));
}

void run_parts(int parts, void (*body)(const void*, int), const void* context) {
  if (parts == 1) return body(context, 0);
  std::vector<std::exception_ptr> errors(parts);
  std::atomic<int> taken = 0;
#pragma omp parallel
  {
    const int threads = omp_get_num_threads();
    for (int part = omp_get_thread_num(); part < parts; part = threads + taken++) {
      try {
        body(context, part);
      } catch (...) {
        errors[part] = std::current_exception();
      }
    }
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

std::vector<LocalIndex> split_rows(std::span<const Offset> offsets, int parts, LocalIndex alignment) {
  const auto rows = static_cast<LocalIndex>(offsets.size() - 1);
  // A row costs about as much as one of its entries, so runs of empty rows are shared too.
  const auto work_before = [&](const Offset& offset) { return offset + (&offset - offsets.data()); };
  std::vector<LocalIndex> cuts(parts + 1, rows);
  for (int part = 0; part < parts; ++part) {
    const Offset goal = work_before(offsets.back()) * part / parts;
    const auto cut = std::partition_point(offsets.begin(), offsets.end(),
                                          [&](const Offset& offset) { return work_before(offset) < goal; });
    cuts[part] = static_cast<LocalIndex>(cut - offsets.begin()) / alignment * alignment;
  }
  return cuts;
}

Offset accumulate_offsets(std::span<Offset> offsets) {
  offsets.front() = 0;
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  return offsets.back();
}

}  // namespace linden
