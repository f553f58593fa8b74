#include "solve/driver/presolve.hpp"

#include <array>

#include "solve/driver/scaling/hidden_symmetry.hpp"
#include "sparse/connected_parts.hpp"
#include "sparse/entrywise.hpp"
#include "sparse/mirror.hpp"
#include "sparse/sample.hpp"

namespace linden {
namespace {

/// For each owned row, whether its diagonal entry is its only nonzero.
template <class T>
HostVector<char> find_fixed_rows(const MatrixData<T>& A) {
  HostVector<char> fixed(A.owned.rows());
  parallel_for(A.owned.rows(), [&](LocalIndex row) {
    Offset k = A.owned.begin(row);
    while (k < A.owned.end(row) && (A.owned.value(k) == T(0)) != (A.owned.index(k) == row)) ++k;
    const auto ghosts = A.ghost.values().subspan(A.ghost.begin(row), A.ghost.length(row));
    fixed[row] = k == A.owned.end(row) && A.owned.at(row, row) != T(0) &&
                 std::ranges::all_of(ghosts, [](T value) { return value == T(0); });
  });
  return fixed;
}

/// Pairs of entries (i, j) and (j, i), in a sample of rows.
struct Pairs {
  enum Count { opposed, opposed_by_diagonals, unequal, counts };
  std::array<std::int64_t, counts> count{};
};

template <class T>
Pairs sample_pairs(const Matrix<T>& A) {
  const Csr<T>& block = data_of(A).owned;
  const auto is_negative = [&](LocalIndex row) { return std::real(block.at(row, row)) < 0; };
  Pairs pairs;
  sample(block.rows(), 64, [&](LocalIndex i) {
    for (Offset k = block.begin(i); k < std::min(block.end(i), block.begin(i) + 32); ++k) {
      const LocalIndex j = block.index(k);
      const Accumulator<T> entry = block.value(k), mirrored = block.at(j, i);
      const double rounding = 1e-10 * std::max<double>(std::abs(entry), std::min(std::abs(block.at(i, i)),
                                                                                 std::abs(block.at(j, j))));
      pairs.count[Pairs::unequal] += std::abs(std::abs(entry) - std::abs(mirrored)) > rounding ? 1 : 0;
      if (j == i || std::min(std::abs(entry), std::abs(mirrored)) <= rounding) continue;
      const bool opposed = (std::real(entry) < 0) != (std::real(mirrored) < 0);
      pairs.count[Pairs::opposed] += opposed ? 1 : 0;
      pairs.count[Pairs::opposed_by_diagonals] += opposed != (is_negative(i) != is_negative(j)) ? 1 : 0;
    }
  });
  comm_of(A.layout()).template all_reduce<std::int64_t>(pairs.count, Combine::sum);
  return pairs;
}

/// Signs under which the pairs on a spanning forest agree, with mostly positive diagonals in each tree.
template <class T>
HostVector<double> signs_from_pairs(const Matrix<T>& matrix) {
  const MirroredCsr<T> A(matrix);
  const Link flips = [&](LocalIndex row, Offset k) -> std::optional<double> {
    if (!A.couples_both_ways(row, k, 1e-9)) return std::nullopt;
    return (std::real(A.block().value(k)) < 0) != (std::real(A.mirrored(row, A.block().index(k))) < 0) ? 1
                                                                                                       : 0;
  };
  ConnectedParts parts = parts_with_potentials(*A.block().pattern(), A.halo(), std::span(&flips, 1));
  HostVector<double> signs = std::move(parts.potential);
  const auto diagonal_sign = [&](LocalIndex row) {
    return A.diagonal(row) == 0.0 ? 0 : std::real(A.diagonal(row)) < 0 ? -1 : 1;
  };
  std::vector<double> votes(parts.count);
  for (LocalIndex row = 0; row < A.block().rows(); ++row) {
    signs[row] = std::lround(signs[row]) % 2 == 0 ? 1 : -1;
    if (parts.part[row] != ConnectedParts::alone) votes[parts.part[row]] += signs[row] * diagonal_sign(row);
  }
  comm_of(matrix.layout()).template all_reduce<double>(votes, Combine::sum);
  for (LocalIndex row = 0; row < A.block().rows(); ++row) {
    const LocalIndex part = parts.part[row];
    if ((part == ConnectedParts::alone ? signs[row] * diagonal_sign(row) : votes[part]) < 0)
      signs[row] = -signs[row];
  }
  return signs;
}

template <class T>
HostVector<double> signs_of_diagonal(const Matrix<T>& A) {
  const HostVector<T> d = diagonal(data_of(A).owned);
  HostVector<double> signs(d.size());
  parallel_for(std::ssize(d), [&](Offset row) { signs[row] = std::real(d[row]) < 0 ? -1 : 1; });
  return signs;
}

/// Whether the positive diagonal entries are all in rows that only fix an unknown, as in a negative definite
/// matrix with rows of the identity.
template <class T>
bool only_fixed_rows_are_positive(const Matrix<T>& A, const MatrixProperties& properties) {
  if (properties.positive_diagonals > properties.dominant_rows) return false;
  const HostVector<char> fixed = find_fixed_rows(data_of(A));
  GlobalIndex count = 0;
  for (LocalIndex row = 0; row < std::ssize(fixed); ++row)
    count += fixed[row] && std::real(data_of(A).owned.at(row, row)) > 0 ? 1 : 0;
  return comm_of(A.layout()).sum(count) == properties.positive_diagonals;
}

template <class T>
Resigned<T> with_signs(const Matrix<T>& A, HostVector<double> signs) {
  const MatrixData<T>& data = data_of(A);
  const auto entry = [&](LocalIndex row, LocalIndex /*column*/, T value) {
    return signs[row] < 0 ? -value : value;
  };
  const Matrix<T> changed =
      make_matrix(A.layout(), map_entries(data.owned, entry), map_entries(data.ghost, entry), data.halo);
  return {changed, properties_of(changed), std::move(signs)};
}

}  // namespace

template <class T>
std::optional<Decoupled<T>> decouple_fixed_rows(const Matrix<T>& A, const MatrixProperties& properties) {
  if (properties.hermitian() || properties.dominant_rows == 0) return std::nullopt;
  const MatrixData<T>& data = data_of(A);
  const Communicator& comm = comm_of(A.layout());
  const HostVector<char> fixed = find_fixed_rows(data);
  std::vector<LocalIndex> rows;
  for (LocalIndex row = 0; row < data.owned.rows(); ++row) {
    if (fixed[row]) rows.push_back(row);
  }
  if (comm.all(rows.empty())) return std::nullopt;

  const HostVector<char> fixed_ghosts = data.halo->fetch(fixed.data());
  const Csr<T> owned = map_entries(
      data.owned, [&](LocalIndex i, LocalIndex j, T value) { return fixed[j] && i != j ? T(0) : value; });
  const Csr<T> ghost = map_entries(
      data.ghost, [&](LocalIndex, LocalIndex j, T value) { return fixed_ghosts[j] ? T(0) : value; });
  if (comm.all(std::ranges::equal(owned.values(), data.owned.values()) &&
               std::ranges::equal(ghost.values(), data.ghost.values())))
    return std::nullopt;
  const Matrix<T> decoupled = make_matrix(A.layout(), owned, ghost, data.halo);
  if (sample_pairs(decoupled).count[Pairs::unequal] > 0 &&
      !(comm.all(may_hide_symmetry(owned)) && find_symmetrizer(decoupled)))
    return std::nullopt;
  return Decoupled<T>{decoupled, properties_of(decoupled), std::move(rows)};
}

template <class T>
std::optional<Resigned<T>> restore_row_signs(const Matrix<T>& A, const MatrixProperties& properties) {
  const bool both_signs = properties.positive_diagonals > 0 && properties.negative_diagonals > 0;
  const bool full_diagonal = properties.zero_diagonals == properties.empty_rows;
  if (both_signs && full_diagonal && only_fixed_rows_are_positive(A, properties))
    return with_signs(A, signs_of_diagonal(A));
  if (properties.hermitian() || is_complex<T>) return std::nullopt;
  const Pairs pairs = sample_pairs(A);
  if (pairs.count[Pairs::unequal] == 0) {
    Resigned<T> found = with_signs(A, signs_from_pairs(A));
    if (found.properties.hermitian()) return found;
  }
  if (both_signs && full_diagonal &&
      4 * pairs.count[Pairs::opposed_by_diagonals] < pairs.count[Pairs::opposed])
    return with_signs(A, signs_of_diagonal(A));
  return std::nullopt;
}

#define INSTANTIATE(T)                                                                                 \
  template std::optional<Decoupled<T>> decouple_fixed_rows(const Matrix<T>&, const MatrixProperties&); \
  template std::optional<Resigned<T>> restore_row_signs(const Matrix<T>&, const MatrixProperties&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
