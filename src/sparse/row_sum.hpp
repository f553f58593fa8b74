#pragma once

#include <bit>
#include <cstring>

#include "core/prefetch.hpp"
#include "core/zeroed.hpp"
#include "sparse/row_writer.hpp"
#include "sparse/sort_row.hpp"

namespace linden {

/// The sparse accumulator (SPA) of SpGEMM, for one row of scalars. Terms are first listed and then combined
/// in flat loops, which have no branch on a row's length or on whether a column is new. Each loop reads a
/// batch of columns before it stores anything: many processors hold a load back until they know the address
/// of every earlier store.
template <class T>
class RowSum {
 public:
  /// Terms in the column `columns`, one past the last, are ignored.
  explicit RowSum(LocalIndex columns) : spare_(columns), sums_(columns + 1) {}

  /// Room for `count` more terms; `commit` then says how many were written.
  std::pair<LocalIndex*, T*> room(Offset count) {
    if (size_ + count + batch > std::ssize(columns_)) grow(2 * (size_ + count + batch));
    return {columns_.data() + size_, values_.data() + size_};
  }
  void commit(Offset count) { size_ += count; }

  /// Lists `factors[k]` times row `rows[k]` of B, for k in [0, count).
  void add_rows(const LocalIndex* rows, const T* factors, Offset count, const Csr<T>& B) {
    const Offset* offsets = B.offsets().data();
    if (std::ssize(spans_) < count) spans_.resize(2 * count);
    Offset total = 0;
    for (Offset k = 0; k < count; ++k) {
      spans_[k] = {offsets[rows[k]], offsets[rows[k] + 1] - offsets[rows[k]]};
      total += spans_[k].second;
      // Later rows of the product mostly need the rows of B just after these: dozens of streams,
      // which is more than the hardware follows.
      prefetch(offsets, rows[k] + Offset{24});
      prefetch(B.indices().data(), spans_[k].first + 96);
      prefetch(B.values().data(), spans_[k].first + 96);
    }
    auto [columns, values] = room(total);
    const Offset last_batch = B.nonzeros() - batch;
    const LocalIndex* all_columns = B.indices().data();
    const T* all_values = B.values().data();
    for (Offset k = 0; k < count; ++k) {
      const auto [begin, length] = spans_[k];
      const T factor = factors[k];
      // Whole batches, even past the row's end: the next row overwrites the excess.
      Offset done = 0;
      for (; begin + length <= last_batch && done < length; done += batch) {
        prefetch(all_values, begin + done + 104);
        copy_batch(columns + done, values + done, all_columns + begin + done, all_values + begin + done,
                   factor);
      }
      for (; done < length; ++done) {
        columns[done] = all_columns[begin + done];
        values[done] = factor * all_values[begin + done];
      }
      columns += length;
      values += length;
    }
    commit(total);
  }

  /// Leaves one term for each column, in the order first met, without those that add up to zero.
  void combine() {
    LocalIndex* columns = columns_.data();
    T *values = values_.data(), *sums = sums_.data();
    // A column is noted when its sum so far is zero: the first time, and rarely again.
    Offset noted = 0;
    sums[spare_] = std::numeric_limits<Real<T>>::infinity();
    std::fill_n(columns + size_, batch, spare_);
    std::fill_n(values + size_, batch, T(0));
    for (Offset k = 0; k < size_; k += batch) {
      LocalIndex at[batch];
      bool fresh[batch];
      unrolled([&](int n) { at[n] = columns[k + n]; });
      unrolled([&](int n) {
        const T before = sums[at[n]];
        sums[at[n]] = before + values[k + n];
        fresh[n] = is_zero(before);
      });
      unrolled([&](int n) {
        columns[noted] = at[n];
        noted += fresh[n];
      });
    }
    Offset kept = 0;
    for (Offset k = 0; k < noted; ++k) {
      values[k] = std::exchange(sums[columns[k]], T(0));
      kept += !is_zero(values[k]);
    }
    size_ = kept;
    if (kept == noted) return;
    kept = 0;
    for (Offset k = 0; k < noted; ++k) {
      columns[kept] = columns[k];
      values[kept] = values[k];
      kept += !is_zero(values[k]);
    }
  }

  LocalIndex size() const { return static_cast<LocalIndex>(size_); }
  const LocalIndex* columns() const { return columns_.data(); }
  const T* values() const { return values_.data(); }
  void clear() { size_ = 0; }

  /// Writes the combined row, sorted, and clears.
  void flush(RowWriter<T>& writer) {
    const auto room = writer.append(size_);
    ranker_.rank(columns_.data(), size(), [&](LocalIndex k, LocalIndex rank) {
      room.indices[rank] = columns_[k];
      room.values[rank] = values_[k];
    });
    clear();
  }

 private:
  static constexpr int batch = 8;

  template <class Body>
  static void unrolled(const Body& body) {
#pragma GCC unroll 8
    for (int n = 0; n < batch; ++n) body(n);
    asm volatile("" ::: "memory");  // Or the compiler would mix the steps again.
  }

  static void copy_batch(LocalIndex* columns, T* __restrict values, const LocalIndex* from,
                         const T* __restrict of, T factor) {
    std::memcpy(columns, from, batch * sizeof(LocalIndex));
#pragma GCC unroll 8
    for (int n = 0; n < batch; ++n) values[n] = factor * of[n];
  }

  static bool is_zero(T value) {
    if constexpr (is_complex<T>) {
      return value == T(0);
    } else {
      return std::bit_cast<std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>>(value) == 0;
    }
  }

  [[gnu::noinline]] void grow(Offset terms) {
    columns_.resize(terms);
    values_.resize(terms);
  }

  LocalIndex spare_;  ///< The ignored column. Its sum is never zero, so it is never noted.
  Zeroed<T> sums_;
  std::vector<LocalIndex> columns_ = std::vector<LocalIndex>(batch);
  std::vector<T> values_ = std::vector<T>(batch);
  std::vector<std::pair<Offset, Offset>> spans_;
  Offset size_ = 0;
  RowRanker ranker_;
};

}  // namespace linden
