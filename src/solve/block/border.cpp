#include "solve/block/border.hpp"

#include <array>
#include <map>
#include <numeric>

#include "solve/interface/system_map.hpp"
#include "sparse/entrywise.hpp"
#include "sparse/nodes.hpp"
#include "sparse/sample.hpp"

namespace linden {
namespace {

/// No row or column of a mesh's matrix has this many times the mean of their entries.
constexpr double dense_factor = 10;

double mean_length(const MatrixProperties& properties) {
  return static_cast<double>(properties.nonzeros) / static_cast<double>(properties.rows);
}

/// None if they are only the end of a continuous range of lengths, as the hubs of a network are.
template <class T>
IndexSet dense_rows(const Matrix<T>& A, const MatrixProperties& properties) {
  const double least = dense_factor * mean_length(properties);
  if (static_cast<double>(properties.longest_row) <= least) return {};
  IndexSet rows;
  GlobalIndex nearly_dense = 0;
  for (LocalIndex row = 0; row < A.layout().owned(); ++row) {
    const double length = data_of(A).owned.length(row) + data_of(A).ghost.length(row);
    if (length > least) rows.push_back(A.layout().first() + row);
    nearly_dense += length <= least && 2 * length > least ? 1 : 0;
  }
  return comm_of(A.layout()).sum(std::ssize(rows) - nearly_dense) > 0 ? rows : IndexSet();
}

/// Those that a fifth of one rank's sampled rows have an entry in, and far more than a mesh would explain.
template <class T>
IndexSet dense_columns(const Matrix<T>& A, const MatrixProperties& properties) {
  constexpr LocalIndex samples = 60, longest_row = 1000;
  const Layout& layout = A.layout();
  std::vector<GlobalIndex> seen;
  sample(layout.owned(), samples, [&](LocalIndex row) {
    if (data_of(A).owned.length(row) > longest_row) return;
    visit_row(data_of(A), layout.first(), row, [&](GlobalIndex column, T) { seen.push_back(column); });
  });
  std::ranges::sort(seen);
  std::array<GlobalIndex, most_eliminated_rows> found;
  found.fill(-1);
  const bool telling = layout.owned() > 5 * dense_factor * mean_length(properties);
  for (std::size_t k = samples / 5, count = 0; telling && k < seen.size() && count < found.size(); ++k) {
    if (seen[k] == seen[k - samples / 5] && (count == 0 || found[count - 1] != seen[k]))
      found[count++] = seen[k];
  }
  IndexSet columns;
  for (const auto& of_rank : comm_of(layout).all_gather(found))
    std::ranges::copy_if(of_rank, std::back_inserter(columns), [&](GlobalIndex j) { return layout.owns(j); });
  return columns;
}

}  // namespace

template <class T>
std::optional<IndexSet> find_border(const Matrix<T>& A, const MatrixProperties& properties) {
  const Layout& layout = A.layout();
  const Communicator& comm = comm_of(layout);
  IndexSet rows = dense_rows(A, properties);
  if (!properties.hermitian()) {
    // The hubs of a directed network are no border, and a dense row has its own column.
    if (!properties.network) std::ranges::copy(dense_columns(A, properties), std::back_inserter(rows));
    const GlobalIndex tail = properties.positive_couplings > 0.01 ? rows_after_last_node(A) : 0;
    for (GlobalIndex row = A.rows() - tail; row < A.rows(); ++row) {
      if (layout.owns(row)) rows.push_back(row);
    }
    std::ranges::sort(rows);
    rows.erase(std::ranges::unique(rows).begin(), rows.end());
  }
  const GlobalIndex count = comm.sum(GlobalIndex{std::ssize(rows)});
  if (count == 0 || 20 * count > A.rows()) return std::nullopt;
  if (count <= most_eliminated_rows) return rows;
  // Many multipliers are the constraints of a saddle point.
  const bool has_diagonal = std::ranges::all_of(rows, [&](GlobalIndex row) {
    const auto local = static_cast<LocalIndex>(row - layout.first());
    return data_of(A).owned.at(local, local) != T(0);
  });
  return comm.all(has_diagonal) ? std::optional(rows) : std::nullopt;
}

Redistribution with_whole_nodes(const Layout& layout, const IndexSet& rows) {
  const Communicator& comm = comm_of(layout);
  if (comm.size() == 1) return {layout, rows};

  const Layout in_place = layout.resized(static_cast<LocalIndex>(rows.size()));
  GlobalIndex unit = 1;
  for (GlobalIndex size = 2; size <= 8; ++size) {
    const bool costs_little = 4 * std::lcm(unit, size) * comm.size() <= in_place.global();
    if (in_place.global() % size == 0 && costs_little) unit = std::lcm(unit, size);
  }
  const GlobalIndex begin = in_place.first() / unit * unit;
  IndexSet wanted((in_place.first() + in_place.owned()) / unit * unit - begin);
  std::iota(wanted.begin(), wanted.end(), begin);
  return {layout, Redistribution(in_place, wanted).gather(rows.data())};
}

Redistribution core_rows(const Layout& layout, const IndexSet& border) {
  IndexSet rows;
  std::ranges::set_difference(owned_numbers(layout), border, std::back_inserter(rows));
  return with_whole_nodes(layout, rows);
}

template <class T>
LinearSystem<T> core_system(const LinearSystem<T>& system, const Redistribution& rows) {
  SystemData<T> whole = data_of(with_matrix(system, system.matrix()));
  if (!whole.points) whole.nodes = {};  // The other rows may have hidden them, or suggested others.
  return mapped(make_system(std::move(whole)), {rows, rows.to()});
}

#define INSTANTIATE(T)                                                                     \
  template std::optional<IndexSet> find_border(const Matrix<T>&, const MatrixProperties&); \
  template LinearSystem<T> core_system(const LinearSystem<T>&, const Redistribution&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
