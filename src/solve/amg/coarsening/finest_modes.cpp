#include "solve/amg/coarsening/finest_modes.hpp"

#include <array>
#include <cmath>

#include "core/parallel.hpp"
#include "solve/amg/coarsening/fixed_rows.hpp"
#include "solve/amg/coarsening/node_positions.hpp"
#include "sparse/entrywise.hpp"
#include "sparse/sample.hpp"

namespace linden {
namespace {

/// A constant in each of a node's unknowns.
template <class T>
NearNullSpace<T> translations(LocalIndex rows, int size) {
  NearNullSpace<T> modes{size, size, HostVector<T>(Offset{rows} * size)};
  parallel_for(Offset{rows} * size, [&](Offset k) { modes.values[k] = T(k / size % size == k % size); });
  return modes;
}

/// The supports' stiffness over that of a trilinear cube with as many nodes that is clamped on one side, from
/// the row sums of a sample. Collective.
template <class T>
double firmness(const Matrix<T>& matrix, int size) {
  constexpr double beside_clamp = 0.375;  // A row's sum over its diagonal; a stiffer spring holds no better.
  const MatrixData<T>& A = data_of(matrix);
  const double side = std::pow(static_cast<double>(matrix.rows()) / size, 1.0 / size);
  const Communicator& comm = comm_of(A.layout);
  std::array<double, 2> support_and_rows{};
  sample(A.owned.rows(), static_cast<LocalIndex>(100 * side / comm.size()) + 1, [&](LocalIndex row) {
    const double diagonal = std::real(A.owned.at(row, row));
    double sum = 0;
    bool coupled = false;
    visit_row(A, A.layout.first(), row, [&](GlobalIndex column, T value) {
      sum += column % size == row % size ? std::real(value) : 0;
      coupled = coupled || (value != T(0) && column != A.layout.first() + row);
    });
    if (!coupled || diagonal == 0) return;
    support_and_rows[0] += std::min(sum / diagonal / beside_clamp, 1.0);
    ++support_and_rows[1];
  });
  comm.all_reduce<double>(support_and_rows, Combine::sum);
  return side * support_and_rows[0] / std::max(support_and_rows[1], 1.0);
}

/// Recovering the rotations costs as much as some tens of iterations. They save more only where the body can
/// bend or turn. Collective.
template <class T>
bool wants_rotations(const Matrix<T>& A, int size, const MultigridOptions& options) {
  using Recovery = MultigridOptions::Recovery;
  if (size > 3 || A.rows() <= options.coarse_rows || options.recover_modes == Recovery::never) return false;
  return options.recover_modes == Recovery::always || firmness(A, size) < 0.6;
}

/// No vectors unless the entries show the nodes' positions.
template <class T>
NearNullSpace<T> recovered_modes(const LinearSystem<T>& system, int size) {
  SystemData<T> located = data_of(system);
  located.nodes = {size};
  located.points = recover_node_positions(system, size);
  return near_null_space_of(make_system(std::move(located)));
}

}  // namespace

template <class T>
FinestModes<T> finest_modes(const LinearSystem<T>& system, const MultigridOptions& options) {
  FinestModes<T> found{near_null_space_of(system)};
  NearNullSpace<T>& modes = found.modes;
  const int known_size = options.block_size > 0 ? options.block_size : modes.block_size;
  const int size = agree_on_block_size(system.matrix(), properties_of(system), known_size);
  if (modes.count == 0 && size > 1) {
    if (wants_rotations(system.matrix(), size, options)) modes = recovered_modes(system, size);
    found.recovered = modes.count > 0;
    if (!found.recovered) modes = translations<T>(system.layout().owned(), size);
  }
  modes.block_size = size;
  if (modes.count == 0) return found;

  // A penalty would otherwise enter the coarse matrix, and hold the whole of a node's aggregate still.
  parallel_for(system.layout().owned(), [&, &A = data_of(system.matrix())](LocalIndex row) {
    if (is_fixed(A, row)) std::fill_n(&modes.values[Offset{row} * modes.count], modes.count, T(0));
  });
  return found;
}

#define INSTANTIATE(T) template FinestModes<T> finest_modes(const LinearSystem<T>&, const MultigridOptions&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
