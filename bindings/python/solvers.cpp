#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <optional>

#include "common/preconditioner_tree.hpp"
#include "linden/linear_solver.hpp"
#include "python/callbacks.hpp"

namespace linden::python {
namespace {

template <class T>
using System = Handle<LinearSystem<T>>;

template <class T>
Handle<LinearSolver<T>> set_up_solver(const System<T>& system, const std::string& options,
                                      const Recipe* own) {
  const auto M = own ? std::make_shared<PythonPreconditioner<T>>(*own, Json::object()) : nullptr;
  return make_handle(system.threads, [&] { return LinearSolver<T>(system.object, Json::parse(options), M); });
}

/// `transpose` numbers the enum Transpose.
template <class T>
nb::dict solve(Handle<LinearSolver<T>>& solver, const Flat<const T>& b, const Flat<T>& x, int transpose,
               std::optional<double> tolerance, std::optional<double> absolute_tolerance,
               std::optional<int> max_iterations, const nb::object& callback, bool show_iterates) {
  SignalWatch signals;
  const auto cancelled = [&] {
    signals.poll();  // Throws on Ctrl-C.
    return false;
  };
  const auto monitor = [&](int iteration, double residual) {
    return with_the_gil([&] { return nb::cast<bool>(callback(iteration, residual)); });
  };
  const SolveOptions options{.tolerance = tolerance,
                             .absolute_tolerance = absolute_tolerance,
                             .max_iterations = max_iterations,
                             .transpose = static_cast<Transpose>(transpose),
                             .monitor = callback.is_none() ? Callback() : monitor,
                             .cancelled = cancelled,
                             .show_iterates = show_iterates};
  const Layout layout = solver.object.system().layout();
  Result result;
  on_arrays<T>(solver.threads, layout, b, layout, x, bindings::Entries::read,
               [&](const Vector<T>& in, Vector<T>& out) { result = solver.object.solve(in, out, options); });
  return to_dict(std::move(result));
}

template <class T>
void add_solver(nb::module_& module, const std::string& name) {
  using Self = Handle<LinearSolver<T>>;
  const auto update = [](Self& self, const System<T>& system) {
    without_the_gil(self.threads, [&] { self.object.update(system.object); });
  };
  const auto precondition = [](const Self& self, const Flat<const T>& r, const Flat<T>& z, bool transpose) {
    const Operator<T>* M = without_the_gil(self.threads, [&] { return &self.object.preconditioner(); });
    const Layout& layout = self.object.system().layout();
    apply_to_arrays<T>(self.threads, *M, layout, layout, r, z, transpose);
  };
  const nb::arg any;
  const auto exact = nb::arg().noconvert();
  const auto optional = nb::arg().none();
  nb::class_<Self>(module, name.c_str())
      .def("update", update)
      .def("solve", solve<T>, exact, exact, any, optional, optional, optional, optional, any)
      .def("apply", precondition, exact, exact, any);
  module.def("solver", set_up_solver<T>, any, any, optional);
}

template <class T>
void add_preconditioner(nb::module_& module, const std::string& name) {
  using Tree = bindings::PreconditionerTree<T>;
  using Self = Handle<Tree>;
  const auto create = [](const System<T>& system, const std::string& config) {
    return make_handle(system.threads, [&] { return Tree(system.object, Json::parse(config)); });
  };
  const auto update = [](Self& self, const Handle<Matrix<T>>& A) {
    without_the_gil(self.threads, [&] { self.object.update(A.object); });
  };
  const auto apply = [](const Self& self, const Flat<const T>& r, const Flat<T>& z, bool transpose) {
    const Operator<T>& M = self.object.root();
    apply_to_arrays<T>(self.threads, M, M.domain(), M.range(), r, z, transpose);
  };
  nb::class_<Self>(module, name.c_str())
      .def("update", update)
      .def("apply", apply, nb::arg().noconvert(), nb::arg().noconvert(), nb::arg());
  module.def("preconditioner", create);
}

/// For every scalar. No recipe removes the name.
void register_recipe(const std::string& name, const Recipe* recipe) {
  for_each_scalar([&]<class T>(T, const std::string& /*scalar*/) {
    PreconditionerFactory<T> factory;
    if (recipe) {
      factory = [kept = *recipe](const Json& config) {
        return std::make_unique<PythonPreconditioner<T>>(kept, config);
      };
    }
    register_preconditioner<T>(name, std::move(factory));
  });
}

}  // namespace

nb::dict to_dict(Result result) {
  nb::dict fields;
  fields["status"] = std::string(to_string(result.status));
  fields["iterations"] = result.iterations;
  fields["residual"] = result.residual;
  fields["backward_error"] = result.backward_error;
  fields["error_estimate"] = result.error_estimate;
  fields["warnings"] = result.warnings;
  fields["message"] = result.message;
  fields["method"] = result.method;
  fields["reason"] = result.reason;
  fields["config"] = result.config.dump();
  fields["history"] = to_numpy(std::move(result.history));
  fields["setup_seconds"] = result.setup_seconds;
  fields["solve_seconds"] = result.solve_seconds;
  return fields;
}

void add_solvers(nb::module_& module) {
  nb::class_<Recipe>(module, "Recipe")
      .def("__init__", [](Recipe* self, std::string name, nb::object setup, bool symmetric, bool linear,
                          bool depends_on_numbering) {
        const Traits traits{
            .symmetric = symmetric, .linear = linear, .depends_on_numbering = depends_on_numbering};
        new (self) Recipe{std::move(name), share(std::move(setup)), traits};
      });
  module.def("register", register_recipe, nb::arg(), nb::arg().none());
  for_each_scalar([&]<class T>(T, const std::string& name) {
    add_solver<T>(module, name + "Solver");
    add_preconditioner<T>(module, name + "Preconditioner");
  });
}

}  // namespace linden::python
