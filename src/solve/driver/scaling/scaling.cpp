#include "solve/driver/scaling/scaling.hpp"

#include <limits>

#include "solve/driver/scaling/balancing.hpp"
#include "solve/driver/scaling/hidden_symmetry.hpp"
#include "sparse/entrywise.hpp"

namespace linden {
namespace {

/// Sizes that differ by less than this may come from the mesh or the materials, and do no method any harm.
constexpr double modest = 64;
/// Rows that fall into groups so far apart are in different units, or of very different materials.
constexpr double wide_gap = 256;

/// Products of three entries neither overflow nor vanish.
template <class T>
bool in_safe_range(const MatrixProperties& A) {
  const double limit = std::cbrt(double{std::numeric_limits<Real<T>>::max()});
  return A.largest_row == 0 || (A.largest_row < limit && A.smallest_row > 1 / limit);
}

bool has_constraints(const MatrixProperties& A) { return A.zero_diagonals > A.empty_rows; }

/// Whether the one pass of `properties_of` clears the matrix, hidden symmetry aside.
bool looks_well_scaled(const MatrixProperties& A) {
  const bool even_rows = A.row_spread < modest;
  const bool dense = A.rows >= modest && 4 * A.nonzeros / A.rows >= A.rows;
  if (even_rows && dense)
    return true;  // Its diagonal means nothing, and pivoting ignores the columns' scales.
  if (has_constraints(A) || A.row_gap >= wide_gap) return false;
  if (even_rows) return A.hermitian() || A.row_over_diagonal <= modest;
  // Uneven rows that add up to nothing, or to part of their diagonals, come from uneven materials.
  return A.hermitian() && 4 * A.level_rows >= 3 * A.rows && A.row_over_diagonal <= modest * modest;
}

HostVector<double> negated(HostVector<double> values) {
  for (double& value : values) value = -value;
  return values;
}

/// Where equilibration starts from.
struct Start {
  Exponents scales;
  bool symmetric;
  Imbalance imbalance;
};

/// Of the scaled matrix's diagonal, without the rows that only fix an unknown.
double diagonal_range(const Magnitudes& A, const Exponents& scales) {
  HostVector<double> sizes(A.rows());
  for (LocalIndex i = 0; i < A.rows(); ++i)
    sizes[i] = A.couples(i) ? scales.rows[i] + A.diagonal(i) + scales.columns[i] : std::nan("");
  return range_of(A.comm(), sizes);
}

// Convection with constant coefficients is symmetric too, under a scaling that grows exponentially along the
// flow and would hide one end of the domain. Units make jumps instead, or show in the rows' sizes.
template <class T>
std::optional<Start> symmetric_start(const Matrix<T>& matrix, const MatrixProperties& properties,
                                     const Magnitudes& A) {
  constexpr double slack = 8, widest_contrast = 32;
  const std::optional<Symmetrizer> found = find_symmetrizer(matrix);
  if (!found) return std::nullopt;
  const double explained = std::max(2 * found->largest_jump, std::log2(properties.row_spread)) + slack;
  if (range_of(A.comm(), found->exponents) > explained) return std::nullopt;
  const HostVector<double> zeros = filled(A.rows(), 0.0);
  Start best{{found->exponents, zeros}, true, {}}, by_columns{{zeros, negated(found->exponents)}, true, {}};
  best.imbalance = imbalance_of(A, best.scales);
  if (!best.imbalance.is_slight()) {
    by_columns.imbalance = imbalance_of(A, by_columns.scales);
    if (by_columns.imbalance.mean < best.imbalance.mean) best = std::move(by_columns);
  }
  if (!best.imbalance.is_slight()) return best;
  Exponents even = best.scales;
  equilibrate_by_parts(A, even);
  return diagonal_range(A, even) <= widest_contrast ? std::optional(std::move(best)) : std::nullopt;
}

/// The matrix as it is, unless dividing either its rows or its columns by the diagonal evens it out better.
Start plain_start(const Magnitudes& A, bool symmetric) {
  const HostVector<double> zeros = filled(A.rows(), 0.0);
  Start best{{zeros, zeros}, symmetric, imbalance_of(A, {zeros, zeros})};
  if (symmetric || best.imbalance.is_slight()) return best;
  HostVector<double> inverse(A.rows());
  parallel_for(A.rows(), [&](LocalIndex i) { inverse[i] = A.has_diagonal(i) ? -A.diagonal(i) : 0; });
  for (const Exponents& scales : {Exponents{inverse, zeros}, Exponents{zeros, inverse}}) {
    const Imbalance imbalance = imbalance_of(A, scales);
    if (imbalance.mean < best.imbalance.mean) best = {scales, false, imbalance};
  }
  return best;
}

/// Whether the scales of the rows that couple unknowns differ too little to matter.
bool is_uniform(const Magnitudes& A, Exponents scales, double widest) {
  for (LocalIndex i = 0; i < A.rows(); ++i) {
    if (!A.couples(i)) scales.rows[i] = scales.columns[i] = std::nan("");
  }
  return range_of(A.comm(), scales.rows) + range_of(A.comm(), scales.columns) <= widest;
}

/// Null if a scale would be out of range.
std::shared_ptr<const Scaling> to_scaling(const Communicator& comm, const Exponents& scales, bool guessed) {
  // Only the products of the scales matter, so rows and columns share the range evenly.
  double too_high = -std::numeric_limits<double>::max(), too_low = too_high;
  for (std::size_t i = 0; i < scales.rows.size(); ++i) {
    too_high = std::max({too_high, scales.rows[i], -scales.columns[i]});
    too_low = std::max({too_low, -scales.rows[i], scales.columns[i]});
  }
  too_high = comm.max(too_high);
  too_low = comm.max(too_low);
  if (!(too_high + too_low < 2 * (std::numeric_limits<double>::max_exponent - 4))) return nullptr;
  const double shift = std::round((too_low - too_high) / 2);
  Scaling scaling{HostVector<double>(scales.rows.size()), HostVector<double>(scales.rows.size()), guessed};
  parallel_for(std::ssize(scales.rows), [&](Offset i) {
    scaling.rows[i] = std::exp2(scales.rows[i] + shift);
    scaling.columns[i] = std::exp2(scales.columns[i] - shift);
  });
  return std::make_shared<const Scaling>(std::move(scaling));
}

/// diag(rows) M diag(columns). The columns are scaled only if they are on the rows' layout.
template <class T>
Matrix<T> scaled(const Matrix<T>& M, std::span<const double> rows, std::span<const double> columns) {
  const MatrixData<T>& data = data_of(M);
  const HostVector<double> ghosts =
      M.column_layout() == M.layout() ? data.halo->fetch(columns.data()) : HostVector<double>();
  const auto scaled_block = [&](const Csr<T>& block, std::span<const double> across) {
    return map_entries(block, [&](LocalIndex i, LocalIndex j, Accumulator<T> value) {
      // The scales are multiplied first, which keeps a symmetric matrix exactly so.
      return value == 0.0 ? value : value * (rows[i] * (across.empty() ? 1 : across[j]));
    });
  };
  return make_matrix(M.layout(), scaled_block(data.owned, columns), scaled_block(data.ghost, ghosts),
                     data.halo);
}

/// Vectors of unknowns in the scaled system's units, each with a largest entry of one.
template <class T>
RowData<T> divided(const Layout& layout, int width, std::span<const T> vectors,
                   std::span<const double> scales) {
  std::vector<double> largest(width, std::numeric_limits<double>::min());
  const auto entry = [&](Offset k) { return Accumulator<T>(vectors[k]) / scales[k / width]; };
  for (Offset k = 0; k < std::ssize(vectors); ++k)
    largest[k % width] = std::max(largest[k % width], std::abs(entry(k)));
  comm_of(layout).all_reduce<double>(largest, Combine::max);
  HostVector<T> values(vectors.size());
  parallel_for(std::ssize(values), [&](Offset k) { values[k] = T(entry(k) / largest[k % width]); });
  return {width, std::move(values)};
}

}  // namespace

template <class T>
std::shared_ptr<const Scaling> choose_scaling(const Matrix<T>& matrix, const MatrixProperties& properties) {
  constexpr double least_unit = 8;  // Ten, as far as the properties resolve it.
  const Communicator& comm = comm_of(matrix.layout());
  const bool in_range = in_safe_range<T>(properties);
  const bool cleared = properties.rows == 0 || (in_range && looks_well_scaled(properties));
  const bool uneven =
      properties.row_spread >= least_unit / 2 || properties.row_over_diagonal > least_unit / 2;
  const bool may_be_symmetric =
      !properties.hermitian() && (!cleared || uneven) && comm.all(may_hide_symmetry(data_of(matrix).owned));
  if (cleared && !may_be_symmetric) return nullptr;

  const Magnitudes A(matrix);
  std::optional<Start> start = may_be_symmetric ? symmetric_start(matrix, properties, A) : std::nullopt;
  const bool regained_symmetry = start.has_value();
  if (cleared && !regained_symmetry) return nullptr;
  if (!start) start = plain_start(A, properties.hermitian());
  Exponents scales = start->scales;
  if (start->imbalance.is_slight()) {
    const bool one_unit = !regained_symmetry && !has_constraints(properties) && properties.row_gap < wide_gap;
    if (in_range && one_unit && is_uniform(A, scales, 0)) return nullptr;
    equilibrate_by_parts(A, scales);
  }
  const double safe_range = std::numeric_limits<Real<T>>::max_exponent / 3.0;
  if (!start->imbalance.is_slight() || (!in_range && diagonal_range(A, scales) > safe_range)) {
    const bool by_fields = equilibrate_by_rows(A, start->symmetric, scales);
    const bool like_diffusion = start->symmetric && !by_fields && properties.definite_diagonal() &&
                                properties.positive_couplings < 1e-6 && imbalance_of(A, scales).is_slight();
    if (like_diffusion) {
      const HostVector<double> before = scales.columns;
      A.level(scales.columns);
      for (LocalIndex i = 0; i < A.rows(); ++i) scales.rows[i] += scales.columns[i] - before[i];
    }
  }
  if (in_range && !regained_symmetry && is_uniform(A, scales, std::log2(modest))) return nullptr;
  if (properties.hermitian()) scales.rows = scales.columns;  // They differ by rounding at most.
  return to_scaling(comm, scales, /*guessed=*/!start->symmetric);
}

template <class T>
SystemData<T> scaled(SystemData<T> system, const Scaling& scaling) {
  const NearNullSpace<T> modes = near_null_space_of(make_system(system));
  if (modes.count > 0)
    system.near_null_space = divided<T>(system.layout, modes.count, modes.values, scaling.columns);
  if (const RowData<T>& given = system.null_space)
    system.null_space = divided<T>(system.layout, given.width, *given.values, scaling.columns);
  for (auto* stored : {&system.A, &system.P}) {
    if (*stored) *stored = system.store(scaled((*stored)->matrix(), scaling.rows, scaling.columns));
  }
  HostVector<double> both(2 * scaling.rows.size());
  parallel_for(std::ssize(both),
               [&](Offset k) { both[k] = (k % 2 == 0 ? scaling.rows : scaling.columns)[k / 2]; });
  system.scales = {2, std::move(both)};
  // A square auxiliary matrix stands for a part of A. Any other maps into the unknowns, as a gradient does.
  HostVector<double> inverse(system.auxiliary.empty() ? 0 : scaling.columns.size());
  for (std::size_t i = 0; i < inverse.size(); ++i) inverse[i] = 1 / scaling.columns[i];
  for (auto& [name, auxiliary] : system.auxiliary) {
    Matrix<T>& M = auxiliary.matrix;
    M = M.column_layout() == system.layout ? scaled(M, scaling.rows, scaling.columns)
                                           : scaled(M, inverse, {});
  }
  return system;
}

#define INSTANTIATE(T)                                                                               \
  template std::shared_ptr<const Scaling> choose_scaling(const Matrix<T>&, const MatrixProperties&); \
  template SystemData<T> scaled(SystemData<T>, const Scaling&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
