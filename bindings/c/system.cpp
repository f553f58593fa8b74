#include <numeric>
#include <vector>

#include "c/arrays.hpp"
#include "c/callbacks.hpp"

namespace linden::c {
namespace {

/// Calls `body` on the handle's LinearSystem.
template <class Body>
linden_status change(linden_system* system, const Body& body) noexcept {
  return with("system", system, [&] { std::visit(body, system->any); });
}

/// The fields' names and block sizes, with no rows yet.
std::vector<Field> named_fields(std::span<const char* const> names, std::span<const std::int64_t> counts,
                                const int* block_sizes, LocalIndex owned) {
  std::vector<Field> fields;
  for (std::size_t f = 0; f < names.size(); ++f) {
    if (!names[f]) refuse("names[{}] is NULL", f);
    if (counts[f] < 0 || counts[f] > owned)
      refuse("the field \"{}\" cannot have {} of this rank's {} rows", names[f], counts[f], owned);
    fields.push_back({names[f], {}, block_sizes ? block_sizes[f] : 0});
  }
  return fields;
}

linden_status set_space(linden_system* system, const linden_vectors* vectors, bool exact) {
  return change(system, [&]<class T>(LinearSystem<T>& one) {
    bindings::CallerVector<T> given(one.layout(), checked_vectors<T>(one.layout(), "vectors", vectors));
    exact ? one.set_null_space(given.vector()) : one.set_near_null_space(given.vector());
  });
}

}  // namespace

linden_system system_of(const linden_matrix& matrix) {
  const auto typed = [&]<class T>(const Matrix<T>& A) {
    LinearSystem<T> system(A);
    if (matrix.coordinates) system.set_coordinates(*matrix.coordinates);
    return linden_system{{A.layout(), matrix.threads}, system};
  };
  return std::visit(typed, matrix.any);
}

}  // namespace linden::c

using namespace linden;

linden_status linden_system_create(const linden_matrix* matrix, linden_system** system) {
  return c::create("matrix", matrix, "system", system, [&] { return c::system_of(*matrix); });
}

linden_status linden_system_create_matrix_free(const linden_context* context, int64_t rows, int scalar,
                                               const linden_callbacks* op, linden_system** system) {
  return c::with_callbacks(op, [&](const auto& callbacks) {
    return c::create("context", context, "system", system, [&] {
      context->layout.together([&] {
        c::scalar_name(scalar);
        c::require_valid("op", op);
      });
      const Layout layout = bindings::checked_layout(context->context, rows);
      return c::with_scalar(scalar, [&]<class T>(T) {
        return linden_system{{layout, context->threads},
                             LinearSystem<T>(c::make_operator<T>(layout, callbacks))};
      });
    });
  });
}

linden_status linden_system_set_matrix(linden_system* system, const linden_matrix* matrix) {
  return c::change(system, [&]<class T>(LinearSystem<T>& one) {
    one.set_operator(c::object_of<Matrix, T>(one.layout(), "matrix", matrix));
  });
}

linden_status linden_system_set_operator(linden_system* system, const linden_callbacks* op) {
  return c::with_callbacks(op, [&](const auto& callbacks) {
    return c::change(system, [&]<class T>(LinearSystem<T>& one) {
      one.layout().together([&] { c::require_valid("op", op); });
      one.set_operator(c::make_operator<T>(one.layout(), callbacks));
    });
  });
}

linden_status linden_system_set_preconditioning_matrix(linden_system* system, const linden_matrix* matrix) {
  return c::change(system, [&]<class T>(LinearSystem<T>& one) {
    one.set_preconditioning_matrix(c::object_of<Matrix, T>(one.layout(), "matrix", matrix));
  });
}

linden_status linden_system_set_fields(linden_system* system, int fields, const char* const* names,
                                       const int64_t* counts, const void* rows, const int* block_sizes,
                                       int flags) {
  return c::change(system, [&](auto& one) {
    const Layout& layout = system->layout;
    const auto own_names = c::checked_span<const char* const>(layout, "names", names, fields);
    const auto own_counts = c::checked_span<const int64_t>(layout, "counts", counts, fields);
    std::vector<Field> all;
    layout.together([&] { all = c::named_fields(own_names, own_counts, block_sizes, layout.owned()); });
    const Offset total = std::accumulate(own_counts.begin(), own_counts.end(), Offset{0});
    const auto listed =
        c::FlaggedArrays(layout, flags).indices_below<GlobalIndex>(layout.global(), "rows", rows, total);
    auto next = listed.begin();
    for (int f = 0; f < fields; ++f) {
      all[f].rows.assign(next, next + counts[f]);
      next += counts[f];
    }
    one.set_fields(all);
  });
}

linden_status linden_system_set_block_size(linden_system* system, int block_size) {
  return c::change(system, [&](auto& one) { one.set_block_size(block_size); });
}

linden_status linden_system_set_coordinates(linden_system* system, int64_t nodes, int dimension,
                                            const double* coordinates) {
  return c::change(system, [&](auto& one) {
    one.set_coordinates(c::checked_coordinates(system->layout, nodes, dimension, coordinates));
  });
}

linden_status linden_system_set_null_space(linden_system* system, const linden_vectors* vectors) {
  return c::set_space(system, vectors, true);
}

linden_status linden_system_set_near_null_space(linden_system* system, const linden_vectors* vectors) {
  return c::set_space(system, vectors, false);
}

linden_status linden_system_set_auxiliary(linden_system* system, const char* name,
                                          const linden_matrix* matrix, const char* field) {
  return c::change(system, [&]<class T>(LinearSystem<T>& one) {
    c::require_array(one.layout(), "name", name, 1, 1);
    const Matrix<T>& M = c::object_of<Matrix, T>(one.layout(), "matrix", matrix);
    field ? one.set_auxiliary(name, M, field) : one.set_auxiliary(name, M);
  });
}

int64_t linden_system_rows(const linden_system* system) { return system ? system->layout.owned() : -1; }

linden_status linden_system_matrix(const linden_system* system, const char* name, linden_matrix** matrix) {
  const auto typed = [&]<class T>(const LinearSystem<T>& one) {
    const Matrix<T>* M = name ? one.auxiliary(name) : &one.matrix();
    if (!M) c::refuse("the system has no auxiliary matrix \"{}\"", name);
    return linden_matrix{{M->layout(), system->threads}, *M};
  };
  return c::create("system", system, "matrix", matrix, [&] { return std::visit(typed, system->any); });
}

linden_status linden_system_restricted(const linden_system* system, const char* field, linden_system** part) {
  const auto typed = [&]<class T>(const LinearSystem<T>& one) {
    c::require_array(one.layout(), "field", field, 1, 1);
    const LinearSystem<T> restricted = one.restricted(std::string_view(field));
    return linden_system{{restricted.layout(), system->threads}, restricted};
  };
  return c::create("system", system, "system", part, [&] { return std::visit(typed, system->any); });
}

void linden_system_destroy(linden_system* system) { delete system; }
