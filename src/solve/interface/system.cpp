// LinearSystem's public side: the checks of what a caller gives, and the views of what is stored.

#include "linden/system.hpp"

#include "core/fail.hpp"
#include "solve/interface/edge_elements.hpp"
#include "solve/interface/fields.hpp"
#include "solve/interface/guard.hpp"
#include "solve/interface/matrix_free.hpp"
#include "solve/interface/system_map.hpp"
#include "sparse/spgemm.hpp"

namespace linden {
namespace {

template <class T>
const Layout& square_layout(std::string_view what, const Matrix<T>& A) {
  if (A.rows() != A.columns())
    fail("{} has {} rows and {} columns; it must be square", what, A.rows(), A.columns());
  if (A.layout() != A.column_layout()) fail("{} must have its columns on the ranks of its rows", what);
  return A.layout();
}

template <class T>
const Layout& square_layout(const std::shared_ptr<const Operator<T>>& A) {
  if (!A) fail("the operator is a null pointer");
  if (A->domain() != A->range()) {
    fail("the operator \"{}\" maps {} rows to {}; its domain and range must be the same layout", A->name(),
         A->domain().global(), A->range().global());
  }
  return A->range();
}

template <class X>
RowData<X> by_rows(std::string_view what, const Vector<X>& vectors) {
  const Layout& layout = vectors.layout();
  const std::vector<X> columns = vectors.to_host();
  if (comm_of(layout).any(!std::ranges::all_of(columns, is_finite<X>)))
    fail("a number in {} is not finite", what);
  const int width = vectors.columns();
  HostVector<X> values(columns.size());
  parallel_for(std::ssize(values),
               [&](Offset k) { values[k] = columns[k % width * layout.owned() + k / width]; });
  return {width, std::move(values)};
}

template <class X>
std::shared_ptr<const Vector<X>> by_columns(const Layout& layout, int width, const X* rows) {
  if (width == 0) return nullptr;
  HostVector<X> columns(Offset{layout.owned()} * width);
  parallel_for(std::ssize(columns),
               [&](Offset k) { columns[k % width * layout.owned() + k / width] = rows[k]; });
  return std::make_shared<const Vector<X>>(layout, columns, width);
}

template <class X>
std::shared_ptr<const Vector<X>> by_columns(const Layout& layout, const RowData<X>& data) {
  return by_columns(layout, data.width, data ? data.row(0) : nullptr);
}

/// Checks that `origins` names no row twice, and none outside the layout.
Redistribution checked_selection(const Layout& layout, std::span<const GlobalIndex> origins) {
  const Communicator& comm = comm_of(layout);
  comm.together([&] {
    for (const GlobalIndex row : origins) {
      if (row < 0 || row >= layout.global()) fail("row {} is outside 0 to {}", row, layout.global() - 1);
    }
  });
  Redistribution rows(layout, origins);
  const HostVector<GlobalIndex> numbers = rows.gather(rows.new_numbers().data());
  comm.together([&] {
    for (std::size_t k = 0; k < origins.size(); ++k) {
      if (numbers[k] != rows.to().first() + k) fail("row {} (counting from 0) is named twice", origins[k]);
    }
  });
  return rows;
}

/// Gives a changed copy of the data to `system` alone.
template <class T, class Change>
LinearSystem<T>& change(LinearSystem<T>& system, const Change& apply) {
  SystemData<T> data = data_of(system);
  apply(data);
  return system = make_system(std::move(data));
}

}  // namespace

template <class T>
LinearSystem<T>::LinearSystem(std::shared_ptr<const SystemData<T>> state)
    : state_(std::move(state)), layout_(state_->layout) {}

template <class T>
LinearSystem<T>::LinearSystem(const Matrix<T>& A)
    : LinearSystem(make_system(SystemData<T>{.layout = square_layout("the matrix", A)})) {
  set_operator(A);
}

template <class T>
LinearSystem<T>::LinearSystem(std::shared_ptr<const Operator<T>> A)
    : LinearSystem(make_system(SystemData<T>{.layout = square_layout(A)})) {
  set_operator(std::move(A));
}

template <class T>
LinearSystem<T>& LinearSystem<T>::set_operator(const Matrix<T>& A) {
  require_layout("the new matrix", square_layout("the matrix", A), layout());
  return change(*this, [&](SystemData<T>& data) {
    data.A = data.store(A);
    data.shell = nullptr;
  });
}

template <class T>
LinearSystem<T>& LinearSystem<T>::set_operator(std::shared_ptr<const Operator<T>> A) {
  const Layout& given = square_layout(A);
  require_layout(fmt::format("the operator \"{}\"", A->name()), given, layout());
  return change(*this, [&](SystemData<T>& data) {
    data.A = nullptr;
    data.shell = guarded(std::move(A));
  });
}

template <class T>
LinearSystem<T>& LinearSystem<T>::set_preconditioning_matrix(const Matrix<T>& P) {
  constexpr std::string_view what = "the preconditioning matrix";
  require_layout(what, square_layout(what, P), layout());
  return change(*this, [&](SystemData<T>& data) { data.P = data.store(P); });
}

template <class T>
LinearSystem<T>& LinearSystem<T>::set_fields(const std::vector<Field>& fields) {
  return change(*this, [&](SystemData<T>& data) {
    data.labels = label_rows(data.layout, fields);
    data.fields.clear();
    for (const Field& field : fields) data.fields.push_back({field.name, field.block_size});
  });
}

template <class T>
LinearSystem<T>& LinearSystem<T>::set_block_size(int size) {
  if (size < 0 || size > largest_node)
    fail("the block size is {}; it must be from 0 to {}", size, largest_node);
  if (size > 0 && layout().global() % size != 0)
    fail("the block size is {}, which does not divide the {} rows", size, layout().global());
  return change(*this, [&](SystemData<T>& data) { data.nodes = {size}; });
}

template <class T>
LinearSystem<T>& LinearSystem<T>::set_coordinates(const Vector<double>& coordinates) {
  const GlobalIndex nodes = coordinates.layout().global(), rows = layout().global();
  if (coordinates.columns() > 3)
    fail("the coordinates have {} columns; give one for each of 1 to 3 dimensions", coordinates.columns());
  if (const Matrix<T>* gradient = auxiliary(gradient_name)) {
    if (nodes != gradient->columns())
      fail("the coordinates have {} rows, but the gradient has {} columns; both stand for the nodes", nodes,
           gradient->columns());
    const RowData<double> points = by_rows("the coordinates", coordinates);
    return change(*this,
                  [&](SystemData<T>& data) { add_interpolations(data, coordinates.layout(), points); });
  }
  if (nodes == 0 || rows % nodes != 0 || rows / nodes > largest_node) {
    fail("the coordinates have {} rows, one for each node, but the matrix's {} rows are not 1 to {} for each",
         nodes, rows, largest_node);
  }
  const auto size = static_cast<int>(rows / nodes);
  const RowData<double> points = by_rows("the coordinates", coordinates);
  HostVector<GlobalIndex> node_of_row = owned_numbers(layout());
  for (GlobalIndex& row : node_of_row) row /= size;
  const Redistribution to_rows(coordinates.layout(), node_of_row);
  return change(*this, [&](SystemData<T>& data) {
    data.points = {points.width, to_rows.gather(points.row(0), points.width)};
    if (size > 1) data.nodes = {size};
  });
}

template <class T>
LinearSystem<T>& LinearSystem<T>::set_null_space(const Vector<T>& vectors) {
  require_layout("the null space", vectors.layout(), layout());
  return change(*this, [&](SystemData<T>& data) { data.null_space = by_rows("the null space", vectors); });
}

template <class T>
LinearSystem<T>& LinearSystem<T>::set_near_null_space(const Vector<T>& vectors) {
  require_layout("the near-null space", vectors.layout(), layout());
  return change(*this,
                [&](SystemData<T>& data) { data.near_null_space = by_rows("the near-null space", vectors); });
}

template <class T>
LinearSystem<T>& LinearSystem<T>::set_auxiliary(const std::string& name, const Matrix<T>& M) {
  require_layout(fmt::format("the auxiliary matrix \"{}\"", name), M.layout(), layout());
  return change(*this,
                [&](SystemData<T>& data) { data.auxiliary.insert_or_assign(name, Auxiliary<T>{M, ""}); });
}

template <class T>
LinearSystem<T>& LinearSystem<T>::set_auxiliary(const std::string& name, const Matrix<T>& M,
                                                std::string_view field) {
  const Redistribution rows(layout(),
                            rows_of_field(layout(), state_->labels, find_field(state_->fields, field)));
  const std::string what = fmt::format("the auxiliary matrix \"{}\"", name);
  if (!std::ranges::equal(square_layout(what, M).starts(), rows.to().starts())) {
    fail("{} has {} rows and the field \"{}\" has {}; each rank must hold the same ones of both", what,
         M.rows(), field, rows.to().global());
  }
  const Matrix<T> R = rows.as_matrix<T>();
  const Matrix<T> embedded = spgemm(transpose(R), spgemm(on_layouts(rows.to(), rows.to(), M), R));
  return change(*this, [&](SystemData<T>& data) {
    data.auxiliary.insert_or_assign(name, Auxiliary<T>{embedded, std::string(field)});
  });
}

template <class T>
const Layout& LinearSystem<T>::layout() const {
  return layout_;
}

template <class T>
const Operator<T>& LinearSystem<T>::op() const {
  if (state_->shell) return *state_->shell;
  return *state_->A;
}

template <class T>
bool LinearSystem<T>::matrix_free() const {
  return state_->shell != nullptr;
}

template <class T>
bool LinearSystem<T>::has_matrix() const {
  return state_->A || state_->P;
}

template <class T>
const Matrix<T>& LinearSystem<T>::matrix() const {
  return stored_matrix(*this).matrix();
}

template <class T>
std::vector<Field> LinearSystem<T>::fields() const {
  std::vector<Field> all;
  for (const auto& [name, size] : state_->fields)
    all.push_back({name, rows_of_field(layout(), state_->labels, static_cast<int>(all.size())), size});
  return all;
}

template <class T>
int LinearSystem<T>::block_size() const {
  return state_->nodes.component ? 1 : state_->nodes.size;
}

template <class T>
std::shared_ptr<const Vector<double>> LinearSystem<T>::coordinates() const {
  return by_columns(layout(), state_->points);
}

template <class T>
std::shared_ptr<const Vector<T>> LinearSystem<T>::null_space() const {
  return by_columns(layout(), state_->null_space);
}

template <class T>
std::shared_ptr<const Vector<T>> LinearSystem<T>::near_null_space() const {
  const NearNullSpace<T> modes = near_null_space_of(*this);
  return by_columns(layout(), modes.count, modes.values.data());
}

template <class T>
const Matrix<T>* LinearSystem<T>::auxiliary(std::string_view name) const {
  const auto found = state_->auxiliary.find(name);
  return found == state_->auxiliary.end() ? nullptr : &found->second.matrix;
}

template <class T>
LinearSystem<T> LinearSystem<T>::restricted(const IndexSet& rows) const {
  const Redistribution selection = checked_selection(layout(), rows);
  return mapped(*this, {selection, selection.to()});
}

template <class T>
LinearSystem<T> LinearSystem<T>::restricted(std::string_view field) const {
  return restricted(rows_of_field(layout(), state_->labels, find_field(state_->fields, field)));
}

template <class T>
LinearSystem<T> LinearSystem<T>::permuted(std::span<const GlobalIndex> origins) const {
  const Redistribution selection = checked_selection(layout(), origins);
  if (selection.to().global() != layout().global())
    fail("a permutation of {} rows names {}", layout().global(), selection.to().global());
  return mapped(*this, {selection, selection.to()});
}

template <class T>
LinearSystem<T> LinearSystem<T>::transposed() const {
  SystemData<T> data = *state_;
  if (data.null_space && !(data.A && is_symmetric(data.A->matrix()))) data.null_space = {};
  if (data.shell) data.shell = std::make_shared<const TransposedOperator<T>>(data.shell);
  if (data.A) data.A = data.store(transpose(data.A->matrix()));
  if (data.P) data.P = data.store(transpose(data.P->matrix()));
  for (auto& [name, auxiliary] : data.auxiliary) {
    if (auxiliary.matrix.column_layout() == layout()) auxiliary.matrix = transpose(auxiliary.matrix);
  }
  return make_system(std::move(data));
}

template <class T>
const StoredMatrix<T>& stored_matrix(const LinearSystem<T>& system) {
  const SystemData<T>& data = data_of(system);
  if (!system.has_matrix()) {
    fail(
        "the preconditioner needs a matrix, but the operator \"{}\" is matrix-free; set a preconditioning "
        "matrix too",
        data.shell->name());
  }
  return data.P ? *data.P : *data.A;
}

template <class T>
LinearSystem<T> with_matrix(const LinearSystem<T>& system, const Matrix<T>& M) {
  SystemData<T> data = data_of(system);
  data.A = data.store(M);
  data.P = nullptr;
  data.shell = nullptr;
  data.outermost = false;
  return make_system(std::move(data));
}

template <class T>
bool same_pattern(const LinearSystem<T>& a, const LinearSystem<T>& b) {
  const auto same = [](const auto& M, const auto& N) {
    return M && N ? same_pattern(M->matrix(), N->matrix()) : M == N;
  };
  return same(data_of(a).A, data_of(b).A) && same(data_of(a).P, data_of(b).P);
}

#define INSTANTIATE(T)                                                        \
  template bool same_pattern(const LinearSystem<T>&, const LinearSystem<T>&); \
  template class LinearSystem<T>;                                             \
  template const StoredMatrix<T>& stored_matrix(const LinearSystem<T>&);      \
  template LinearSystem<T> with_matrix(const LinearSystem<T>&, const Matrix<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
