#pragma once

// A scan and a radix sort in which each item is a chunk of elements, so that no order depends on the device.

#include "exec/arithmetic.hpp"

namespace linden::kernels {

inline constexpr Offset scan_chunk = 64, sort_chunk = 512;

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

struct SumChunks {
  const Offset* lengths;
  Offset size;
  Offset* sums;
  LINDEN_HOST_DEVICE void operator()(LocalIndex chunk) const {
    Offset sum = 0;
    for (Offset i = chunk * scan_chunk; i < end_of_chunk(chunk, scan_chunk, size); ++i) sum += lengths[i];
    sums[chunk] = sum;
  }
};

/// In place. The last chunk also writes the total, after the last length.
struct ScanChunks {
  const Offset* starts;  ///< Null if there is one chunk.
  Offset size;
  Offset* lengths;
  LINDEN_HOST_DEVICE void operator()(LocalIndex chunk) const {
    Offset sum = starts ? starts[chunk] : 0;
    const Offset end = end_of_chunk(chunk, scan_chunk, size);
    for (Offset i = chunk * scan_chunk; i < end; ++i) {
      const Offset length = lengths[i];
      lengths[i] = sum;
      sum += length;
    }
    if (end == size) lengths[size] = sum;
  }
};

/// One digit of the keys, and a counter for each of its values in each chunk.
struct Digits {
  const LocalIndex* keys;
  Offset size, chunks;
  int shift, values;
  Offset* counters;
  LINDEN_HOST_DEVICE Offset& counter(Offset i, LocalIndex chunk) const {
    return counters[(keys[i] >> shift & (values - 1)) * chunks + chunk];
  }
};

struct CountDigits {
  Digits digits;
  LINDEN_HOST_DEVICE void operator()(LocalIndex chunk) const {
    for (int value = 0; value < digits.values; ++value) digits.counters[value * digits.chunks + chunk] = 0;
    for (Offset i = chunk * sort_chunk; i < end_of_chunk(chunk, sort_chunk, digits.size); ++i)
      ++digits.counter(i, chunk);
  }
};

/// The counters have been scanned.
struct PlaceByDigit {
  Digits digits;
  const LocalIndex* origins;  ///< Null for the identity.
  LocalIndex *placed_keys, *placed_origins;
  LINDEN_HOST_DEVICE void operator()(LocalIndex chunk) const {
    for (Offset i = chunk * sort_chunk; i < end_of_chunk(chunk, sort_chunk, digits.size); ++i) {
      const Offset to = digits.counter(i, chunk)++;
      placed_keys[to] = digits.keys[i];
      placed_origins[to] = origins ? origins[i] : static_cast<LocalIndex>(i);
    }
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

using PrimitiveKernels = List<SumChunks, ScanChunks, CountDigits, PlaceByDigit, FindKeyStarts>;

}  // namespace linden::kernels
