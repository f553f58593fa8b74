#include "core/affinity.hpp"

#include <omp.h>

namespace linden {
namespace {

int openmp_places() { return omp_get_proc_bind() == omp_proc_bind_false ? 0 : omp_get_num_places(); }

void add_place(int place, cpu_set_t& set) {
  std::vector<int> processors(omp_get_place_num_procs(place));
  omp_get_place_proc_ids(place, processors.data());
  for (const int processor : processors) CPU_SET(processor, &set);
}

/// As in section 10.1.3 of OpenMP 5.2, with the primary thread on the first place.
int place_of(int thread, int threads, int places) {
  constexpr int bind_to_primary = 2;  // Its name depends on the version of OpenMP.
  const omp_proc_bind_t policy = omp_get_proc_bind();
  if (policy == bind_to_primary) return 0;
  return policy == omp_proc_bind_spread || threads > places ? thread * places / threads : thread;
}

}  // namespace

cpu_set_t allowed_processors() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) CPU_ZERO(&allowed);
  return allowed;
}

cpu_set_t processors_of_this_rank() {
  cpu_set_t all = allowed_processors();
  for (int place = 0; place < openmp_places(); ++place) add_place(place, all);
  return all;
}

std::vector<cpu_set_t> default_affinity(int threads) {
  const int places = openmp_places();
  std::vector<cpu_set_t> sets(threads, places == 0 ? allowed_processors() : cpu_set_t{});
  for (int thread = 0; places > 0 && thread < threads; ++thread)
    add_place(place_of(thread, threads, places), sets[thread]);
  return sets;
}

}  // namespace linden
