#pragma once

// What the files of the extension module share. The package's Python code checks and converts
// arguments; this module only hands arrays over.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <span>

#include "core/host_memory.hpp"
#include "core/parallel.hpp"
#include "core/timer.hpp"
#include "host/caller.hpp"

namespace linden::python {

namespace nb = nanobind;

template <class E>
using Flat = nb::ndarray<E, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <class E>
std::span<E> span_of(const Flat<E>& array) {
  return {array.data(), array.size()};
}

/// A NumPy array that takes the elements over.
template <class Elements>
nb::object to_numpy(Elements elements) {
  auto* kept = new Elements(std::move(elements));
  const nb::capsule owner(kept, [](void* owned) noexcept { delete static_cast<Elements*>(owned); });
  return nb::ndarray<nb::numpy, typename Elements::value_type>(kept->data(), {kept->size()}, owner).cast();
}

/// Runs `work` on a context's threads, while other Python threads go on.
template <class Work>
auto without_the_gil(const Context& context, const Work& work) {
  const nb::gil_scoped_release released;
  const ThreadScope threads(context.threads());
  return work();
}

/// Lets Python's signal handlers run, and throws what they raise. Taking the GIL can mean a wait
/// for another thread, so it does that only now and then.
class SignalWatch {
 public:
  void poll() {
    if (since_.seconds() < 0.1) return;
    const nb::gil_scoped_acquire held;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    since_ = {};
  }

 private:
  Timer since_;
};

void add_solvers(nb::module_& module);
void add_files(nb::module_& module);
void add_cases(nb::module_& module);

}  // namespace linden::python
