#include "solve/driver/scaling/hidden_symmetry.hpp"

#include <array>

#include "sparse/connected_parts.hpp"
#include "sparse/mirror.hpp"

namespace linden {
namespace {

/// As in MatrixProperties::hermitian, what an assembly's rounding may leave.
constexpr double asymmetry = 1e-10;

/// By how much row j's exponent must exceed row i's for the entries (i, j) and (j, i) to match.
template <class W>
double rise(W entry, W mirrored) {
  const double ratio = std::abs(entry) / std::abs(mirrored);
  return std::isnormal(ratio) ? std::log2(ratio) : std::log2(std::abs(entry)) - std::log2(std::abs(mirrored));
}

/// Whether they do match after that `rise`, conjugated or not, to within the rounding of their diagonal
/// entries.
template <class W>
bool match(W entry, W mirrored, double rise, W row_diagonal, W column_diagonal) {
  const double factor = std::exp2(rise / 2);
  const double diagonal = std::sqrt(std::abs(row_diagonal)) * std::sqrt(std::abs(column_diagonal));
  const double difference = std::min(std::abs(entry / factor - conjugate(mirrored) * factor),
                                     std::abs(entry / factor - mirrored * factor));
  return difference <= asymmetry * std::max(std::abs(entry) / factor, diagonal);
}

}  // namespace

// A breadth-first search from the middle row, until it meets a cycle on which the ratios do not cancel.
template <class T>
bool may_hide_symmetry(const Csr<T>& A) {
  using W = Accumulator<T>;
  constexpr int most_rows = 32;
  if (A.rows() == 0) return true;
  std::array<LocalIndex, most_rows> rows{A.rows() / 2};
  std::array<double, most_rows> exponents{};
  bool real_diagonal = true;
  for (int next = 0, reached = 1; next < reached; ++next) {
    const LocalIndex i = rows[next];
    real_diagonal = real_diagonal && std::imag(A.at(i, i)) == 0;
    for (Offset k = A.begin(i); k < std::min(A.end(i), A.begin(i) + most_rows); ++k) {
      const LocalIndex j = A.index(k);
      const W entry = A.value(k), mirrored = A.at(j, i);
      const auto known = std::find(rows.begin(), rows.begin() + reached, j) - rows.begin();
      if (known < reached) {
        if (!match<W>(entry, mirrored, exponents[known] - exponents[next], A.at(i, i), A.at(j, j)))
          return false;
        continue;
      }
      const double coupling = std::sqrt(std::abs(entry)) * std::sqrt(std::abs(mirrored));
      const double diagonal = std::sqrt(std::abs(A.at(i, i))) * std::sqrt(std::abs(A.at(j, j)));
      if (reached == most_rows || !(coupling > 1e-3 * diagonal)) continue;
      rows[reached] = j;
      exponents[reached++] = exponents[next] + rise(entry, mirrored);
    }
  }
  // A complex symmetric matrix that shows no scaling here is taken as it is.
  return real_diagonal ||
         std::ranges::any_of(exponents, [](double exponent) { return std::abs(exponent) > asymmetry; });
}

template <class T>
std::optional<Symmetrizer> find_symmetrizer(const Matrix<T>& matrix) {
  using W = Accumulator<T>;
  const MirroredCsr<T> A(matrix);
  const Csr<T>& block = A.block();
  const auto coupled_by = [&](double share) -> Link {
    return [&, share](LocalIndex row, Offset k) -> std::optional<double> {
      if (!A.couples_both_ways(row, k, share)) return std::nullopt;
      return rise<W>(block.value(k), A.mirrored(row, block.index(k)));
    };
  };
  // The ratio of two small entries may be mostly rounding, so they only join what nothing else does.
  const std::array links{coupled_by(1e-3), coupled_by(1e-12)};
  HostVector<double> exponents = parts_with_potentials(*block.pattern(), A.halo(), links).potential;
  exponents.resize(A.halo().extent());
  A.halo().scatter_forward(exponents);

  bool symmetric = true;
  double largest_jump = 0;
  for (LocalIndex i = 0; i < block.rows() && symmetric; ++i) {
    for (Offset k = block.begin(i); k < block.end(i) && symmetric; ++k) {
      if (block.value(k) == T(0)) continue;
      const LocalIndex j = block.index(k);
      const double jump = exponents[j] - exponents[i];
      symmetric = match<W>(block.value(k), A.mirrored(i, j), jump, A.diagonal(i), A.diagonal(j));
      largest_jump = std::max(largest_jump, std::abs(jump));
    }
  }
  const Communicator& comm = comm_of(matrix.layout());
  if (!comm.all(symmetric)) return std::nullopt;
  exponents.resize(block.rows());
  return Symmetrizer{std::move(exponents), comm.max(largest_jump)};
}

#define INSTANTIATE(T)                            \
  template bool may_hide_symmetry(const Csr<T>&); \
  template std::optional<Symmetrizer> find_symmetrizer(const Matrix<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
