#include <bit>
#include <numeric>

#include "solve/amg/coarsening/prolongators.hpp"
#include "sparse/row_sum.hpp"

namespace linden {
namespace {

/// A fine node's row holds its strong couplings to coarse nodes; a coarse node's, a one for itself.
template <class T>
GhostedCsr<T> direct_couplings(const GhostedCsr<T>& A, const Strength& strength, const CoarseNodes& coarse) {
  const Csr<T>& block = A.block;
  const auto is_direct = [&](Offset k) {
    return int{strength.weights[k] != 0} & int{coarse.of[block.index(k)] != CoarseNodes::none};
  };
  Pattern pattern{coarse.halo->extent(), HostVector<Offset>(block.rows() + 1), {}};
  for_each_row(block.offsets(), [&](LocalIndex row) {
    Offset length = 0;
    for (Offset k = block.begin(row); k < block.end(row); ++k) length += is_direct(k);
    pattern.offsets[row + 1] = coarse.of[row] == CoarseNodes::none ? length : 1;
  });
  HostVector<T> values(accumulate_offsets(pattern.offsets));
  pattern.indices.resize(values.size());
  for_each_row(block.offsets(), [&](LocalIndex row) {
    const Offset first = pattern.offsets[row], last = pattern.offsets[row + 1];
    if (coarse.of[row] != CoarseNodes::none) {
      pattern.indices[first] = coarse.of[row];
      values[first] = 1;
      return;
    }
    for (Offset k = block.begin(row), to = first; to < last; ++k) {
      pattern.indices[to] = coarse.of[block.index(k)];
      values[to] = block.value(k);
      to += is_direct(k);  // Without a branch: the next entry overwrites one that is not direct.
    }
    sort_row(pattern.indices.data() + first, values.data() + first, last - first);
  });
  return {A.layout, {std::move(pattern), std::move(values)}, coarse.halo};
}

/// Cuts rows of weights down to the largest few, scaled so that their sum stays that of all.
template <class T>
class Truncation {
 public:
  explicit Truncation(LocalIndex most) : most_(most) {}

  /// Writes the row -`weights` / `diagonal`, truncated, and clears `weights`.
  void write(RowSum<T>& weights, T diagonal, RowWriter<T>& writer) {
    weights.combine();
    const T all = std::accumulate(weights.values(), weights.values() + weights.size(), T(0));
    // Lumping may leave the diagonal too small, or of the wrong sign: no row adds up to more than one.
    T factor = T(-1) / (std::real(diagonal) / std::real(all) < -1 ? diagonal : -all);
    const LocalIndex count = is_finite(factor) ? weights.size() : 0, kept = std::min(count, most_);
    if (std::ssize(keys_) < count + RowRanker::lanes) {
      keys_.resize(2 * count + RowRanker::lanes);
      order_.resize(keys_.size());
    }
    // A key is a weight's size, whose bits sort as the float does, with its position in the lowest bits.
    const auto positions = static_cast<LocalIndex>(std::bit_ceil(static_cast<std::uint32_t>(count))) - 1;
    T some = 0;
    for (LocalIndex k = 0; k < count; ++k) {
      keys_[k] = k - (std::bit_cast<LocalIndex>(static_cast<float>(std::abs(factor * weights.values()[k]))) &
                      ~positions);
    }
    ranker_.rank(keys_.data(), count, [&](LocalIndex k, LocalIndex rank) { order_[rank] = k; });
    for (LocalIndex k = 0; k < kept; ++k) {
      keys_[k] = weights.columns()[order_[k]];
      some += weights.values()[order_[k]];
    }
    if (std::abs(some) > std::abs(all) / 8) factor *= all / some;
    const auto room = writer.append(kept);
    ranker_.rank(keys_.data(), kept, [&](LocalIndex k, LocalIndex rank) {
      room.indices[rank] = keys_[k];
      room.values[rank] = factor * weights.values()[order_[k]];
    });
    weights.clear();
  }

 private:
  LocalIndex most_;
  std::vector<LocalIndex> keys_, order_;
  RowRanker ranker_;
};

}  // namespace

template <class T>
GhostedCsr<T> extended_interpolation(const GhostedCsr<T>& A, const Strength& strength,
                                     const CoarseNodes& coarse, int most_entries) {
  const GhostedCsr<T> extended = with_ghost_rows(direct_couplings(A, strength, coarse), *A.halo);
  const Csr<T>& block = A.block;
  const Csr<T>& direct = extended.block;
  const Csr<T> neighbours = with_ghost_rows(A, *A.halo).block;
  HostVector<T> direct_sums(direct.rows());
  for_each_row(direct.offsets(), [&](LocalIndex row) {
    direct_sums[row] = std::accumulate(direct.values().begin() + direct.begin(row),
                                       direct.values().begin() + direct.end(row), T(0));
  });

  const auto write = [&](LocalIndex begin, LocalIndex end, RowWriter<T>& writer) {
    RowSum<T> weights(direct.columns());
    Truncation<T> truncation(most_entries);
    std::vector<LocalIndex> sources;
    std::vector<T> shares;
    for (LocalIndex i = begin; i < end; ++i) {
      if (coarse.of[i] != CoarseNodes::none) {
        const auto room = writer.append(1);
        *room.indices = direct.index(direct.begin(i));
        *room.values = 1;
        continue;
      }
      T diagonal = 0;
      sources.clear();
      shares.clear();
      for (Offset k = block.begin(i); k < block.end(i); ++k) {
        const LocalIndex j = block.index(k);
        T share = block.value(k);
        if (!strength.weights[k] || direct.length(j) == 0) {
          // A weak coupling is lumped, unless the smoother alone removes j's error.
          if (j == i || strength.largest[j] > 0) diagonal += share;
          continue;
        }
        if (coarse.of[j] == CoarseNodes::none) {
          // A fine neighbour's coupling is shared among its coarse nodes, and i itself.
          T back = 0;
          for (Offset m = neighbours.begin(j); m < neighbours.end(j); ++m)
            back += neighbours.index(m) == i ? neighbours.value(m) : T(0);
          if (std::real(back) * std::real(direct_sums[j]) < 0) back = 0;
          share /= direct_sums[j] + back;
          diagonal += share * back;
        }
        sources.push_back(j);
        shares.push_back(share);
      }
      weights.add_rows(sources.data(), shares.data(), std::ssize(sources), direct);
      truncation.write(weights, diagonal, writer);
    }
  };
  return {A.layout, build_rows<T>(split_rows_finely(block.offsets()), direct.columns(), write),
          extended.halo};
}

#define INSTANTIATE(T)                                                                                     \
  template GhostedCsr<T> extended_interpolation(const GhostedCsr<T>&, const Strength&, const CoarseNodes&, \
                                                int);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
