#include "sparse/structure.hpp"

#include <bit>
#include <unordered_set>
#include <vector>

#include "core/parallel.hpp"
#include "sparse/sample.hpp"

namespace linden {
namespace {

/// Of the entries of some rows (at most a few thousand): how many there are, and how many distinct
/// groups of `group` columns they touch.
std::pair<Offset, Offset> count_groups(const Pattern& A, LocalIndex begin, LocalIndex end, int group) {
  const Offset count = std::min<Offset>(A.offsets[end] - A.offsets[begin], 2048);
  // A hash set, at most half full. Sorting would cost a set-up several milliseconds.
  std::vector<LocalIndex> table(std::bit_ceil<std::size_t>(2 * count + 1), -1);
  Offset distinct = 0;
  for (LocalIndex last = -1;
       const LocalIndex column : std::span(A.indices).subspan(A.offsets[begin], count)) {
    const LocalIndex key = column / group;
    if (key == std::exchange(last, key)) continue;
    std::size_t slot = mix(key) & (table.size() - 1);
    while (table[slot] >= 0 && table[slot] != key) slot = (slot + 1) & (table.size() - 1);
    distinct += std::exchange(table[slot], key) < 0 ? 1 : 0;
  }
  return {count, distinct};
}

template <class T, class Measure>
double percentile(const Csr<T>& A, int percent, const Measure& of_row) {
  std::vector<double> values{0};
  sample(A.rows(), 400, [&](LocalIndex row) { values.push_back(of_row(row)); });
  std::sort(values.begin(), values.end());
  return values[values.size() * percent / 100];
}

/// The first few hundred entries of a row that lead to another row of the block.
template <class T, class Visit>
void for_each_neighbour(const Csr<T>& A, LocalIndex row, const Visit& visit) {
  for (Offset k = A.begin(row); k < std::min(A.end(row), A.begin(row) + 200) && A.index(k) < A.rows(); ++k) {
    if (A.index(k) != row) visit(A.index(k), A.value(k));
  }
}

}  // namespace

double block_fill(const Pattern& A, BlockShape shape) {
  if (A.rows() % shape.height != 0 || A.columns % shape.width != 0) return 0;
  Offset entries = 0, places = 0;
  sample(A.rows() / shape.height, 32, [&](LocalIndex row) {
    const auto [count, blocks] = count_groups(A, row * shape.height, (row + 1) * shape.height, shape.width);
    entries += count;
    places += blocks * shape.height * shape.width;
  });
  return places > 0 ? static_cast<double>(entries) / static_cast<double>(places) : 0;
}

int find_block_size(const Pattern& A) {
  // Writers drop entries that happen to be zero, so true blocks are often not quite full. Blocks
  // of two laid over a scalar stencil are two thirds full, and over blocks of three, 0.7.
  constexpr double least_fill = 0.74;
  int best = 1;
  double best_fill = least_fill;
  for (const int size : {2, 3, 4, 5, 6}) {
    const double fill = block_fill(A, {size, size});
    if (fill <= least_fill || fill <= best_fill - 0.03) continue;
    best = size;
    best_fill = fill;
  }
  return best;
}

bool is_scattered(const Pattern& A, std::size_t scalar_bytes) {
  constexpr std::size_t l2_bytes = 512 << 10;
  constexpr LocalIndex window = 256;
  if (A.columns * scalar_bytes <= l2_bytes) return false;
  const int size = find_block_size(A);
  Offset entries = 0, lines = 0;
  sample(A.rows() / window, 12, [&](LocalIndex at) {
    const auto [count, touched] = count_groups(A, at * window, (at + 1) * window, 8);
    entries += count;
    lines += touched;
  });
  // A mesh in a good order needs a new cache line for one entry, or block, in seven to twenty.
  return 10 * lines * size * size > 3 * entries * (size > 1 ? 2 : 1);
}

bool expands(const Pattern& A) {
  const Offset budget = std::min<Offset>(A.rows() / 4, 4000);
  Offset edges = 0, met = 0;
  sample(A.rows(), 3, [&](LocalIndex root) {
    std::vector<LocalIndex> queue{root};
    std::unordered_set<LocalIndex> seen{root};
    for (Offset head = 0, walked = 0; head < std::ssize(queue) && walked < budget; ++head) {
      for (Offset k = A.offsets[queue[head]]; k < A.offsets[queue[head] + 1] && walked < budget;
           ++k, ++walked) {
        const bool fresh = A.indices[k] < A.rows() && seen.insert(A.indices[k]).second;
        if (fresh) queue.push_back(A.indices[k]);
        // Even in a mesh the first steps meet only new rows.
        if (2 * walked < budget) continue;
        ++edges;
        met += fresh;
      }
    }
  });
  return budget >= 250 && 20 * met > 9 * edges;
}

template <class T>
bool values_repeat(const Csr<T>& A) {
  const auto row = [&](LocalIndex i) { return A.values().subspan(A.begin(i), A.length(i)); };
  int balance = 0;
  sample(A.rows(), 64, [&](LocalIndex i) {
    bool repeats = false;
    for (LocalIndex j = std::max(i - 6, 0); j < i; ++j) {
      repeats = repeats || std::equal(row(i).begin(), row(i).end(), row(j).begin(), row(j).end());
    }
    balance += repeats ? 1 : -1;
  });
  return balance > 0;
}

template <class T>
double skewness(const Csr<T>& A) {
  return percentile(A, 90, [&](LocalIndex i) {
    double skew = 0, symmetric = 0;
    for_each_neighbour(A, i, [&](LocalIndex j, T value) {
      const T twin = conjugate(A.at(j, i));
      skew += std::abs(value - twin);
      symmetric += std::abs(value + twin);
    });
    return skew > 0 ? skew / symmetric : 0;
  });
}

template <class T>
double diagonal_contrast(const Csr<T>& A) {
  return percentile(A, 90, [&](LocalIndex i) {
    double largest = 0;
    for_each_neighbour(
        A, i, [&](LocalIndex j, T /*value*/) { largest = std::max<double>(largest, std::abs(A.at(j, j))); });
    return largest > 0 ? largest / std::abs(A.at(i, i)) : 0;
  });
}

Offset longest_row(const Pattern& A) {
  const std::vector<LocalIndex> cuts = split_rows(A.offsets);
  std::vector<Offset> longest(cuts.size());
  for_each_range(cuts, [&](int part, LocalIndex begin, LocalIndex end) {
    Offset most = 0;
    for (LocalIndex row = begin; row < end; ++row) most = std::max(most, A.offsets[row + 1] - A.offsets[row]);
    longest[part] = most;
  });
  return *std::max_element(longest.begin(), longest.end());
}

#define INSTANTIATE(T)                        \
  template bool values_repeat(const Csr<T>&); \
  template double skewness(const Csr<T>&);    \
  template double diagonal_contrast(const Csr<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
