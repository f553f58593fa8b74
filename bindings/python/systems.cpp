#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <optional>
#include <tuple>

#include "python/callbacks.hpp"

namespace linden::python {
namespace {

template <class T>
using System = Handle<LinearSystem<T>>;
template <class T>
using MatrixHandle = Handle<Matrix<T>>;
/// A name, rows and a block size.
using GivenField = std::tuple<std::string, Flat<const GlobalIndex>, int>;

/// A changed copy, so that a Python System never changes.
template <class T, class Change>
System<T> changed(const System<T>& system, const Change& change) {
  return make_handle(system.threads, [&] {
    LinearSystem<T> copy = system.object;
    change(copy);
    return copy;
  });
}

template <class T>
System<T> with_fields(const System<T>& system, const std::vector<GivenField>& given) {
  std::vector<Field> fields;
  fields.reserve(given.size());
  for (const auto& [name, rows, block_size] : given)
    fields.push_back({name, {rows.data(), rows.data() + rows.size()}, block_size});
  return changed(system, [&](auto& copy) { copy.set_fields(fields); });
}

template <class T>
System<T> with_space(const System<T>& system, const Flat<const T>& vectors, bool exact) {
  return changed(system, [&](LinearSystem<T>& copy) {
    bindings::CallerVector<T> given(copy.layout(), columns_of<T>(copy.layout(), span_of(vectors)));
    exact ? copy.set_null_space(given.vector()) : copy.set_near_null_space(given.vector());
  });
}

template <class T>
System<T> with_coordinates(const System<T>& system, const Flat<const double>& points, int dimension) {
  return changed(system, [&](auto& copy) {
    copy.set_coordinates(bindings::import_coordinates(copy.layout(), span_of(points), dimension));
  });
}

template <class T>
System<T> with_auxiliary(const System<T>& system, const std::string& name, const MatrixHandle<T>& M,
                         const std::optional<std::string>& field) {
  return changed(system, [&](auto& copy) {
    field ? copy.set_auxiliary(name, M.object, *field) : copy.set_auxiliary(name, M.object);
  });
}

template <class T>
nb::list fields_of(const System<T>& system) {
  nb::list fields;
  for (Field& field : system.object.fields())
    fields.append(nb::make_tuple(field.name, to_numpy(std::move(field.rows)), field.block_size));
  return fields;
}

/// The columns that `get` gives, one after another, or None.
template <class T, auto get>
nb::object vectors_of(const System<T>& system) {
  const auto vectors = without_the_gil(system.threads, [&] { return (system.object.*get)(); });
  return vectors ? to_numpy(vectors->to_host()) : nb::none();
}

template <class T>
std::optional<MatrixHandle<T>> auxiliary_of(const System<T>& system, const std::string& name) {
  const Matrix<T>* M = system.object.auxiliary(name);
  if (!M) return std::nullopt;
  return MatrixHandle<T>{*M, system.threads};
}

template <class T>
void add_system(nb::module_& module, const std::string& class_name) {
  using Self = System<T>;
  using Object = LinearSystem<T>;
  nb::class_<Self>(module, class_name.c_str())
      .def_static(
          "of",
          [](const MatrixHandle<T>& A) { return make_handle(A.threads, [&] { return Object(A.object); }); })
      .def_static("matrix_free",
                  [](const Handle<Layout>& rows, const std::string& name, const nb::object& product) {
                    return Self{Object(std::make_shared<PythonOperator<T>>(rows.object, name, product)),
                                rows.threads};
                  })
      .def("with_matrix",
           [](const Self& self, const MatrixHandle<T>& A) {
             return changed(self, [&](Object& copy) { copy.set_operator(A.object); });
           })
      .def("with_operator",
           [](const Self& self, const std::string& name, const nb::object& product) {
             const auto A = std::make_shared<PythonOperator<T>>(self.object.layout(), name, product);
             return changed(self, [&](Object& copy) { copy.set_operator(A); });
           })
      .def("with_preconditioning_matrix",
           [](const Self& self, const MatrixHandle<T>& P) {
             return changed(self, [&](Object& copy) { copy.set_preconditioning_matrix(P.object); });
           })
      .def("with_block_size",
           [](const Self& self, int size) {
             return changed(self, [&](Object& copy) { copy.set_block_size(size); });
           })
      .def("with_fields", with_fields<T>)
      .def("with_space", with_space<T>)
      .def("with_coordinates", with_coordinates<T>)
      .def("with_auxiliary", with_auxiliary<T>, nb::arg(), nb::arg(), nb::arg().none())
      .def("restricted",
           [](const Self& self, const std::string& field) {
             return make_handle(self.threads, [&] { return self.object.restricted(field); });
           })
      .def_prop_ro("dtype", [](const Self&) { return dtype_name<T>; })
      .def_prop_ro("rows", [](const Self& self) { return self.object.layout().global(); })
      .def_prop_ro("layout",
                   [](const Self& self) { return Handle<Layout>{self.object.layout(), self.threads}; })
      .def("matrix", [](const Self& self) { return MatrixHandle<T>{self.object.matrix(), self.threads}; })
      .def("block_size", [](const Self& self) { return self.object.block_size(); })
      .def("fields", fields_of<T>)
      .def("coordinates", vectors_of<T, &Object::coordinates>)
      .def("null_space", vectors_of<T, &Object::null_space>)
      .def("near_null_space", vectors_of<T, &Object::near_null_space>)
      .def("auxiliary", auxiliary_of<T>);
}

}  // namespace

void add_systems(nb::module_& module) {
  for_each_scalar([&]<class T>(T, const std::string& name) { add_system<T>(module, name + "System"); });
}

}  // namespace linden::python
