#include "sparse/spmv/sell/slicer.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>

#include "core/hash.hpp"

namespace linden::cpu {
namespace {

using kernels::Slice;
using kernels::slice_rows;
using kernels::window_rows;

/// Finds the earlier copy, if there is one, of the run of elements just appended to an array. It
/// remembers a few thousand runs: more would not stay in cache, and so would save nothing.
template <class E>
class RepeatFinder {
 public:
  /// Where the run that starts at `start` is to be read; if that is earlier, the run is removed.
  Offset share(HostVector<E>& array, Offset start) {
    const std::size_t bytes = (array.size() - start) * sizeof(E);
    if (bytes == 0) return start;
    const auto matches = [&](Run run) {
      return run.bytes == bytes && std::memcmp(array.data() + run.start, array.data() + start, bytes) == 0;
    };
    if (!matches(last_)) {
      std::uint64_t hash = 0;
      for (std::size_t k = start; k < array.size(); ++k)
        hash = std::rotl(hash, 5) + std::bit_cast<Bits>(array[k]);
      Run& known = runs_[mix(hash) % runs_.size()];
      if (!matches(known)) known = {start, bytes};
      last_ = known;
    }
    if (last_.start != start) array.resize(start);
    return last_.start;
  }

 private:
  using Bits = std::conditional_t<sizeof(E) == 8, std::uint64_t, std::uint32_t>;
  struct Run {
    Offset start = 0;
    std::size_t bytes = 0;
  };
  Run last_;
  std::vector<Run> runs_ = std::vector<Run>(2048);
};

template <class E>
E* grow(HostVector<E>& array, Offset more) {
  array.resize(array.size() + more);
  return array.data() + array.size() - more;
}

template <class T>
class Slicer {
 public:
  Slicer(const Csr<T>& A, bool compress, SellIndices& part) : A_(A), compress_(compress), part_(part) {
    const LocalIndex windows = (part.end - part.begin + window_rows - 1) / window_rows;
    // Sorting leaves little padding. The arrays of a matrix whose slices repeat stay short, and grow by
    // doubling.
    const Offset entries = A.begin(part.end) - A.begin(part.begin);
    expected_ =
        std::min(count_steps(*A.pattern(), part.begin, part.end) * slice_rows, entries + entries / 4) +
        entries / 32;
    if (!compress) values_.reserve(expected_);
    part.slices.reserve(windows * (window_rows / slice_rows));
    part.lanes.resize(Offset{windows} * window_rows);
    for (LocalIndex row = part.begin; row < part.end; row += window_rows)
      add_window(row, std::min(window_rows, part.end - row));
  }

  HostVector<T> take_values() { return std::move(values_); }

 private:
  void add_window(LocalIndex first, LocalIndex count) {
    std::array<LocalIndex, window_rows> rows;
    std::iota(rows.begin(), rows.end(), first);
    // Sorting would break up diagonals, which are worth more than the padding that it saves.
    const bool sorted = count == window_rows && !find_diagonals(first) &&
                        !find_diagonals(first + window_rows / 2) && sort_by_length(rows);
    part_.sorted.push_back(sorted);
    for (LocalIndex k = 0; k < count; k += slice_rows) {
      const Offset start = std::ssize(values_);
      Slice slice = !sorted && count - k >= slice_rows && find_diagonals(first + k)
                        ? add_implied(first + k)
                        : add_indexed(std::span(rows).subspan(k, std::min(slice_rows, count - k)));
      slice.values = (compress_ ? repeated_values_.share(values_, start) : start) / slice_rows;
      part_.slices.push_back(slice);
      part_.steps += slice.steps;
    }
  }

  /// Sorts a window's rows, longest first, if the padding saved outweighs unsorting in every SpMV.
  bool sort_by_length(std::array<LocalIndex, window_rows>& rows) {
    constexpr LocalIndex classes = 256;
    const LocalIndex first = rows[0];
    LocalIndex longest = 0;
    for (const LocalIndex row : rows) longest = std::max(longest, A_.length(row));
    const int shift = std::bit_width(static_cast<std::uint32_t>(longest / classes));
    const auto class_of = [&](LocalIndex row) { return (longest - A_.length(row)) >> shift; };
    std::array<int, classes + 1> next{};
    for (const LocalIndex row : rows) ++next[class_of(row) + 1];
    std::partial_sum(next.begin(), next.begin() + (longest >> shift) + 1, next.begin());
    std::array<LocalIndex, window_rows> by_length;
    for (const LocalIndex row : rows) {
      const int lane = next[class_of(row)]++;
      by_length[lane] = row;
      part_.lanes[row - part_.begin] = static_cast<std::uint8_t>(lane);
    }
    Offset steps = window_rows / slice_rows;
    for (int lane = 0; lane < window_rows; lane += slice_rows) steps += A_.length(by_length[lane]);
    if (steps >= count_steps(*A_.pattern(), first, first + window_rows)) return false;
    rows = by_length;
    return true;
  }

  bool on_diagonals(LocalIndex row) const {
    if (A_.length(row) != std::ssize(diagonals_)) return false;
    const LocalIndex* columns = A_.indices().data() + A_.begin(row);
    LocalIndex differences = 0;
    for (std::size_t k = 0; k < diagonals_.size(); ++k) differences |= columns[k] - row - diagonals_[k];
    return differences == 0;
  }

  /// Whether sixteen rows lie on few diagonals, none of which leaves the matrix.
  bool find_diagonals(LocalIndex first) {
    const Offset longest = count_steps(*A_.pattern(), first, first + slice_rows);
    diagonals_.clear();
    for (LocalIndex row = first; row < first + slice_rows; ++row) {
      if (on_diagonals(row)) continue;
      offsets_.resize(A_.length(row));
      for (std::size_t k = 0; k < offsets_.size(); ++k) offsets_[k] = A_.index(A_.begin(row) + k) - row;
      merged_.resize(diagonals_.size() + offsets_.size());
      merged_.erase(std::set_union(diagonals_.begin(), diagonals_.end(), offsets_.begin(), offsets_.end(),
                                   merged_.begin()),
                    merged_.end());
      std::swap(diagonals_, merged_);
      if (std::ssize(diagonals_) > longest + longest / 2) return false;
    }
    return diagonals_.empty() || (first + diagonals_.front() >= 0 &&
                                  Offset{first} + diagonals_.back() + slice_rows <= A_.columns());
  }

  Slice add_implied(LocalIndex first) {
    const Offset steps = std::ssize(diagonals_), start = std::ssize(part_.words);
    T* values = grow(values_, steps * slice_rows);
    for (int lane = 0; lane < slice_rows; ++lane) {
      const LocalIndex row = first + lane;
      Offset k = A_.begin(row);
      const Offset end = A_.end(row);
      if (end - k == steps) {
        for (Offset step = 0; step < steps; ++step) values[step * slice_rows + lane] = A_.value(k + step);
        continue;
      }
      for (Offset step = 0; step < steps; ++step) {
        values[step * slice_rows + lane] =
            k < end && A_.index(k) - row == diagonals_[step] ? A_.value(k++) : T(0);
      }
    }
    std::copy(diagonals_.begin(), diagonals_.end(), grow(part_.words, steps));
    return {0, static_cast<std::uint32_t>(repeated_words_.share(part_.words, start)), first,
            static_cast<std::uint32_t>(steps), Slice::implied};
  }

  Slice add_indexed(std::span<const LocalIndex> rows) {
    LocalIndex steps = 0, least = A_.columns(), most = 0;
    for (const LocalIndex row : rows) {
      if (A_.length(row) == 0) continue;
      steps = std::max(steps, A_.length(row));
      least = std::min(least, A_.index(A_.begin(row)));
      most = std::max(most, A_.index(A_.end(row) - 1));
    }
    const bool narrow = most - least <= std::numeric_limits<std::uint16_t>::max();
    const Offset start = narrow ? fill_indexed(rows, steps, least, part_.narrow)
                                : fill_indexed(rows, steps, least, part_.wide);
    return {0, static_cast<std::uint32_t>(start / slice_rows), least, static_cast<std::uint32_t>(steps),
            narrow ? Slice::narrow : Slice::wide};
  }

  /// Padding multiplies zero with the entry of x at `base`.
  template <class Index>
  Offset fill_indexed(std::span<const LocalIndex> rows, Offset steps, LocalIndex base,
                      HostVector<Index>& array) {
    const Offset start = std::ssize(array);
    // A few slices with indices may be the edges of a stencil; many show that most will have them.
    if (start > expected_ / 64) array.reserve(expected_);
    Index* indices = grow(array, steps * slice_rows);
    T* values = grow(values_, steps * slice_rows);
    std::fill_n(indices, steps * slice_rows, Index(0));
    std::fill_n(values, steps * slice_rows, T(0));
    for (std::size_t lane = 0; lane < rows.size(); ++lane) {
      for (Offset k = A_.begin(rows[lane]), end = A_.end(rows[lane]), to = lane; k < end;
           ++k, to += slice_rows) {
        indices[to] = static_cast<Index>(A_.index(k) - base);
        values[to] = A_.value(k);
      }
    }
    return start;
  }

  const Csr<T> A_;
  bool compress_;
  SellIndices& part_;
  Offset expected_;  ///< Entries, with their padding.
  HostVector<T> values_;
  std::vector<LocalIndex> diagonals_, offsets_, merged_;
  RepeatFinder<T> repeated_values_;
  RepeatFinder<LocalIndex> repeated_words_;
};

}  // namespace

Offset count_steps(const Pattern& A, LocalIndex begin, LocalIndex end) {
  Offset steps = 0;
  for (LocalIndex first = begin; first < end; first += slice_rows) {
    Offset longest = 0;
    for (LocalIndex row = first; row < std::min(end, first + slice_rows); ++row) {
      longest = std::max(longest, A.offsets[row + 1] - A.offsets[row]);
    }
    steps += longest;
  }
  return steps;
}

template <class T>
HostVector<T> slice_part(const Csr<T>& A, bool compress, SellIndices& part) {
  return Slicer<T>(A, compress, part).take_values();
}

template <class T>
void refill_part(const Csr<T>& A, const SellIndices& part, T* values) {
  for (LocalIndex row = part.begin; row < part.end; ++row) {
    const LocalIndex local = row - part.begin, window = local / window_rows;
    const LocalIndex lane = part.sorted[window] ? window * window_rows + part.lanes[local] : local;
    const Slice& slice = part.slices[lane / slice_rows];
    T* own = values + Offset{slice.values} * slice_rows + lane % slice_rows;
    const bool skips = slice.columns == Slice::implied && A.length(row) < slice.steps;
    for (Offset k = A.begin(row), end = A.end(row), step = 0; k < end; ++k, ++step) {
      while (skips && part.words[slice.indices + step] != A.index(k) - row) ++step;
      own[step * slice_rows] = A.value(k);
    }
  }
}

template void refill_part(const Csr<double>&, const SellIndices&, double*);
template void refill_part(const Csr<float>&, const SellIndices&, float*);
template HostVector<double> slice_part(const Csr<double>&, bool, SellIndices&);
template HostVector<float> slice_part(const Csr<float>&, bool, SellIndices&);

}  // namespace linden::cpu
