#pragma once

// A program is a kernel with all that its launch needs: every thread calls `run(thread, shared)`.

#include "exec/gpu/lanes.hpp"
#include "exec/launching.hpp"

namespace linden::gpu {

/// Gives a kernel of single items the form of a cooperative one. Neighbouring threads take
/// neighbouring items, so their accesses coalesce.
template <class Kernel>
struct EachItem {
  using Shared = kernels::NothingShared;
  using Result = ResultOf<Kernel>;
  Kernel kernel;

  Offset threads(LocalIndex size) const { return size; }

  template <class Thread>
  LINDEN_DEVICE Result run(const Thread& thread, Shared& /*shared*/, LocalIndex size) const {
    const Kernel mine = prepared(kernel);
    // Unsigned, since the last step may pass the largest LocalIndex.
    const unsigned first = thread.block() * Thread::block_size + thread.index(),
                   step = thread.blocks() * Thread::block_size, end = size;
    if constexpr (std::is_void_v<Result>) {
      for (unsigned i = first; i < end; i += step) mine(LocalIndex(i));
    } else {
      Result total{};
      for (unsigned i = first; i < end; i += step) combine_into(total, mine(LocalIndex(i)));
      return total;
    }
  }
};

template <class Body, bool threads_meet>
struct Mapping {
  static constexpr bool cooperative = threads_meet;
  using Shared = typename Body::Shared;
  Body body;
  LocalIndex size;

  template <class Thread>
  LINDEN_DEVICE void run(const Thread& thread, Shared& shared) const {
    body.run(thread, shared, size);
  }
};

/// A whole reduction in one launch. The block that ends last combines the totals of all blocks, in
/// the order of their numbers, so the bits do not depend on which one that is.
template <class Body>
struct Reducing {
  using Result = typename Body::Result;
  static constexpr bool cooperative = true;
  struct Shared {
    typename Body::Shared body;
    Result groups[kernels::largest_block / kernels::smallest_group];
    bool last;
  };
  Body body;
  LocalIndex size;
  Result* partials;
  unsigned* arrivals;
  Result *result, *mirror;

  template <class Thread>
  LINDEN_DEVICE void run(const Thread& thread, Shared& shared) const {
    const bool leader = thread.index() == 0;
    Result total = block_total(thread, shared, body.run(thread, shared.body, size));
    if (thread.blocks() > 1) {
      if (leader) {
        partials[thread.block()] = total;
        thread.fence();
        shared.last = thread.increment(arrivals) + 1 == unsigned(thread.blocks());
        thread.fence();
      }
      thread.barrier();
      if (!shared.last) return;
      Result mine{};
      for (int block = thread.index(); block < thread.blocks(); block += Thread::block_size)
        combine_into(mine, partials[block]);
      total = block_total(thread, shared, mine);
      if (leader) *arrivals = 0;
    }
    if (leader && result) *result = total;
    if (leader && mirror) *mirror = total;
  }

  /// Right only on the block's first thread.
  template <class Thread>
  LINDEN_DEVICE static Result block_total(const Thread& thread, Shared& shared, Result mine) {
    mine = kernels::combine_lanes(thread, mine, thread.group_size());
    if (kernels::lane_of(thread) == 0) shared.groups[thread.index() / thread.group_size()] = mine;
    thread.barrier();
    if (thread.index() == 0) {
      for (int group = 1; group < Thread::block_size / thread.group_size(); ++group)
        combine_into(mine, shared.groups[group]);
    }
    return mine;
  }
};

}  // namespace linden::gpu
