#include "c/matrix.hpp"

#include "comm/where.hpp"
#include "core/parallel.hpp"
#include "linden/io.hpp"

namespace linden::c {
namespace {

HostVector<std::int64_t> kept(const Indices& indices) {
  HostVector<std::int64_t> copy(indices.size());
  parallel_for(indices.size(), [&](Offset k) { copy[k] = indices[k]; });
  return copy;
}

template <class T>
Imported<T> import_entries(const Layout& layout, bool compressed, const Indices& rows, const Indices& columns,
                           const Values<T>& values) {
  return compressed ? import_rows(layout, rows, columns, values)
                    : import_triplets(layout, rows, columns, values);
}

struct GivenEntries {
  bool compressed;
  std::int64_t count;
  const void *rows, *columns, *values;
};

linden_matrix import_matrix(const Context& context, std::int64_t rows, const GivenEntries& given, int flags) {
  const Layout layout = host::checked_layout(context, rows);
  Arrays arrays(comm_of(layout), executor_of(layout), flags);
  const Indices first = given.compressed ? arrays.indices("offsets", given.rows, rows + 1)
                                         : arrays.indices("row_indices", given.rows, given.count);
  const Indices columns = arrays.indices("columns", given.columns, given.count);
  return arrays.with_scalar([&]<class T>(T) {
    const Imported<T> imported =
        import_entries(layout, given.compressed, first, columns, arrays.values<T>(given.values, given.count));
    linden_matrix matrix{context, imported.matrix};
    if (!imported.in_order) matrix.places = {given.compressed, kept(first), kept(columns)};
    return matrix;
  });
}

template <class T>
Matrix<T> with_values(const Matrix<T>& A, const std::optional<linden_matrix::Places>& places,
                      const Values<T>& values) {
  if (!places) return import_values(A, values);
  using Span = std::span<const std::int64_t>;
  return import_entries(A.layout(), places->compressed, {"the pattern", Span(places->rows)},
                        {"the pattern", Span(places->columns)}, values)
      .matrix;
}

}  // namespace
}  // namespace linden::c

using namespace linden;

linden_status linden_matrix_from_csr(const linden_context* context, int64_t rows, int64_t entries,
                                     const void* offsets, const void* columns, const void* values, int flags,
                                     linden_matrix** matrix) {
  return c::create("context", context, "matrix", matrix, [&] {
    return c::import_matrix(context->context, rows, {true, entries, offsets, columns, values}, flags);
  });
}

linden_status linden_matrix_from_triplets(const linden_context* context, int64_t rows, int64_t entries,
                                          const void* row_indices, const void* columns, const void* values,
                                          int flags, linden_matrix** matrix) {
  return c::create("context", context, "matrix", matrix, [&] {
    return c::import_matrix(context->context, rows, {false, entries, row_indices, columns, values}, flags);
  });
}

linden_status linden_matrix_read(const linden_context* context, const char* path, int flags,
                                 linden_matrix** matrix) {
  return c::create("context", context, "matrix", matrix, [&] {
    const Context& on = context->context;
    const c::Arrays arrays(comm_of(on), executor_for(on, 0), flags);
    arrays.checked<const char>("path", path, 1);
    return arrays.with_scalar([&]<class T>(T) {
      return linden_matrix{.context = on, .A = read_matrix<T>(on, path), .from_file = true};
    });
  });
}

int64_t linden_matrix_rows(const linden_matrix* matrix) { return matrix ? matrix->layout().owned() : -1; }

linden_status linden_matrix_set_values(linden_matrix* matrix, int64_t entries, const void* values,
                                       int flags) {
  return c::with("matrix", matrix, [&] {
    if (matrix->from_file)
      fail("matrix was read from a file, so its entries have no order to give values in");
    c::Arrays arrays(comm_of(matrix->layout()), executor_of(matrix->layout()), flags);
    std::visit(
        [&]<class T>(Matrix<T>& A) {
          A = c::with_values(A, matrix->places, arrays.values<T>(values, entries));
        },
        matrix->A);
  });
}

linden_status linden_matrix_set_coordinates(linden_matrix* matrix, int64_t nodes, int dimension,
                                            const double* coordinates) {
  return c::with("matrix", matrix, [&] {
    const Layout& layout = matrix->layout();
    comm_of(layout).together([&] {
      if (nodes < 0 || nodes > layout.global())
        fail("nodes must be from 0 to {}, not {}", layout.global(), nodes);
    });
    const c::Arrays arrays(comm_of(layout), executor_of(layout), 0);
    const std::int64_t count = nodes * std::clamp(dimension, 0, 3);
    matrix->coordinates = host::import_coordinates(
        layout, arrays.checked<const double>("coordinates", coordinates, count), dimension);
  });
}

void linden_matrix_destroy(linden_matrix* matrix) { delete matrix; }
