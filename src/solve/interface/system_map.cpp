#include "solve/interface/system_map.hpp"

#include <numeric>

#include "solve/interface/fields.hpp"
#include "solve/interface/matrix_free.hpp"

namespace linden {
namespace {

template <class X>
RowData<X> gathered(const RowData<X>& data, const Redistribution& rows) {
  if (!data) return {};
  return {data.width, rows.gather(data.values->data(), data.width)};
}

/// The nonzeros of each column, over all ranks.
template <class T>
std::vector<std::int64_t> column_nonzeros(const Layout& layout, const RowData<T>& vectors) {
  std::vector<std::int64_t> counts(vectors.width);
  for (LocalIndex row = 0; row < layout.owned(); ++row) {
    for (int j = 0; j < vectors.width; ++j) counts[j] += vectors.row(row)[j] != T(0);
  }
  comm_of(layout).all_reduce<std::int64_t>(counts, Combine::sum);
  return counts;
}

enum class Keep { if_nonzero, if_whole };

/// The new rows of `vectors`, without the columns that `keep` rules out.
template <class T>
RowData<T> mapped_vectors(const RowData<T>& vectors, const SystemMap<T>& map, Keep keep) {
  if (!vectors) return {};
  RowData<T> all = gathered(vectors, map.rows);
  const std::vector<std::int64_t> before = column_nonzeros(map.rows.from(), vectors),
                                  after = column_nonzeros(map.to, all);
  std::vector<int> kept;
  for (int j = 0; j < all.width; ++j) {
    if (keep == Keep::if_whole ? after[j] == before[j] : after[j] > 0) kept.push_back(j);
  }
  const auto width = static_cast<int>(kept.size());
  if (width == all.width) return all;
  HostVector<T> values(Offset{map.to.owned()} * width);
  parallel_for(std::ssize(values), [&](Offset k) { values[k] = all.row(k / width)[kept[k % width]]; });
  return {width, std::move(values)};
}

/// Renumbers the values below `count` that `value_of(row)` takes on any rank, from 0 and in order; -1 for the
/// rest.
template <class ValueOf>
std::vector<int> compressed(const Layout& layout, int count, const ValueOf& value_of) {
  std::vector<std::int64_t> present(count);
  for (LocalIndex row = 0; row < layout.owned(); ++row) present[value_of(row)] = 1;
  comm_of(layout).all_reduce<std::int64_t>(present, Combine::max);
  std::vector<int> numbers(count, -1);
  for (int value = 0, next = 0; value < count; ++value) {
    if (present[value]) numbers[value] = next++;
  }
  return numbers;
}

/// The nodes of rows that are the given components of nodes with `size` unknowns. Components that no row has
/// any more are left out, so the velocity of nodes with (u, v, p) has nodes of two.
Nodes nodes_from(const Layout& layout, int size, HostVector<std::uint8_t> components) {
  const std::vector<int> numbers = compressed(layout, size, [&](LocalIndex row) { return components[row]; });
  const int left = std::ranges::max(numbers) + 1;
  if (left <= 1) return {};
  bool consecutive = layout.global() % left == 0;
  for (LocalIndex row = 0; row < layout.owned(); ++row) {
    components[row] = static_cast<std::uint8_t>(numbers[components[row]]);
    consecutive = consecutive && components[row] == (layout.first() + row) % left;
  }
  if (comm_of(layout).all(consecutive)) return {left};
  return {left, {1, std::move(components)}};
}

template <class T>
Nodes mapped_nodes(const Nodes& nodes, const SystemMap<T>& map) {
  const Layout& from = map.rows.from();
  if (nodes.size <= 1) return {map.rows.to().global() >= from.global() ? nodes.size : 0};
  HostVector<std::uint8_t> components(from.owned());
  parallel_for(from.owned(), [&](LocalIndex row) {
    components[row] = static_cast<std::uint8_t>(nodes.component_of(from, row));
  });
  return nodes_from(map.to, nodes.size, map.rows.gather(components.data()));
}

/// Fields that lose all their rows are left out. A lone field's nodes become the system's.
template <class T>
void map_fields(const SystemData<T>& from, const SystemMap<T>& map, SystemData<T>& to) {
  if (!from.labels) return;
  HostVector<FieldLabel> labels = map.rows.gather(from.labels.values->data());
  const std::vector<int> numbers = compressed(map.to, static_cast<int>(from.fields.size()),
                                              [&](LocalIndex row) { return labels[row].field; });
  to.dropped_fields = from.dropped_fields;
  for (std::size_t f = 0; f < numbers.size(); ++f) {
    if (numbers[f] >= 0) {
      to.fields.push_back(from.fields[f]);
    } else {
      to.dropped_fields.push_back(from.fields[f].name);
    }
  }
  for (FieldLabel& label : labels) label.field = static_cast<std::int16_t>(numbers[label.field]);
  if (to.fields.size() == 1 && to.fields[0].block_size > 1) {
    HostVector<std::uint8_t> components(labels.size());
    std::ranges::transform(labels, components.begin(), &FieldLabel::component);
    to.nodes = nodes_from(map.to, to.fields[0].block_size, std::move(components));
  }
  to.labels = {1, std::move(labels)};
}

/// A matrix whose columns are not the system's. They keep their numbers, and their ranks if those stay.
template <class T>
Matrix<T> mapped_rows(const Matrix<T>& M, const SystemMap<T>& map) {
  GlobalRows<T> rows = map.rows.gather_rows(M, owned_numbers(M.column_layout()));
  const Communicator& comm = comm_of(map.to);
  const Layout columns =
      comm == comm_of(M.layout()) ? M.column_layout() : even_layout(executor_of(map.to), comm, M.columns());
  return make_matrix(map.to, columns, std::move(rows));
}

}  // namespace

template <class T>
LinearSystem<T> mapped(const LinearSystem<T>& system, const SystemMap<T>& map) {
  const SystemData<T>& from = data_of(system);
  const HostVector<GlobalIndex> numbers = map.square ? HostVector<GlobalIndex>() : map.rows.new_numbers();
  const auto square = [&](const Matrix<T>& M) {
    return map.square ? map.square(M)
                      : make_matrix(map.to, map.to, map.rows.gather_rows(M, numbers, map.zeros));
  };

  SystemData<T> to{.layout = map.to, .storage = from.storage};
  if (from.shell)
    to.shell = std::make_shared<const RestrictedOperator<T>>(from.shell, map.rows.template as_matrix<T>());
  if (from.A) to.A = to.store(square(from.A->matrix()));
  if (from.P) to.P = to.store(square(from.P->matrix()));
  to.nodes = mapped_nodes(from.nodes, map);
  map_fields(from, map, to);
  to.points = gathered(from.points, map.rows);
  to.scales = gathered(from.scales, map.rows);
  to.null_space = mapped_vectors(from.null_space, map, Keep::if_whole);
  to.near_null_space = mapped_vectors(from.near_null_space, map, Keep::if_nonzero);
  for (const auto& [name, auxiliary] : from.auxiliary) {
    const Matrix<T>& M = auxiliary.matrix;
    to.auxiliary.emplace(
        name,
        Auxiliary<T>{M.column_layout() == from.layout ? square(M) : mapped_rows(M, map), auxiliary.field});
  }
  return make_system(std::move(to));
}

#define INSTANTIATE(T) template LinearSystem<T> mapped(const LinearSystem<T>&, const SystemMap<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
