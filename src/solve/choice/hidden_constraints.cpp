#include "solve/choice/hidden_constraints.hpp"

#include <algorithm>
#include <cmath>

#include "sparse/entrywise.hpp"
#include "sparse/mirror.hpp"
#include "sparse/sample.hpp"

namespace linden {
namespace {

/// Two unknowns are partners if √|a(i, j) a(j, i)| is this many times √|a(i, i) a(j, j)|. In a definite
/// matrix that ratio is below one.
constexpr double overwhelming = 10;

/// Whether over one in 32 of a sample of rows may.
template <class T>
bool many_have_partners(const Matrix<T>& matrix) {
  const Csr<T>& A = data_of(matrix).owned;
  const auto root = [&](LocalIndex i, LocalIndex j) { return std::sqrt(double{std::abs(A.at(i, j))}); };
  GlobalIndex balance = 0;
  sample(A.rows(), 64, [&](LocalIndex i) {
    // The mirror of a coupling to another rank is not at hand; of two partners, one's diagonal is dwarfed.
    const Csr<T>& ghost = data_of(matrix).ghost;
    bool found = std::ranges::any_of(ghost.values().subspan(ghost.begin(i), ghost.length(i)), [&](T value) {
      return std::abs(value) > overwhelming * std::abs(A.at(i, i));
    });
    for (Offset k = A.begin(i); k < A.end(i) && !found; ++k) {
      const LocalIndex j = A.index(k);
      found = root(i, j) * root(j, i) > overwhelming * root(i, i) * root(j, j);
    }
    balance += found ? 31 : -1;
  });
  return comm_of(matrix.layout()).sum(balance) > 0;
}

/// For each owned row and ghost, whether it is a constraint; nothing unless the pairs of partners nearly all
/// have just one. Constraints are the fewer, so each has more partners than those have.
template <class T>
std::optional<HostVector<char>> sides_of_partners(const Matrix<T>& matrix) {
  const MirroredCsr<T> mirrored(matrix);
  const Csr<T>& A = mirrored.block();
  HostVector<char> pairs(A.nonzeros());
  HostVector<LocalIndex> partners(mirrored.halo().extent());
  for_each_row(A.offsets(), [&](LocalIndex row) {
    partners[row] = 0;
    for (Offset k = A.begin(row); k < A.end(row); ++k) {
      pairs[k] = mirrored.couples_both_ways(row, k, overwhelming) ? 1 : 0;
      partners[row] += pairs[k];
    }
  });
  mirrored.halo().scatter_forward(partners);
  const auto sum_over_partners = [&](LocalIndex row, const auto& term) {
    GlobalIndex sum = 0;
    for (Offset k = A.begin(row); k < A.end(row); ++k) sum += pairs[k] ? term(A.index(k)) : 0;
    return sum;
  };

  HostVector<char> is_constraint(partners.size());
  for_each_row(A.offsets(), [&](LocalIndex row) {
    const GlobalIndex lead =
        sum_over_partners(row, [&](LocalIndex j) { return partners[row] - partners[j]; });
    is_constraint[row] = lead > 0 ? 1 : 0;
  });
  mirrored.halo().scatter_forward(is_constraint);
  // A constraint in a corner has few partners, but none of them is another constraint.
  HostVector<char> mended(partners.size());
  for_each_row(A.offsets(), [&](LocalIndex row) {
    const GlobalIndex lead = sum_over_partners(row, [&](LocalIndex j) { return is_constraint[j] ? -1 : 1; });
    mended[row] = lead > 0 ? 1 : 0;
  });
  mirrored.halo().scatter_forward(mended);

  GlobalIndex balance = 0;
  for (LocalIndex row = 0; row < A.rows(); ++row)
    balance += sum_over_partners(row, [&](LocalIndex j) { return mended[j] != mended[row] ? 1 : -100; });
  if (comm_of(matrix.layout()).sum(balance) <= 0) return std::nullopt;
  return mended;
}

}  // namespace

template <class T>
std::optional<Matrix<T>> label_hidden_constraints(SystemData<T>& system, const Matrix<T>& A,
                                                  const MatrixProperties& properties) {
  if (system.labels || !properties.definite_diagonal() || properties.row_over_diagonal <= overwhelming ||
      !many_have_partners(A))
    return std::nullopt;
  const std::optional<HostVector<char>> is_constraint = sides_of_partners(A);
  if (!is_constraint) return std::nullopt;

  HostVector<FieldLabel> labels(A.layout().owned());
  parallel_for(A.layout().owned(), [&](LocalIndex row) {
    labels[row] = {.field = static_cast<std::int16_t>((*is_constraint)[row] ? 1 : 0), .component = 0};
  });
  system.labels = {1, std::move(labels)};
  system.fields = {{"constrained", 0}, {std::string(hidden_constraints_name), 0}};
  const auto entry = [&](LocalIndex i, LocalIndex j, T value) {
    return i == j && (*is_constraint)[i] ? T(0) : value;
  };
  return make_matrix(A.layout(), map_entries(data_of(A).owned, entry), data_of(A).ghost, data_of(A).halo);
}

#define INSTANTIATE(T)                                                                         \
  template std::optional<Matrix<T>> label_hidden_constraints(SystemData<T>&, const Matrix<T>&, \
                                                             const MatrixProperties&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
