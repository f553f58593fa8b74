#pragma once

// Scan, sort and reduction, for set-up work on a device. The same input gives the same bits.

#include "exec/array.hpp"

namespace linden::device {

/// Turns the lengths in all but the last element into offsets from zero, and returns their total.
Offset accumulate_offsets(const Executor& executor, const Array<Offset>& lengths);

/// Group k lists, in increasing order, every position whose key is k.
struct Groups {
  Array<const Offset> offsets;
  Array<const LocalIndex> members;
};

/// A stable radix sort of keys that are below `limit`. There must be under 2³¹ of them.
Groups group_by_key(const Executor& executor, const Array<const LocalIndex>& keys, LocalIndex limit);

/// Runs a kernel that returns a `kernels::Reduced`, and waits for that.
template <class Kernel>
auto reduce(const Executor& executor, LocalIndex size, const Kernel& kernel) {
  using Result = decltype(kernel(0));
  const Array<Result> result(executor, 1);
  executor.reduce(size, kernel, result.data(), nullptr);
  return download(executor, result.data(), 1).front();
}

}  // namespace linden::device
