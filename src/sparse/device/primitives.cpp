#include "sparse/device/primitives.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "core/fail.hpp"
#include "sparse/device/primitive_kernels.hpp"

namespace linden::device {
namespace {

LocalIndex chunks_of(Offset size, Offset length) {
  return static_cast<LocalIndex>(std::max<Offset>((size + length - 1) / length, 1));
}

void scan(const Executor& executor, const Array<Offset>& lengths) {
  const auto size = static_cast<Offset>(lengths.size()) - 1;
  const LocalIndex chunks = chunks_of(size, kernels::scan_chunk);
  Array<Offset> starts;
  if (chunks > 1) {
    starts = {executor, chunks + std::size_t{1}};
    executor.map(chunks, kernels::SumChunks{{}, lengths.data(), size, starts.data()});
    scan(executor, starts);
  }
  executor.map(chunks, kernels::ScanChunks{{}, starts.data(), size, lengths.data()});
}

}  // namespace

Offset accumulate_offsets(const Executor& executor, const Array<Offset>& lengths) {
  scan(executor, lengths);
  return download(executor, lengths.data() + lengths.size() - 1, 1).front();
}

Groups group_by_key(const Executor& executor, const Array<const LocalIndex>& keys, LocalIndex limit) {
  const auto size = static_cast<Offset>(keys.size());
  if (size > std::numeric_limits<LocalIndex>::max())
    fail<ResourceError>("a device cannot sort {} entries at once; spread the system over more ranks", size);
  using kernels::most_digit_bits;
  const int bits = std::max(static_cast<int>(std::bit_width(static_cast<unsigned>(limit))), 1);
  const int passes = (bits + most_digit_bits - 1) / most_digit_bits,
            digit_bits = (bits + passes - 1) / passes;
  const LocalIndex chunks = chunks_of(size, kernels::sort_chunk);
  const Array<Offset> counters(executor, (static_cast<std::size_t>(chunks) << digit_bits) + 1);

  Array<const LocalIndex> sorted = keys, origins;
  for (int pass = 0; pass < passes; ++pass) {
    kernels::SortByDigit kernel{.keys = sorted.data(),
                                .size = size,
                                .shift = pass * digit_bits,
                                .bits = digit_bits,
                                .counters = counters.data()};
    executor.map(chunks, kernel);
    scan(executor, counters);
    const Array<LocalIndex> placed_keys(executor, size), placed_origins(executor, size);
    kernel.origins = origins.data();
    kernel.placed_keys = placed_keys.data();
    kernel.placed_origins = placed_origins.data();
    executor.map(chunks, kernel);
    sorted = placed_keys;
    origins = placed_origins;
  }
  const Array<Offset> starts(executor, limit + std::size_t{1});
  executor.map(limit + 1, kernels::FindKeyStarts{sorted.data(), size, starts.data()});
  return {starts, origins};
}

}  // namespace linden::device
