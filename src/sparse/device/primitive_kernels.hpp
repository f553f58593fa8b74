#pragma once

// A scan and a radix sort. An item is a chunk of elements, which a lane group reads in coalesced strips.

#include "exec/gpu/lanes.hpp"

namespace linden::kernels {

inline constexpr Offset scan_chunk = 256, sort_chunk = 2048;
inline constexpr int most_digit_bits = 8;

LINDEN_HOST_DEVICE Offset end_of_chunk(LocalIndex chunk, Offset length, Offset size) {
  return (chunk + 1) * length < size ? (chunk + 1) * length : size;
}

/// The first position in [begin, end) whose element is not less than `value`.
template <class V>
LINDEN_HOST_DEVICE Offset first_not_below(const V* sorted, Offset begin, Offset end, V value) {
  while (begin < end) {
    const Offset middle = begin + (end - begin) / 2;
    if (sorted[middle] < value) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

/// A lane's elements of a scan's chunk, with zeros past its end. All are loaded before any is used.
struct Strips {
  static constexpr int most = scan_chunk / smallest_group;
  Offset first, end, values[most];

  template <class Thread>
  LINDEN_DEVICE Strips(const Thread& thread, LocalIndex chunk, const Offset* lengths, Offset size)
      : first(chunk * scan_chunk + lane_of(thread)), end(end_of_chunk(chunk, scan_chunk, size)) {
    LINDEN_UNROLL
    for (int strip = 0; strip < most; ++strip) {
      const Offset i = first + Offset{strip} * thread.group_size();
      values[strip] = i < end ? lengths[i] : 0;
    }
  }
};

struct SumChunks : ByGroups {
  using Shared = NothingShared;
  using Result = void;
  const Offset* lengths;
  Offset size;
  Offset* sums;

  template <class Thread>
  LINDEN_DEVICE void run(const Thread& thread, Shared& /*shared*/, LocalIndex chunks) const {
    for_each_item(thread, chunks, [&](LocalIndex chunk) {
      const Strips strips(thread, chunk, lengths, size);
      Reduced<Offset, 1, Add> sum{};
      LINDEN_UNROLL
      for (const Offset length : strips.values) sum.values[0] += length;
      sum = combine_lanes(thread, sum, thread.group_size());
      if (lane_of(thread) == 0) sums[chunk] = sum.values[0];
    });
  }
};

/// In place. The last chunk also writes the total, after the last length.
struct ScanChunks : ByGroups {
  using Shared = NothingShared;
  using Result = void;
  const Offset* starts;  ///< Null if there is one chunk.
  Offset size;
  Offset* lengths;

  template <class Thread>
  LINDEN_DEVICE void run(const Thread& thread, Shared& /*shared*/, LocalIndex chunks) const {
    const int lane = lane_of(thread), lanes = thread.group_size();
    for_each_item(thread, chunks, [&](LocalIndex chunk) {
      const Strips strips(thread, chunk, lengths, size);
      Offset before = starts ? starts[chunk] : 0;
      LINDEN_UNROLL
      for (int strip = 0; strip < Strips::most; ++strip) {
        Offset sum = strips.values[strip];
        for (int distance = 1; distance < lanes; distance *= 2) {
          const Offset other = thread.shuffle(sum, (lane - distance) & (lanes - 1));
          if (lane >= distance) sum += other;
        }
        if (const Offset i = strips.first + Offset{strip} * lanes; i < strips.end)
          lengths[i] = before + sum - strips.values[strip];
        before += thread.shuffle(sum, lanes - 1);
      }
      if (strips.end == size && lane == 0) lengths[size] = before;
    });
  }
};

/// One pass of the sort, by one digit of the keys. It runs twice: to count each chunk's keys with each value
/// of the digit and, once those counters have been scanned, to place the keys.
struct SortByDigit : ByGroups {
  struct Shared {
    LocalIndex next[largest_block / smallest_group][1 << most_digit_bits];
  };
  using Result = void;
  const LocalIndex* keys;
  const LocalIndex* origins;  ///< Null for the identity.
  Offset size;
  int shift, bits;
  Offset* counters;
  LocalIndex *placed_keys, *placed_origins;  ///< Null while counting.

  /// The lanes that have a key with the same digit.
  template <class Thread>
  LINDEN_DEVICE std::uint64_t peers(const Thread& thread, bool has_key, int digit) const {
    std::uint64_t same = thread.ballot(has_key);
    for (int bit = 0; bit < bits; ++bit) {
      const bool set = (digit >> bit & 1) != 0;
      same &= thread.ballot(set) ^ (set ? 0 : ~std::uint64_t{0});
    }
    return same;
  }

  template <class Thread>
  LINDEN_DEVICE void run(const Thread& thread, Shared& shared, LocalIndex chunks) const {
    const int lane = lane_of(thread), lanes = thread.group_size(), digits = 1 << bits;
    LocalIndex* next = shared.next[thread.index() / lanes];
    for_each_item(thread, chunks, [&](LocalIndex chunk) {
      Offset* own = counters + chunk;
      for (int digit = lane; digit < digits; digit += lanes)
        next[digit] = placed_keys ? static_cast<LocalIndex>(own[Offset{digit} * chunks]) : 0;
      thread.group_barrier();
      const Offset end = end_of_chunk(chunk, sort_chunk, size);
      for (Offset i = chunk * sort_chunk + lane; i - lane < end; i += lanes) {
        const LocalIndex key = i < end ? keys[i] : 0,
                         origin = i < end && origins ? origins[i] : static_cast<LocalIndex>(i);
        const int digit = key >> shift & (digits - 1);
        const std::uint64_t same = peers(thread, i < end, digit);
        const LocalIndex to = next[digit] + count_bits(same & ((std::uint64_t{1} << lane) - 1));
        thread.group_barrier();
        if (same >> lane == 1) next[digit] = to + 1;  // The last lane with this digit.
        thread.group_barrier();
        if (i < end && placed_keys) {
          placed_keys[to] = key;
          placed_origins[to] = origin;
        }
      }
      for (int digit = lane; digit < digits && !placed_keys; digit += lanes)
        own[Offset{digit} * chunks] = next[digit];
    });
  }
};

struct FindKeyStarts {
  const LocalIndex* sorted;
  Offset size;
  Offset* starts;
  LINDEN_HOST_DEVICE void operator()(LocalIndex key) const {
    starts[key] = first_not_below(sorted, 0, size, key);
  }
};

using PrimitiveKernels = List<SumChunks, ScanChunks, SortByDigit, FindKeyStarts>;

}  // namespace linden::kernels
