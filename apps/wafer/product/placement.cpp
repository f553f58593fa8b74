#include "wafer/product/placement.hpp"

#include <bit>
#include <cmath>
#include <numeric>

#include "core/hash.hpp"

namespace linden::wafer {

VectorDistribution::VectorDistribution(LocalIndex length, Grid grid, bool shuffled) : order(length) {
  // Each diagonal wraps round until it closes. Together they visit every PE once.
  const int diagonal = std::lcm(grid.width, grid.height);
  HostVector<int> owners(length);
  parallel_for(length, [&](LocalIndex i) {
    const int turn = i % grid.pes();
    owners[i] = (turn + turn / diagonal) % grid.height * grid.width + turn % grid.width;
  });
  if (shuffled) {
    for (LocalIndex i = length - 1; i > 0; --i) std::swap(owners[i], owners[mix(i) % (i + 1)]);
  }
  std::vector<int> counts(grid.pes());
  for (const int pe : owners) ++counts[pe];
  shares = Shares(counts);
  for (LocalIndex i = length - 1; i >= 0; --i) order[shares.start(owners[i]) + --counts[owners[i]]] = i;
}

/// Goes through the entries by rows of PEs.
class Placement::Walk {
 public:
  /// An element of x: its column of PEs, and its position when the columns' streams lie end to end.
  struct Seat {
    int column, position;
  };
  /// The positions that one row of PEs uses, a bit each.
  using Used = std::vector<std::uint64_t>;

  Walk(const Placement& placement, const Pattern& A)
      : A_(A), grid_(placement.grid_), y_(placement.y()), seats_(A.columns), stream_starts_(grid_.width) {
    const VectorDistribution& x = placement.x();
    for (int column = 0, position = 0; column < grid_.width; ++column) {
      stream_starts_[column] = position;
      for (int pe = column; pe < grid_.pes(); pe += grid_.width) {
        for (Offset k = x.shares.start(pe); k < x.shares.start(pe + 1); ++k)
          seats_[x.order[k]] = {column, position++};
      }
    }
  }

  int stream_start(int column) const { return stream_starts_[column]; }

  /// Calls `body(top, bottom)` for bands of rows of PEs, on all threads.
  template <class Body>
  void for_each_band(const Body& body) const {
    const int parts = std::min(parts_for(A_.offsets.back()), grid_.height);
    for_each_part(parts,
                  [&](int part) { body(grid_.height * part / parts, grid_.height * (part + 1) / parts); });
  }

  /// Calls `entry(k, place, seat)` in the order of the PE row's stream, where the entry's row has `place`.
  template <class Entry>
  void for_each_entry(int pe_row, const Entry& entry) const {
    const Offset first = y_.shares.start(pe_row * grid_.width),
                 end = y_.shares.start((pe_row + 1) * grid_.width);
    for (int place = 0; place < end - first; ++place) {
      const LocalIndex row = y_.order[first + place];
      for (Offset k = A_.offsets[row], stop = A_.offsets[row + 1]; k < stop; ++k)
        entry(k, place, seats_[A_.indices[k]]);
    }
  }

  Used nothing_used() const { return Used(A_.columns / 64 + 1); }
  /// Returns whether the position was free.
  static bool use(Used& used, int position) {
    const std::uint64_t bit = std::uint64_t{1} << (position % 64);
    return (std::exchange(used[position / 64], used[position / 64] | bit) & bit) == 0;
  }

 private:
  const Pattern& A_;
  Grid grid_;
  const VectorDistribution& y_;
  HostVector<Seat> seats_;
  std::vector<int> stream_starts_;
};

Placement::Placement(const Pattern& A, Grid grid, bool shuffled)
    : grid_(grid),
      x_(std::make_shared<const VectorDistribution>(A.columns, grid, shuffled)),
      y_(A.rows() == A.columns ? x_ : std::make_shared<const VectorDistribution>(A.rows(), grid, shuffled)) {
  struct Tally {
    Offset entries = 0;
    int rows = 0, columns = 0, last_place = -1;
  };
  std::vector<int> entries(grid.pes()), rows(grid.pes()), columns(grid.pes());
  const Walk walk(*this, A);
  walk.for_each_band([&](int top, int bottom) {
    for (int pe_row = top; pe_row < bottom; ++pe_row) {
      Walk::Used used = walk.nothing_used();
      std::vector<Tally> tallies(grid.width);
      walk.for_each_entry(pe_row, [&](Offset /*k*/, int place, Walk::Seat seat) {
        Tally& tally = tallies[seat.column];
        ++tally.entries;
        tally.rows += std::exchange(tally.last_place, place) != place;
        tally.columns += Walk::use(used, seat.position);
      });
      for (int pe = pe_row * grid.width; const Tally& tally : tallies) {
        entries[pe] = saturated(tally.entries);
        rows[pe] = tally.rows;
        columns[pe++] = tally.columns;
      }
    }
  });
  block_sizes_ = {Shares(entries), Shares(rows), Shares(columns)};
}

Placement::Placement(const Pattern& A, Grid grid) : Placement(A, grid, false) {
  // Entries thrown at random would give the fullest PE about this many.
  const double mean = static_cast<double>(A.offsets.back()) / grid.pes(), spread = std::log(grid.pes());
  const double by_chance = mean + std::sqrt(2 * mean * spread) + spread;
  if (block_sizes_.entries.most() <= 1.1 * by_chance) return;
  Placement shuffled(A, grid, true);
  if (shuffled.block_sizes_.entries.most() < block_sizes_.entries.most()) *this = std::move(shuffled);
}

std::int64_t Placement::bytes(int more_vectors) const {
  const std::int64_t x_place = index_bytes(x_stream()), y_place = index_bytes(y_stream());
  std::int64_t most = 0;
  for (int pe = 0; pe < grid_.pes(); ++pe) {
    const std::int64_t places =
        x_place * block_sizes_.columns.count(pe) + y_place * block_sizes_.rows.count(pe);
    const std::int64_t owned = x_->shares.count(pe) + std::int64_t{1 + more_vectors} * y_->shares.count(pe);
    most = std::max(most, block_sizes_.bytes(pe) + places + 4 * owned);
  }
  return most;
}

PackedFabric Placement::pack(const Csr<double>& A) const {
  PackedFabric packed{PackedBlocks(block_sizes_), HostVector<std::int32_t>(block_sizes_.columns.total()),
                      HostVector<std::int32_t>(block_sizes_.rows.total())};
  const Walk walk(*this, *A.pattern());

  // A block's columns are numbered in the order in which they pass its PE.
  const auto number_columns = [&](int pe_row, std::span<std::uint16_t> slots) {
    Walk::Used used = walk.nothing_used();
    walk.for_each_entry(pe_row, [&](Offset, int, Walk::Seat seat) { Walk::use(used, seat.position); });
    std::size_t word = 0;
    for (int column = 0, pe = pe_row * grid_.width; column < grid_.width; ++column, ++pe) {
      for (int slot = 0; slot < block_sizes_.columns.count(pe); ++slot) {
        while (used[word] == 0) ++word;
        const int position = static_cast<int>(64 * word) + std::countr_zero(used[word]);
        used[word] &= used[word] - 1;
        slots[position] = static_cast<std::uint16_t>(slot);
        packed.x_places[block_sizes_.columns.start(pe) + slot] = position - walk.stream_start(column);
      }
    }
  };

  struct Writer {
    Offset first_entry, row;
    int entries = 0, last_place = -1;
  };
  walk.for_each_band([&](int top, int bottom) {
    HostVector<std::uint16_t> slots(A.columns());
    std::vector<Writer> writers(grid_.width);
    for (int pe_row = top; pe_row < bottom; ++pe_row) {
      number_columns(pe_row, slots);
      // A sequential pass first brings the cache lines in, which makes the scattered writes below much
      // faster.
      const auto warm = [&](auto& array, const Shares& shares) {
        std::fill(array.begin() + shares.start(pe_row * grid_.width),
                  array.begin() + shares.start((pe_row + 1) * grid_.width), 0);
      };
      warm(packed.blocks.values, block_sizes_.entries);
      warm(packed.blocks.slots, block_sizes_.entries);
      warm(packed.blocks.row_ends, block_sizes_.rows);
      warm(packed.y_places, block_sizes_.rows);
      for (int column = 0, pe = pe_row * grid_.width; column < grid_.width; ++column, ++pe)
        writers[column] = {block_sizes_.entries.start(pe), block_sizes_.rows.start(pe) - 1};
      walk.for_each_entry(pe_row, [&](Offset k, int place, Walk::Seat seat) {
        Writer& writer = writers[seat.column];
        const Offset at = writer.first_entry + writer.entries++;
        writer.row += std::exchange(writer.last_place, place) != place;
        packed.blocks.values[at] = static_cast<float>(A.value(k));
        packed.blocks.slots[at] = slots[seat.position];
        packed.blocks.row_ends[writer.row] = static_cast<std::uint16_t>(writer.entries);
        packed.y_places[writer.row] = place;
      });
    }
  });
  return packed;
}

}  // namespace linden::wafer
