#include <nanobind/stl/string.h>

#include "linden/context.hpp"
#include "linden/error.hpp"
#include "python/native.hpp"

using namespace linden;
namespace nb = nanobind;

NB_MODULE(_native, module) {
  module.attr("version") = LINDEN_VERSION;
  const nb::exception<InputError> bad_input(module, "InputError", PyExc_ValueError);
  const nb::exception<ResourceError> no_resource(module, "ResourceError", PyExc_RuntimeError);
  const nb::exception<Breakdown> breakdown(module, "Breakdown", PyExc_ArithmeticError);
  bad_input.doc() = "A file, option or argument is wrong. The message names it and the cause.";
  no_resource.doc() = "The machine lacks something: memory, a device, or room to write.";
  breakdown.doc() = "A preconditioner met a matrix that it cannot handle, such as one with a zero pivot.";
  // A registered preconditioner lasts as long as the process, and so does all that its function refers to.
  nb::set_leak_warnings(false);
  python::wait_for_threads_at_exit();

  // Always this process alone: under a launcher, each process has a system of its own.
  nb::class_<Context>(module, "Context")
      .def("__init__", [](Context* self, std::string backend, int threads, int device) {
        const bindings::ThreadCountGuard callers;
        new (self) Context(Context::alone({std::move(backend), threads, device}));
      });

  python::add_matrices(module);
  python::add_systems(module);
  python::add_solvers(module);
  python::add_factorizations(module);
  python::add_files(module);
  python::add_cases(module);
}
