#pragma once

// The one way in which Linden works on several threads. Each thread that calls Linden has a team of its own,
// which is started when first needed, again after `fork`, and ends with that thread. OpenMP only says how
// many threads to use: its own teams cannot yield, survive `fork`, wake in part or fail to start.
//
// Kernels of every SIMD level include this header, so it defines nothing but templates.

#include <sched.h>

#include <vector>

namespace linden {

/// Vectors and products give each thread at least this many rows, so both cut them at the same places.
inline constexpr int least_rows_per_thread = 2048;

/// The calling thread's OpenMP thread count; one inside a part, or inside a caller's parallel region.
int thread_count();

/// Inside a part, a number below the team's `thread_count()` that no other thread of the team has.
int thread_number();

/// Starts the team, and returns how many of `threads` can run at once: fewer if the system refuses some.
int start_threads(int threads);

/// Gives each thread of the team a set of processors, and returns the earlier sets. They hold whenever
/// `thread_count()` is their number. The calling thread belongs to the caller, and is left where it is.
std::vector<cpu_set_t> set_team_affinity(std::vector<cpu_set_t> sets);

using PartBody = void (*)(const void* context, int part);

/// Calls `body(context, part)` for each part, and rethrows the first part's error. It wakes no more threads
/// than there are parts. Part k goes to thread k, unless that has not come by the time the calling thread is
/// free; so no part may wait for another to begin, but for part 0. Parts beyond the number of threads go to
/// whichever is free first.
void run_parts(int parts, PartBody body, const void* context);

template <class Body>
void for_each_part(int parts, const Body& body) {
  run_parts(parts, [](const void* context, int part) { (*static_cast<const Body*>(context))(part); }, &body);
}

/// Takes the place of the calling thread's team, so that a benchmark can run the parts one by one and count
/// their work. Null brings the team back.
using TeamStandIn = void (*)(int parts, int threads, PartBody body, const void* context);
void replace_team(TeamStandIn stand_in);

}  // namespace linden
