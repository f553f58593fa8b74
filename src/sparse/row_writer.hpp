#pragma once

#include <vector>

#include "core/page_pool.hpp"
#include "core/parallel.hpp"
#include "core/spares.hpp"
#include "sparse/csr.hpp"

namespace linden {

/// Takes one range of rows, in order, when their lengths are not known beforehand.
template <class T>
class RowWriter {
 public:
  struct Room {
    LocalIndex* indices;
    T* values;
  };
  struct Chunk {
    HostVector<LocalIndex> indices;
    HostVector<T> values;
    Offset used = 0;
  };

  RowWriter() = default;
  /// `begun` is a chunk that another writer has left room in, or null.
  RowWriter(Offset* lengths, std::shared_ptr<Chunk> begun) : lengths_(lengths) {
    if (begun) open(std::move(begun));
  }

  /// Room for the next `rows` rows, of `length` entries each.
  Room append(Offset length, int rows = 1) {
    for (int i = 0; i < rows; ++i) *lengths_++ = length;
    const Offset count = length * rows;
    if (count > left_) [[unlikely]]
      grow(count);
    left_ -= count;
    return std::exchange(next_, {next_.indices + count, next_.values + count});
  }

  /// Ends the writing, and returns the last chunk, if there is one.
  std::shared_ptr<Chunk> close() {
    if (pieces_.empty()) return nullptr;
    Piece& last = pieces_.back();
    last.chunk->used = last.end = next_.values - last.chunk->values.data();
    return last.chunk;
  }

  /// Each chunk goes back to the system once it is copied, so the rows never take twice their room.
  void move_to(LocalIndex* indices, T* values) {
    for (auto& [chunk, begin, end] : pieces_) {
      indices = std::copy_n(chunk->indices.data() + begin, end - begin, indices);
      values = std::copy_n(chunk->values.data() + begin, end - begin, values);
      const bool large = std::ssize(chunk->values) > small_chunk;
      chunk.reset();
      if (large) empty_page_pool();
    }
  }

 private:
  static constexpr Offset small_chunk = 1 << 14, large_chunk = (1 << 19) - (1 << 15);
  struct Piece {
    std::shared_ptr<Chunk> chunk;
    Offset begin, end;
  };

  void open(std::shared_ptr<Chunk> chunk) {
    const Offset used = chunk->used;
    next_ = {chunk->indices.data() + used, chunk->values.data() + used};
    left_ = std::ssize(chunk->values) - used;
    pieces_.push_back({std::move(chunk), used, used});
  }

  [[gnu::noinline]] void grow(Offset count) {
    const Offset size = std::max(count, close() ? large_chunk : small_chunk);
    open(std::make_shared<Chunk>(Chunk{HostVector<LocalIndex>(size), HostVector<T>(size)}));
  }

  Offset* lengths_ = nullptr;
  std::vector<Piece> pieces_;
  Room next_{};
  Offset left_ = 0;
};

/// Calls `write(begin, end, writer)` for each range of rows, on all threads, and joins the results.
template <class T, class Write>
Csr<T> build_rows(const std::vector<LocalIndex>& cuts, LocalIndex columns, const Write& write) {
  Pattern pattern{columns, HostVector<Offset>(cuts.back() + 1), {}};
  std::vector<RowWriter<T>> writers(cuts.size() - 1);
  {
    Spares<typename RowWriter<T>::Chunk> begun;
    for_each_range(cuts, [&](int part, LocalIndex begin, LocalIndex end) {
      RowWriter<T> writer(pattern.offsets.data() + begin + 1, begun.take());
      write(begin, end, writer);
      begun.put(writer.close());
      writers[part] = std::move(writer);
    });
  }
  HostVector<T> values(accumulate_offsets(pattern.offsets));
  pattern.indices.resize(values.size());
  for_each_range(cuts, [&](int part, LocalIndex begin, LocalIndex /*end*/) {
    writers[part].move_to(pattern.indices.data() + pattern.offsets[begin],
                          values.data() + pattern.offsets[begin]);
  });
  return {std::move(pattern), std::move(values)};
}

}  // namespace linden
