#include <algorithm>

#include "core/parallel.hpp"
#include "solve/direct/multifrontal.hpp"

namespace linden::direct {

// A task sums its updates of later tasks' rows in its ghosts, and its parent adds those in a fixed order. On
// the way back, the ghosts receive the solution.
template <class T>
const T* FrontalFactors<T>::substitute(bool transposed, Offset width, std::span<T> work) const {
  constexpr Offset least_parallel_work = 1 << 18;  // Entries of the factors, times right-hand sides.
  const int last_side = sides() - 1;
  const Offset first_ghost = tree->rows() * width, length = std::ssize(work) / sides();
  T *y = work.data(), *x = y + last_side * length;
  std::fill(y + first_ghost, y + length, T(0));

  const bool parallel = tree->tasks.size() > 1 && std::ssize(values) * width >= least_parallel_work;
  const int threads = parallel ? thread_count() : 1;
  const Offset scratch_size = (largest_order * width / kernels::front_padding + 2) * kernels::front_padding;
  HostVector<T> scratch(threads * scratch_size);

  const auto arguments = [&](LocalIndex task, int thread) {
    return kernels::SubstitutionArgs<T>{.fronts = &fronts[tree->tasks[task].begin],
                                        .count = tree->tasks[task].end - tree->tasks[task].begin,
                                        .width = width,
                                        .forward_side = transposed ? last_side : 0,
                                        .backward_side = transposed ? 0 : last_side,
                                        .y = y,
                                        .x = x,
                                        .work = scratch.data() + thread * scratch_size};
  };
  const auto for_each_ghost = [&](LocalIndex task, const auto& visit) {
    for (Offset g = tree->ghost_offsets[task]; g < tree->ghost_offsets[task + 1]; ++g) {
      for (Offset c = 0; c < width; ++c)
        visit(first_ghost + g * width + c, tree->ghost_sources[g] * width + c);
    }
  };
  run_upward(tree->tasks, threads, [&](LocalIndex task, int thread) {
    for (const LocalIndex child : tree->tasks[task].children)
      for_each_ghost(child, [&](Offset ghost, Offset source) { y[source] += y[ghost]; });
    cpu.map(1, kernels::ForwardSubstitution<T>{arguments(task, thread), symmetry, subdiagonal.data()});
  });
  run_downward(tree->tasks, threads, [&](LocalIndex task, int thread) {
    for_each_ghost(task, [&](Offset ghost, Offset source) { x[ghost] = x[source]; });
    cpu.map(1, kernels::BackSubstitution<T>{arguments(task, thread)});
  });
  return x;
}

#define INSTANTIATE(T) template const T* FrontalFactors<T>::substitute(bool, Offset, std::span<T>) const;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)
INSTANTIATE(std::complex<float>)

}  // namespace linden::direct
