#pragma once

#include <vector>

#include "core/parallel.hpp"
#include "sparse/csr.hpp"

namespace linden {

/// Takes one thread's rows, in order, when their lengths are not known beforehand.
template <class T>
class RowWriter {
 public:
  struct Room {
    LocalIndex* indices;
    T* values;
  };

  explicit RowWriter(Offset* lengths) : lengths_(lengths) {}

  /// Room for the next `rows` rows, of `length` entries each.
  Room append(Offset length, int rows = 1) {
    for (int i = 0; i < rows; ++i) *lengths_++ = length;
    const Offset count = length * rows;
    if (chunks_.empty() || chunks_.back().used + count > std::ssize(chunks_.back().values)) {
      const Offset size = std::max(count, chunks_.empty() ? small_chunk : large_chunk);
      chunks_.push_back({HostVector<LocalIndex>(size), HostVector<T>(size), 0});
    }
    Chunk& chunk = chunks_.back();
    const Offset start = std::exchange(chunk.used, chunk.used + count);
    return {chunk.indices.data() + start, chunk.values.data() + start};
  }

  /// Each chunk is freed once it is copied, so the rows never take twice their room.
  void move_to(LocalIndex* indices, T* values) {
    for (Chunk& chunk : chunks_) {
      indices = std::copy_n(chunk.indices.data(), chunk.used, indices);
      values = std::copy_n(chunk.values.data(), chunk.used, values);
      chunk = {};
    }
  }

 private:
  static constexpr Offset small_chunk = 1 << 14, large_chunk = (1 << 19) - (1 << 15);
  struct Chunk {
    HostVector<LocalIndex> indices;
    HostVector<T> values;
    Offset used = 0;
  };
  Offset* lengths_;
  std::vector<Chunk> chunks_;
};

/// Calls `write(begin, end, writer)` for each range of rows, on all threads, and joins the results.
template <class T, class Write>
Csr<T> build_rows(const std::vector<LocalIndex>& cuts, LocalIndex columns, const Write& write) {
  Pattern pattern{columns, HostVector<Offset>(cuts.back() + 1), {}};
  std::vector<RowWriter<T>> writers(cuts.size() - 1, RowWriter<T>(nullptr));
  for_each_range(cuts, [&](int part, LocalIndex begin, LocalIndex end) {
    RowWriter<T> writer(pattern.offsets.data() + begin + 1);
    write(begin, end, writer);
    writers[part] = std::move(writer);
  });
  HostVector<T> values(accumulate_offsets(pattern.offsets));
  pattern.indices.resize(values.size());
  for_each_range(cuts, [&](int part, LocalIndex begin, LocalIndex /*end*/) {
    writers[part].move_to(pattern.indices.data() + pattern.offsets[begin],
                          values.data() + pattern.offsets[begin]);
  });
  return {std::move(pattern), std::move(values)};
}

}  // namespace linden
