#include <nanobind/stl/string.h>

#include "comm/communicator.hpp"
#include "comm/where.hpp"
#include "linden/error.hpp"
#include "python/native.hpp"

using namespace linden;
namespace nb = nanobind;

NB_MODULE(_native, module) {
  module.attr("version") = LINDEN_VERSION;
  const nb::exception<InputError> bad_input(module, "InputError", PyExc_ValueError);
  const nb::exception<ResourceError> no_resource(module, "ResourceError", PyExc_RuntimeError);

  // Always this process alone: under a launcher, each process has a system of its own.
  nb::class_<Context>(module, "Context").def("__init__", [](Context* self, std::string backend, int threads) {
    const ThreadScope callers;
    new (self) Context(context_on(Communicator(), {std::move(backend), threads}));
  });

  python::add_solvers(module);
  python::add_files(module);
  python::add_cases(module);
}
