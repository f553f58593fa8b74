#include "sparse/properties.hpp"

#include <array>
#include <bit>
#include <numeric>

#include "comm/where.hpp"
#include "core/abs1.hpp"
#include "core/fail.hpp"
#include "core/hash.hpp"
#include "core/parallel.hpp"
#include "sparse/entrywise.hpp"
#include "sparse/nodes.hpp"
#include "sparse/structure.hpp"

namespace linden {
namespace {

/// Cheaper than `mix`, and enough for a random projection.
std::uint64_t scramble(GlobalIndex index) {
  const std::uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15U;
  return (bits ^ (bits >> 29)) * 0xbf58476d1ce4e5b9U;
}

struct Tally {
  enum Count {
    empty,
    zero,
    positive,
    negative,
    dominant,
    balanced,
    level,
    exponents,
    counts = exponents + 2048
  };
  enum Sum { projection, squares, entries, diagonal, couplings, like_signed, sums };
  enum Extreme { longest, farthest, largest, negated_smallest, over_diagonal, extremes };

  std::array<std::int64_t, counts> count{};
  std::array<double, sums> sum{};
  std::array<double, extremes> extreme{0, 0, 0, -std::numeric_limits<double>::max(), 1};

  void merge(const Tally& other) {
    for (int n = 0; n < counts; ++n) count[n] += other.count[n];
    for (int n = 0; n < sums; ++n) sum[n] += other.sum[n];
    for (int n = 0; n < extremes; ++n) extreme[n] = std::max(extreme[n], other.extreme[n]);
  }

  double median_row() const {
    std::int64_t left = std::accumulate(count.begin() + exponents, count.end(), std::int64_t{0}) / 2;
    for (int exponent = 0; exponents + exponent < counts; ++exponent) {
      left -= count[exponents + exponent];
      if (left < 0) return std::ldexp(1.0, exponent - 1023);
    }
    return extreme[largest] > 0 ? -extreme[negated_smallest] : 1;
  }

  /// The histogram of the rows' sizes, from its first bin that is not empty to its last.
  std::span<const std::int64_t> used_bins() const {
    if (!(extreme[largest] > 0)) return {};
    std::span used(&count[bin_of(-extreme[negated_smallest])], &count[bin_of(extreme[largest])] + 1);
    while (!used.empty() && used.front() == 0) used = used.subspan(1);
    while (!used.empty() && used.back() == 0) used = used.first(used.size() - 1);
    return used;
  }

  double widest_gap() const {
    const std::span<const std::int64_t> used = used_bins();
    const std::int64_t all = std::accumulate(used.begin(), used.end(), std::int64_t{0});
    std::int64_t below = 0;
    int widest = 0, width = 0;
    for (const std::int64_t rows : used) {
      width = rows == 0 && 100 * std::min(below, all - below) > all ? width + 1 : 0;
      widest = std::max(widest, width);
      below += rows;
    }
    return std::ldexp(1.0, widest);
  }

  static std::size_t bin_of(double size) { return exponents + (std::bit_cast<std::uint64_t>(size) >> 52); }
};

/// The largest |i - j| in a row, from the ends of its sorted blocks.
template <class T>
GlobalIndex farthest_entry(const MatrixData<T>& A, GlobalIndex first, LocalIndex row) {
  const auto reach = [&](const Csr<T>& block, const auto& global) {
    if (block.nonzeros() == 0 || block.length(row) == 0) return GlobalIndex{0};
    return std::max(first + row - global(block.index(block.begin(row))),
                    global(block.index(block.end(row) - 1)) - first - row);
  };
  return std::max(reach(A.owned, [&](LocalIndex j) { return first + j; }),
                  reach(A.ghost, [&](LocalIndex j) { return A.halo->ghosts()[j]; }));
}

/// `unit` is about one over the entries, so that their squares neither overflow nor vanish.
template <class T>
Tally tally_rows(const Matrix<T>& matrix, double unit, LocalIndex begin, LocalIndex end) {
  const MatrixData<T>& A = data_of(matrix);
  const GlobalIndex first = matrix.layout().first();
  Tally tally;
  for (LocalIndex row = begin; row < end; ++row) {
    const GlobalIndex i = first + row;
    const std::uint64_t key = scramble(i);
    Accumulator<T> diagonal = 0, total = 0;
    double rest = 0, projection = 0, squares = 0;
    visit_row(A, first, row, [&](GlobalIndex j, Accumulator<T> value) {
      if (j == i) {
        diagonal = value;
        return;
      }
      // The weight of (j, i) is minus that of (i, j), so a Hermitian pair cancels.
      const auto weight = static_cast<double>(static_cast<std::int64_t>(key - scramble(j)));
      projection += weight * (unit * std::real(value));
      if constexpr (is_complex<T>) projection += std::abs(weight) * (unit * std::imag(value));
      squares += std::norm(unit * value);
      rest += abs1(value);
      total += value;
    });
    const double size = abs1(diagonal) + rest, sign = std::real(diagonal) < 0 ? -1 : 1;
    const double rounding = 32 * epsilon<T> * size, imaginary = unit * std::imag(diagonal);
    tally.sum[Tally::projection] += projection + static_cast<double>(key >> 1) * imaginary;
    tally.sum[Tally::squares] += squares + imaginary * imaginary;
    tally.count[Tally::empty] += size == 0;
    tally.count[Tally::zero] += diagonal == 0.0;
    tally.count[Tally::positive] += std::real(diagonal) > 0;
    tally.count[Tally::negative] += std::real(diagonal) < 0;
    tally.count[Tally::dominant] += size > 0 && abs1(diagonal) + rounding >= rest;
    tally.count[Tally::balanced] += abs1(total + diagonal) <= rounding;
    tally.count[Tally::level] += abs1(diagonal) >= rest || abs1(total + diagonal) <= size / 64;
    tally.extreme[Tally::longest] =
        std::max<double>(tally.extreme[Tally::longest], A.owned.length(row) + A.ghost.length(row));
    tally.extreme[Tally::farthest] =
        std::max(tally.extreme[Tally::farthest], static_cast<double>(farthest_entry(A, first, row)));
    tally.extreme[Tally::largest] = std::max(tally.extreme[Tally::largest], size);
    if (size > 0)
      tally.extreme[Tally::negated_smallest] = std::max(tally.extreme[Tally::negated_smallest], -size);
    if (size > tally.extreme[Tally::over_diagonal] * abs1(diagonal) && diagonal != 0.0)
      tally.extreme[Tally::over_diagonal] = size / abs1(diagonal);
    if (!(rest > 1e-6 * size)) continue;  // A Dirichlet row, perhaps by a penalty.
    ++tally.count[Tally::bin_of(size)];
    tally.sum[Tally::entries] += sign * std::real(total + diagonal);
    tally.sum[Tally::diagonal] += abs1(diagonal);
    tally.sum[Tally::couplings] += rest;
    tally.sum[Tally::like_signed] += (rest + sign * std::real(total)) / 2;
  }
  return tally;
}

/// One over the largest of `samples` evenly spaced entries.
template <class T>
double unit_of(const MatrixData<T>& A, Offset samples) {
  double largest = 0;
  for (const std::span<const T> values : {A.owned.values(), A.ghost.values()}) {
    const std::size_t step = values.size() / samples + 1;
    for (std::size_t k = 0; k < values.size(); k += step) largest = std::max(largest, abs1(values[k]));
  }
  largest = comm_of(A.layout).max(largest);
  return std::isnormal(largest) ? 1 / largest : 1;
}

/// The two halves of a full product, folded together: one multiplication that spreads every bit.
std::uint64_t fold_product(std::uint64_t a, std::uint64_t b) {
  const __uint128_t product = __uint128_t{a} * b;
  return static_cast<std::uint64_t>(product >> 64) ^ static_cast<std::uint64_t>(product);
}

/// The hash of (i, j, value) above the diagonal, and minus that of (j, i, mirrored) below it.
template <class T>
std::uint64_t signed_hash(GlobalIndex i, GlobalIndex j, T value, T mirrored) {
  constexpr std::uint64_t odd = 0x9e3779b97f4a7c15U, other = 0xbf58476d1ce4e5b9U;
  const Accumulator<T> upper = i < j ? value : mirrored;
  const std::uint64_t place = fold_product((i + 1) * odd, (j + 1) * odd);
  const auto bits = [](double part) { return std::bit_cast<std::uint64_t>(part + 0.0); };  // -0 + 0 is 0.
  std::uint64_t hash = fold_product(place ^ bits(std::real(upper)), other);
  if constexpr (is_complex<T>) hash = fold_product(hash ^ bits(std::imag(upper)), other);
  hash = fold_product(hash, odd);
  if (i == j) return value != mirrored;
  return i < j ? hash : -hash;
}

template <class RowHash>
std::uint64_t sum_over_rows(std::span<const Offset> offsets, const RowHash& hash) {
  const std::vector<LocalIndex> cuts = split_rows_finely(offsets);
  std::vector<std::uint64_t> sums(cuts.size());
  for_each_range(cuts, [&](int part, LocalIndex begin, LocalIndex end) {
    std::uint64_t sum = 0;
    for (LocalIndex row = begin; row < end; ++row) sum += hash(row);
    sums[part] = sum;
  });
  return std::accumulate(sums.begin(), sums.end(), std::uint64_t{0});
}

}  // namespace

template <class T>
MatrixProperties properties_of(const Matrix<T>& A) {
  const std::vector<LocalIndex> cuts = split_rows_finely(data_of(A).owned.offsets());
  const double unit = unit_of(data_of(A), 1000);
  std::vector<Tally> parts(cuts.size() - 1);
  for_each_range(cuts, [&](int part, LocalIndex begin, LocalIndex end) {
    parts[part] = tally_rows(A, unit, begin, end);
  });
  Tally all;
  for (const Tally& part : parts) all.merge(part);
  const Communicator& comm = comm_of(A.layout());
  comm.all_reduce<std::int64_t>(all.count, Combine::sum);
  comm.all_reduce<double>(all.sum, Combine::sum);
  comm.all_reduce<double>(all.extreme, Combine::max);
  const auto longest_row = static_cast<Offset>(all.extreme[Tally::longest]);
  const bool hubs = longest_row > 100 + 50 * A.nonzeros() / (A.rows() + 1);
  const bool network =
      2 * comm.sum(expands(*data_of(A).owned.pattern()) ? A.layout().owned() : GlobalIndex{0}) > A.rows() ||
      hubs;
  const auto ratio = [](double a, double b, double otherwise) { return b > 0 ? a / b : otherwise; };
  return {.rows = A.rows(),
          .nonzeros = A.nonzeros(),
          .longest_row = longest_row,
          .half_bandwidth = static_cast<GlobalIndex>(all.extreme[Tally::farthest]),
          .empty_rows = all.count[Tally::empty],
          .zero_diagonals = all.count[Tally::zero],
          .positive_diagonals = all.count[Tally::positive],
          .negative_diagonals = all.count[Tally::negative],
          .dominant_rows = all.count[Tally::dominant],
          .balanced_rows = all.count[Tally::balanced],
          .level_rows = all.count[Tally::level],
          .asymmetry =
              ratio(0x1p-62 * std::abs(all.sum[Tally::projection]), std::sqrt(all.sum[Tally::squares]), 0),
          .constant_energy = ratio(all.sum[Tally::entries], all.sum[Tally::diagonal], 1),
          .positive_couplings = ratio(all.sum[Tally::like_signed], all.sum[Tally::couplings], 0),
          .typical_row = all.median_row(),
          .smallest_row = std::min(-all.extreme[Tally::negated_smallest], all.extreme[Tally::largest]),
          .largest_row = all.extreme[Tally::largest],
          .row_spread = std::ldexp(1.0, std::max(static_cast<int>(all.used_bins().size()) - 1, 0)),
          .row_gap = all.widest_gap(),
          .row_over_diagonal = all.extreme[Tally::over_diagonal],
          .network = network};
}

template <class T>
int agree_on_block_size(const Matrix<T>& A, const MatrixProperties& properties, int known) {
  if (known > 0 && A.rows() % known != 0)
    fail("block_size is {}, which does not divide the {} rows", known, A.rows());
  int size = std::max(known, 1);
  // A scalar problem can fill small blocks by chance, but its couplings then all have one sign.
  if (known == 0 && properties.positive_couplings > 0.01) {
    std::array<std::int64_t, 7> votes{};
    votes[find_block_size(*data_of(A).owned.pattern())] = A.layout().owned();
    comm_of(A.layout()).template all_reduce<std::int64_t>(votes, Combine::sum);
    size = std::max<int>(1, std::max_element(votes.begin(), votes.end()) - votes.begin());
    // Blocks of two or three also fill most of a larger node that they do not divide.
    if (const int nodes = size > 1 ? find_node_size(A) : 1; nodes > size && nodes % size != 0) size = nodes;
  }
  const std::span<const GlobalIndex> starts = A.layout().starts();
  return std::all_of(starts.begin(), starts.end(), [&](GlobalIndex start) { return start % size == 0; })
             ? size
             : 1;
}

template <class T>
bool is_symmetric(const Matrix<T>& A, bool conjugated) {
  if (A.rows() != A.columns()) return false;
  const GlobalIndex first_row = A.layout().first(), first_column = A.column_layout().first();
  const std::uint64_t mine = sum_over_rows(data_of(A).owned.offsets(), [&](LocalIndex row) {
    std::uint64_t sum = 0;
    visit_row(data_of(A), first_column, row, [&](GlobalIndex j, T value) {
      if (value != T(0)) sum += signed_hash(first_row + row, j, value, conjugated ? conjugate(value) : value);
    });
    return sum;
  });
  const std::vector<std::uint64_t> all = comm_of(A.layout()).all_gather(mine);
  return std::accumulate(all.begin(), all.end(), std::uint64_t{0}) == 0;
}

template <class T>
bool is_symmetric(const Csr<T>& A) {
  if (A.rows() != A.columns()) return false;
  // Most matrices that are not symmetric show it in any few rows.
  for (Offset row = 0; row < A.rows(); row += A.rows() / 16 + 1) {
    for (Offset k = A.begin(row); k < std::min(A.end(row), A.begin(row) + 16); ++k) {
      if (A.at(A.index(k), row) != A.value(k)) return false;
    }
  }
  return 0 == sum_over_rows(A.offsets(), [&](LocalIndex row) {
           std::uint64_t sum = 0;
           for (Offset k = A.begin(row); k < A.end(row); ++k)
             sum += signed_hash(row, A.index(k), A.value(k), A.value(k));
           return sum;
         });
}

template <class T>
double frobenius_norm(const Matrix<T>& A) {
  const double unit = unit_of(data_of(A), std::numeric_limits<Offset>::max());
  double squares = 0;
  for (const std::span<const T> values : {data_of(A).owned.values(), data_of(A).ghost.values()}) {
    for (const Accumulator<T> value : values) squares += std::norm(unit * value);
  }
  return std::sqrt(comm_of(A.layout()).sum(squares)) / unit;
}

#define INSTANTIATE(T)                                                              \
  template MatrixProperties properties_of(const Matrix<T>&);                        \
  template bool is_symmetric(const Matrix<T>&, bool);                               \
  template int agree_on_block_size(const Matrix<T>&, const MatrixProperties&, int); \
  template bool is_symmetric(const Csr<T>&);                                        \
  template double frobenius_norm(const Matrix<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
