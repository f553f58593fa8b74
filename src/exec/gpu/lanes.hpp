#pragma once

// Kernels whose threads work together, which only devices run. In place of a call operator they have
//   struct Shared                     the block's shared memory, unset at the start;
//   Result                            what `run` returns: void, or a `Reduced`;
//   Offset threads(size)              how many threads the work could keep busy;
//   run(thread, shared, size)         called once on each thread of however many blocks there are.
// Each back end supplies the thread:
//   Thread::block_size                a multiple of every group size, and at most `largest_block`;
//   index(), block(), blocks()        its place in its block, and that block's in the launch;
//   group_size()                      32 or 64: so many consecutive threads are a group's lanes;
//   shuffle(value, lane)              that lane's value; every lane of the group must call it;
//   ballot(vote)                      a bit for each lane that votes true; all lanes must call it;
//   group_barrier()                   orders the group's accesses to shared memory; all lanes must call it;
//   barrier()                         every thread of the block must call it;
//   increment(counter)                atomic; returns the old count;
//   fence()                           orders this thread's accesses for the whole device.

#include <cstdint>

#include "exec/arithmetic.hpp"

#if defined(__CUDACC__) || defined(__HIPCC__)
#define LINDEN_DEVICE __device__ LINDEN_HOST_INLINE
#else
#define LINDEN_DEVICE LINDEN_HOST_INLINE
#endif

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(__SYCL_DEVICE_ONLY__)
#define LINDEN_UNROLL _Pragma("unroll")
#else
#define LINDEN_UNROLL
#endif

namespace linden::kernels {

inline constexpr int smallest_group = 32, largest_block = 256;

struct NothingShared {};

template <class Kernel>
concept Cooperative = requires { typename Kernel::Shared; };

template <class Thread>
LINDEN_DEVICE int lane_of(const Thread& thread) {
  return thread.index() & (thread.group_size() - 1);
}

/// The base of a cooperative kernel with a lane group on each item.
struct ByGroups {
  Offset threads(LocalIndex items) const { return Offset{items} * smallest_group; }

  template <class Thread, class Work>
  LINDEN_DEVICE static void for_each_item(const Thread& thread, LocalIndex items, const Work& work) {
    const unsigned groups = Thread::block_size / thread.group_size(), end = items;
    for (unsigned item = thread.block() * groups + thread.index() / thread.group_size(); item < end;
         item += thread.blocks() * groups)
      work(LocalIndex(item));
  }
};

LINDEN_DEVICE int count_bits(std::uint64_t bits) {
#if defined(__CUDA_ARCH__)
  return __popcll(bits);
#else
  return __builtin_popcountll(bits);
#endif
}

/// Combines the values of each `width` consecutive lanes in a fixed tree; `width` is a power of two.
template <class Thread, class V, int N, class Op>
LINDEN_DEVICE Reduced<V, N, Op> combine_lanes(const Thread& thread, Reduced<V, N, Op> mine, int width) {
  for (int distance = width / 2; distance > 0; distance /= 2) {
    const Reduced<V, N, Op> other = thread.shuffle(mine, lane_of(thread) ^ distance);
    LINDEN_UNROLL
    for (int n = 0; n < N; ++n) mine.values[n] = Op::combine(mine.values[n], other.values[n]);
  }
  return mine;
}

struct SmallerIndex {
  LINDEN_DEVICE static LocalIndex combine(LocalIndex a, LocalIndex b) { return b < a ? b : a; }
};

template <class Thread>
LINDEN_DEVICE LocalIndex least_of_lanes(const Thread& thread, LocalIndex mine, int width) {
  return combine_lanes(thread, Reduced<LocalIndex, 1, SmallerIndex>{mine}, width).values[0];
}

}  // namespace linden::kernels
