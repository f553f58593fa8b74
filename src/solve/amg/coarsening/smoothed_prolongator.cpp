#include <array>

#include "core/simd_dispatch.hpp"
#include "solve/amg/coarsening/prolongators.hpp"
#include "sparse/row_writer.hpp"
#include "sparse/sort_row.hpp"

namespace linden {
namespace {

/// Writes rows of the smoothed prolongator. A row's couplings, over its diagonal entry, are added up by
/// aggregates. Several rows do that side by side in SIMD lanes, with no table and no branch: each pass finds
/// a row's next aggregate and its sum. Single precision is enough for the sums, since the row's own aggregate
/// then takes what is left of the whole row's, and that keeps constants exact.
template <class T>
class ProlongatorRows {
 public:
  /// With no `strong`, every entry counts, and the step is `omega`.
  ProlongatorRows(const Csr<T>& A, const T* diagonal, const std::uint8_t* strong, const LocalIndex* aggregate,
                  double omega)
      : A_(A), diagonal_(diagonal), strong_(strong), aggregate_(aggregate), omega_(omega) {}

  void write(LocalIndex begin, LocalIndex end, RowWriter<T>& writer) {
    for (LocalIndex row = begin; row < end;) {
      int count = 0;
      while (count < lanes && row + count < end && A_.length(row + count) < longest_in_lanes) ++count;
      if (count > 0) {
        write_tile(row, count, writer);
      } else {
        write_long_row(row, writer);
      }
      row += std::max(count, 1);
    }
  }

 private:
  using Key = std::uint32_t;
  using Share = std::conditional_t<is_complex<T>, T, float>;
  static constexpr int lanes = 16;
  static constexpr LocalIndex longest_in_lanes = 256;
  static constexpr auto none = static_cast<Key>(CoarseNodes::none);

  /// Of a row, over its diagonal entry.
  struct Totals {
    Accumulator<T> placed = 0;  ///< Its entries in columns that have an aggregate.
    double lost = 0;            ///< Its strong couplings to those that have none.
  };

  /// Lists the row's terms, `stride` apart, and last a zero for its own aggregate. Returns how many.
  template <bool Filtered>
  LocalIndex list(LocalIndex row, Key* keys, Share* shares, int stride, Totals& totals) const {
    const LocalIndex* columns = A_.indices().data();
    const T* values = A_.values().data();
    const Accumulator<T> unit = 1.0 / Accumulator<T>(diagonal_[row]);
    Totals sums;
    Offset to = 0;
    for (Offset k = A_.begin(row), end = A_.end(row); k < end; ++k) {
      const Key key = aggregate_[columns[k]];
      const Accumulator<T> share = unit * Accumulator<T>(values[k]);
      const bool counts = !Filtered || strong_[k] != 0;
      if (key == none) [[unlikely]] {
        sums.lost += counts ? std::real(share) : 0;
        continue;
      }
      sums.placed += share;
      keys[to] = key;
      shares[to] = static_cast<Share>(share);
      to += stride * static_cast<int>(counts);  // The next term overwrites a weak one.
    }
    keys[to] = aggregate_[row];
    shares[to] = 0;
    totals = sums;
    return static_cast<LocalIndex>(to / stride) + 1;
  }

  LocalIndex list(LocalIndex row, Key* keys, Share* shares, int stride, Totals& totals) const {
    if (aggregate_[row] == CoarseNodes::none) return 0;
    return strong_ ? list<true>(row, keys, shares, stride, totals)
                   : list<false>(row, keys, shares, stride, totals);
  }

  /// Writes a row from its sums by aggregates, which are in order.
  void finish(LocalIndex row, const Key* keys, const Share* sums, int stride, LocalIndex count,
              const Totals& totals, RowWriter<T>& writer) const {
    const auto room = writer.append(count);
    if (count == 0) return;
    double step = -omega_;
    if (strong_) {
      // Weak couplings are lumped onto the diagonal, which may leave that smaller than the strong ones.
      double strong = 0;
      for (LocalIndex k = 0; k < count; ++k) strong += std::real(sums[k * stride]);
      step /= std::max(std::real(totals.placed) - strong, -strong - totals.lost);
    }
    Accumulator<T> left = 1.0 + step * totals.placed;
    LocalIndex own = 0;
    for (LocalIndex k = 0; k < count; ++k) {
      room.indices[k] = static_cast<LocalIndex>(keys[k * stride]);
      room.values[k] = static_cast<T>(step * Accumulator<T>(sums[k * stride]));
      left -= room.values[k];
      own += room.indices[k] < aggregate_[row] ? 1 : 0;
    }
    room.values[own] = static_cast<T>(left + Accumulator<T>(room.values[own]));
  }

  void write_tile(LocalIndex first, int rows, RowWriter<T>& writer) {
    LocalIndex longest = 0, depth = 0;
    for (int lane = 0; lane < rows; ++lane) longest = std::max(longest, A_.length(first + lane));
    std::fill_n(keys_.begin(), (longest + 1) * lanes, none);
    std::array<Totals, lanes> totals;
    for (int lane = 0; lane < rows; ++lane)
      depth = std::max(depth, list(first + lane, &keys_[lane], &shares_[lane], lanes, totals[lane]));
    const std::array<LocalIndex, lanes> counts = add_up_lanes(depth);
    for (int lane = 0; lane < rows; ++lane)
      finish(first + lane, &sorted_[lane], &sums_[lane], lanes, counts[lane], totals[lane], writer);
  }

  /// Fills `sorted_` and `sums_` from the first `depth` terms, and returns each lane's number of aggregates.
  std::array<LocalIndex, lanes> add_up_lanes(LocalIndex depth) {
    std::array<LocalIndex, lanes> counts{};
    std::array<Key, lanes> wanted;
    wanted.fill(none);
    for (LocalIndex k = 0; k < depth; ++k) {
#pragma omp simd
      for (int lane = 0; lane < lanes; ++lane) wanted[lane] = least(wanted[lane], keys_[k * lanes + lane]);
    }
    for (LocalIndex pass = 0;; ++pass) {
      Key all = none;
      for (int lane = 0; lane < lanes; ++lane) all &= wanted[lane];
      if (all == none) return counts;
      std::array<Share, lanes> sum{};
      std::array<Key, lanes> gap;  // To the next key; those already passed wrap around to huge gaps.
      for (int lane = 0; lane < lanes; ++lane) gap[lane] = none - wanted[lane] - 1;
      for (LocalIndex k = 0; k < depth; ++k) {
#pragma omp simd
        for (int lane = 0; lane < lanes; ++lane) {
          const Key key = keys_[k * lanes + lane];
          const Share share = shares_[k * lanes + lane];
          sum[lane] += key == wanted[lane] ? share : Share(0);
          gap[lane] = least(gap[lane], key - (wanted[lane] + 1));
        }
      }
#pragma omp simd
      for (int lane = 0; lane < lanes; ++lane) {
        sorted_[pass * lanes + lane] = wanted[lane];
        sums_[pass * lanes + lane] = sum[lane];
        counts[lane] += wanted[lane] != none ? 1 : 0;
        wanted[lane] = wanted[lane] != none ? wanted[lane] + 1 + gap[lane] : none;
      }
    }
  }

  /// The passes would take time as the square of a hub's length.
  void write_long_row(LocalIndex row, RowWriter<T>& writer) {
    std::vector<Key> keys(A_.length(row) + 1);
    std::vector<Share> sums(keys.size());
    Totals totals;
    const LocalIndex terms = list(row, keys.data(), sums.data(), 1, totals);
    sort_row(keys.data(), sums.data(), terms);
    LocalIndex count = 0;
    for (LocalIndex k = 0; k < terms; ++k) {
      if (count > 0 && keys[k] == keys[count - 1]) {
        sums[count - 1] += sums[k];
      } else {
        keys[count] = keys[k];
        sums[count++] = sums[k];
      }
    }
    finish(row, keys.data(), sums.data(), 1, count, totals, writer);
  }

  /// By value, which vectorises where std::min's references may not.
  static Key least(Key a, Key b) { return a < b ? a : b; }

  const Csr<T> A_;
  const T* diagonal_;
  const std::uint8_t* strong_;
  const LocalIndex* aggregate_;
  double omega_;
  std::array<Key, longest_in_lanes * lanes> keys_, sorted_;
  std::array<Share, longest_in_lanes * lanes> shares_{}, sums_;
};

}  // namespace

template <class T>
GhostedCsr<T> tentative_prolongator(const Layout& fine, const CoarseNodes& aggregates) {
  Pattern pattern{aggregates.halo->extent(), HostVector<Offset>(fine.owned() + 1), {}};
  parallel_for(fine.owned(),
               [&](LocalIndex i) { pattern.offsets[i + 1] = aggregates.of[i] != CoarseNodes::none; });
  const Offset count = accumulate_offsets(pattern.offsets);
  pattern.indices.resize(count);
  parallel_for(fine.owned(), [&](LocalIndex i) {
    if (aggregates.of[i] != CoarseNodes::none) pattern.indices[pattern.offsets[i]] = aggregates.of[i];
  });
  return {fine, {std::move(pattern), filled(count, T(1))}, aggregates.halo};
}

template <class T>
GhostedCsr<T> smoothed_prolongator(const GhostedCsr<T>& A, std::span<const T> diagonal,
                                   const Strength* filter, const CoarseNodes& aggregates, double omega) {
  const auto write = [&](LocalIndex begin, LocalIndex end, RowWriter<T>& writer) {
    const auto rows = std::make_unique<ProlongatorRows<T>>(
        A.block, diagonal.data(), filter ? filter->weights.data() : nullptr, aggregates.of.data(), omega);
    if constexpr (is_complex<T>) {
      rows->write(begin, end, writer);
    } else {
      with_wide_simd([&] { rows->write(begin, end, writer); });
    }
  };
  return {A.layout, build_rows<T>(split_rows_finely(A.block.offsets()), aggregates.halo->extent(), write),
          aggregates.halo};
}

#define INSTANTIATE(T)                                                                                   \
  template GhostedCsr<T> tentative_prolongator<T>(const Layout&, const CoarseNodes&);                    \
  template GhostedCsr<T> smoothed_prolongator(const GhostedCsr<T>&, std::span<const T>, const Strength*, \
                                              const CoarseNodes&, double);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
