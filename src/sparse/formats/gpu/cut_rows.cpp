// The formats that cut rows into pieces: balanced CSR and COO.

#include <algorithm>
#include <utility>

#include "core/parallel.hpp"
#include "sparse/formats/gpu/shapes.hpp"

namespace linden::gpu {
namespace {

using kernels::Chunk;
using kernels::Join;
using kernels::longest_piece;

Offset groups_of(Offset count, Offset size) { return (count + size - 1) / size; }

/// The running sums of `count(row)`, from zero.
template <class Count>
HostVector<Offset> offsets_of(LocalIndex rows, const Count& count) {
  HostVector<Offset> offsets(rows + 1);
  parallel_for(rows, [&](LocalIndex row) { offsets[row + 1] = count(row); });
  accumulate_offsets(offsets);
  return offsets;
}

/// Gives each piece of a cut row its place among the partial sums.
class Partials {
 public:
  template <class Count>
  Partials(LocalIndex rows, const Count& pieces)
      : first_(offsets_of(rows, [&](LocalIndex row) { return pieces(row) > 1 ? pieces(row) : 0; })) {}

  LocalIndex target(LocalIndex row, Offset piece) const {
    return count(row) == 0 ? row : ~static_cast<LocalIndex>(first_[row] + piece);
  }

  /// A row with too many pieces for one thread is joined in a tree, over several rounds.
  Joins joins(const Executor& executor) const {
    Joins joins{.partials = static_cast<LocalIndex>(first_.back())};
    std::vector<Join> open;
    for (LocalIndex row = 0; row + 1 < std::ssize(first_); ++row) {
      if (count(row) > 0) open.push_back({static_cast<LocalIndex>(first_[row]), count(row), row});
    }
    while (!open.empty()) {
      std::vector<Join> round;
      for (const Join& join : std::exchange(open, {})) {
        if (join.count <= longest_piece) {
          round.push_back(join);
          continue;
        }
        open.push_back(
            {joins.partials, static_cast<LocalIndex>(groups_of(join.count, longest_piece)), join.target});
        for (LocalIndex k = 0; k < join.count; k += longest_piece)
          round.push_back({join.first + k, std::min(join.count - k, longest_piece), ~joins.partials++});
      }
      joins.rounds.push_back(upload(executor, std::move(round)));
    }
    return joins;
  }

 private:
  LocalIndex count(LocalIndex row) const { return static_cast<LocalIndex>(first_[row + 1] - first_[row]); }

  HostVector<Offset> first_;
};

/// A piece costs about as much as an entry, so runs of empty rows are shared out too.
HostVector<Chunk> cut_chunks(const HostVector<Offset>& starts) {
  constexpr Offset share = Chunk::most_entries - longest_piece - 1;
  const auto work_before = [&](const Offset& start) { return start + (&start - starts.data()); };
  HostVector<Chunk> chunks(groups_of(work_before(starts.back()), share) + 1);
  parallel_for(std::ssize(chunks), [&](Offset c) {
    const auto first = std::partition_point(starts.begin(), starts.end() - 1, [&](const Offset& start) {
      return work_before(start) < c * share;
    });
    chunks[c] = {*first, static_cast<LocalIndex>(first - starts.begin())};
  });
  return chunks;
}

BalancedShape balanced_shape(const Executor& executor, const std::shared_ptr<const Pattern>& pattern) {
  const HostVector<Offset>& offsets = pattern->offsets;
  const auto rows = static_cast<LocalIndex>(offsets.size() - 1);
  const auto pieces = [&](LocalIndex row) {
    return std::max<Offset>(groups_of(offsets[row + 1] - offsets[row], longest_piece), 1);
  };
  const Partials partials(rows, pieces);
  const HostVector<Offset> first_piece = offsets_of(rows, pieces);
  HostVector<Offset> starts(first_piece.back() + 1);
  HostVector<LocalIndex> targets(first_piece.back());
  for_each_row(first_piece, [&](LocalIndex row) {
    for (Offset k = 0; k < pieces(row); ++k) {
      starts[first_piece[row] + k] = offsets[row] + k * longest_piece;
      targets[first_piece[row] + k] = partials.target(row, k);
    }
  });
  starts.back() = offsets.back();
  HostVector<std::uint16_t> low_bits(starts.size());
  parallel_for(std::ssize(starts), [&](Offset k) { low_bits[k] = static_cast<std::uint16_t>(starts[k]); });
  const Array<const Chunk> chunks = upload(executor, cut_chunks(starts));
  return {.items = static_cast<LocalIndex>(chunks.size() - 1),
          .chunks = chunks,
          .starts = upload(executor, std::move(low_bits)),
          .targets = upload(executor, std::move(targets)),
          .indices = share<LocalIndex>(executor, pattern->indices, pattern),
          .joins = partials.joins(executor)};
}

}  // namespace

template <class T>
Stored<BalancedShape, T> store_balanced(const Executor& executor, const Csr<T>& A) {
  return {balanced_shape(executor, A.pattern()), share(executor, A.values(), A.values_owner())};
}

template <class T>
Stored<CooShape, T> store_coo(const Executor& executor, const Csr<T>& A) {
  constexpr Offset tile = kernels::coo_tile;
  const HostVector<Offset> offsets =
      offsets_of(A.rows(), [&](LocalIndex row) { return std::max(A.length(row), 1); });
  const Partials partials(
      A.rows(), [&](LocalIndex row) { return groups_of(offsets[row + 1], tile) - offsets[row] / tile; });
  const Offset tiles = groups_of(offsets.back(), tile);
  // The padding after the last row is a piece that never closes.
  HostVector<LocalIndex> targets = filled(tiles * tile + 1, A.rows());
  HostVector<LocalIndex> indices = filled(tiles * tile, kernels::no_column);
  HostVector<T> values = filled(tiles * tile, T(0));
  for_each_row(offsets, [&](LocalIndex row) {
    for (Offset k = offsets[row]; k < offsets[row + 1]; ++k)
      targets[k] = partials.target(row, k / tile - offsets[row] / tile);
    std::copy_n(A.indices().data() + A.begin(row), A.length(row), indices.data() + offsets[row]);
    std::copy_n(A.values().data() + A.begin(row), A.length(row), values.data() + offsets[row]);
  });
  return {{.items = static_cast<LocalIndex>(tiles),
           .targets = upload(executor, std::move(targets)),
           .indices = upload(executor, std::move(indices)),
           .joins = partials.joins(executor)},
          upload(executor, std::move(values))};
}

#define INSTANTIATE(T)                                                              \
  template Stored<BalancedShape, T> store_balanced(const Executor&, const Csr<T>&); \
  template Stored<CooShape, T> store_coo(const Executor&, const Csr<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::gpu
