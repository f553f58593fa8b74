#include "solve/block/uneven_nodes.hpp"

#include <array>
#include <bit>
#include <limits>
#include <numeric>

#include "core/parallel.hpp"
#include "sparse/sample.hpp"

namespace linden {
namespace {

constexpr int largest = 3;

/// Rows of one node share more of their columns than this. Writers drop entries that happen to be zero, and
/// the neighbouring nodes of a grid share two thirds.
constexpr float least_likeness = 0.8F;

/// The share of its columns that a row has in common with the one before.
float likeness(const Pattern& A, LocalIndex row) {
  if (row <= 0 || row >= A.rows()) return 0;
  const std::span<const LocalIndex> mine = A.row(row), theirs = A.row(row - 1);
  int shared = 0;
  for (std::size_t i = 0, j = 0; i < mine.size() && j < theirs.size();) {
    const LocalIndex a = mine[i], b = theirs[j];
    shared += a == b ? 1 : 0;
    i += a <= b ? 1 : 0;
    j += b <= a ? 1 : 0;
  }
  return static_cast<float>(shared) /
         static_cast<float>(std::max({mine.size(), theirs.size(), std::size_t{1}}));
}

/// The first row of each node, and then the number of rows. A run of like rows that is too long for one node
/// is cut where they are least alike.
std::vector<LocalIndex> node_starts(const Pattern& A, int size) {
  HostVector<float> alike = filled(A.rows() + 1, 0.0F);
  for_each_row(A.offsets, [&](LocalIndex row) { alike[row] = likeness(A, row); });
  std::vector<LocalIndex> starts{0};
  while (starts.back() < A.rows()) {
    LocalIndex cut = starts.back() + 1;
    for (LocalIndex row = cut + 1; row <= starts.back() + size && alike[cut] > least_likeness; ++row)
      cut = alike[row] <= alike[cut] ? row : cut;
    starts.push_back(cut);
  }
  return starts;
}

/// How badly the directions `of_rows` suit the rows from `first` on, by their couplings to whole nodes: those
/// in a row's own direction oppose its diagonal, and the blocks between nodes are nearly symmetric.
/// `of_columns` has the direction of each unknown of a whole node, and -1 for the others.
template <class T>
double misfit(const Csr<T>& A, LocalIndex first, std::span<const int> of_rows,
              const HostVector<std::int8_t>& of_columns) {
  constexpr double asymmetry_weight = 16;  // Where it tells anything, it is the surer sign.
  double sum = 0;
  for (int i = 0; i < std::ssize(of_rows); ++i) {
    const LocalIndex row = first + i;
    const double sign = std::real(A.at(row, row)) < 0 ? -1 : 1;
    for (Offset k = A.begin(row); k < A.end(row); ++k) {
      const LocalIndex column = A.index(k);
      if (of_columns[column] == of_rows[i]) sum += sign * std::real(A.value(k));
      for (int j = 0; j < i; ++j) {
        if (of_columns[column] == of_rows[j])
          sum += asymmetry_weight * std::abs(A.value(k) - A.at(first + j, column - of_rows[j] + of_rows[i]));
      }
    }
  }
  return sum;
}

/// The directions of a node's `count` rows from `first` on.
template <class T>
std::array<int, largest> best_directions(const Csr<T>& A, LocalIndex first, int count, int size,
                                         const HostVector<std::int8_t>& of_columns) {
  std::array<int, largest> best{0, 1, 2};
  double least = std::numeric_limits<double>::infinity();
  for (unsigned subset = 1; count < size && subset < 1U << size; ++subset) {
    if (std::popcount(subset) != count) continue;
    std::array<int, largest> directions{};
    for (int direction = 0, next = 0; direction < size; ++direction) {
      if ((subset >> direction & 1U) != 0) directions[next++] = direction;
    }
    const double found = misfit(A, first, std::span(directions).first(count), of_columns);
    if (!(found < least)) continue;
    least = found;
    best = directions;
  }
  return best;
}

}  // namespace

template <class T>
int find_uneven_node_size(const Matrix<T>& A) {
  const Pattern& pattern = *data_of(A).owned.pattern();
  // For each size of node: its sampled rows, their entries, and those that start where no whole node would.
  constexpr int sizes = largest + 1;
  std::array<std::int64_t, std::size_t{3} * sizes> counts{};
  const std::span rows = std::span(counts).first(sizes), entries = std::span(counts).subspan(sizes, sizes),
                  shifted = std::span(counts).last(sizes);
  sample(pattern.rows(), 200, [&](LocalIndex row) {
    LocalIndex begin = row, end = row + 1;
    while (end - begin <= largest && likeness(pattern, begin) > least_likeness) --begin;
    while (end - begin <= largest && likeness(pattern, end) > least_likeness) ++end;
    const int size = end - begin <= largest ? end - begin : 0;
    ++rows[size];
    entries[size] += std::ssize(pattern.row(row));
    shifted[size] += size > 1 && (A.layout().first() + begin) % size != 0 ? 1 : 0;
  });
  comm_of(A.layout()).template all_reduce<std::int64_t>(counts, Combine::sum);
  const auto size = static_cast<int>(std::ranges::max_element(rows) - rows.begin());
  const std::int64_t all = std::accumulate(rows.begin(), rows.end(), std::int64_t{0});
  if (size < 2 || 2 * rows[size] <= all) return 0;
  // A scalar element of high order also has like rows, along an edge; but its vertices' are lone, and longer.
  if (40 * rows[1] > all && 4 * entries[1] * rows[size] > 5 * entries[size] * rows[1]) return 0;
  const bool whole =
      std::ranges::all_of(A.layout().starts(), [&](GlobalIndex start) { return start % size == 0; });
  return whole && shifted[size] == 0 ? 0 : size;
}

template <class T>
HostVector<LocalIndex> places_in_whole_nodes(const Csr<T>& A, int size) {
  const std::vector<LocalIndex> starts = node_starts(*A.pattern(), size);
  const auto nodes = static_cast<LocalIndex>(starts.size() - 1);
  HostVector<std::int8_t> of_columns(A.rows());
  parallel_for(nodes, [&](LocalIndex node) {
    const int count = starts[node + 1] - starts[node];
    for (int i = 0; i < count; ++i)
      of_columns[starts[node] + i] = static_cast<std::int8_t>(count == size ? i : -1);
  });
  HostVector<LocalIndex> places(A.rows());
  parallel_for(nodes, [&](LocalIndex node) {
    const int count = starts[node + 1] - starts[node];
    const std::array directions = best_directions(A, starts[node], count, size, of_columns);
    for (int i = 0; i < count; ++i) places[starts[node] + i] = node * size + directions[i];
  });
  return places;
}

#define INSTANTIATE(T)                                  \
  template int find_uneven_node_size(const Matrix<T>&); \
  template HostVector<LocalIndex> places_in_whole_nodes(const Csr<T>&, int);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
