#pragma once

// Set-up for the formats that cut rows into pieces; see pieces.hpp.

#include <algorithm>
#include <utility>
#include <vector>

#include "core/parallel.hpp"
#include "exec/array.hpp"
#include "sparse/spmv/gpu/pieces.hpp"

namespace linden::gpu {

/// How the pieces of cut rows are summed: a launch for each round.
struct Joins {
  std::vector<Array<const kernels::Join>> rounds;
  LocalIndex partials = 0;
};

inline Offset ceil_div(Offset count, Offset size) { return (count + size - 1) / size; }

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
    using kernels::Join;
    using kernels::longest_piece;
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
            {joins.partials, static_cast<LocalIndex>(ceil_div(join.count, longest_piece)), join.target});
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

}  // namespace linden::gpu
