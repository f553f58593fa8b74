#pragma once

// Which processors threads may run on, as the system and OpenMP's settings have it.

#include <sched.h>

#include <vector>

namespace linden {

/// Those that the calling thread may run on; none if that is not known.
cpu_set_t allowed_processors();

/// The same, with all of OpenMP's places if it binds threads: it has then narrowed the thread's own to one.
cpu_set_t processors_of_this_rank();

/// The processors of each of `threads`: as OMP_PROC_BIND and OMP_PLACES say, or else the calling thread's.
std::vector<cpu_set_t> default_affinity(int threads);

}  // namespace linden
