#pragma once

// What the files of the extension module share. The package's Python code checks and converts
// arguments; this module only hands arrays over.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <chrono>
#include <complex>
#include <exception>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

#include "common/support.hpp"
#include "linden/cancellation.hpp"
#include "linden/solver.hpp"
#include "python/gil.hpp"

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

/// One of Linden's objects, and the threads that its calls run on.
template <class Object>
struct Handle {
  Object object;
  int threads;
};

/// Throws the Python exception that is nested in `error`, if there is one.
inline void rethrow_nested_python_error(const std::exception& error) {
  try {
    std::rethrow_if_nested(error);
  } catch (const nb::python_error&) {
    throw;
  } catch (const std::exception& inner) {
    rethrow_nested_python_error(inner);
  }
}

/// Lets Python's signal handlers run, and throws what they raise. Taking the GIL can mean a wait
/// for another thread, so it does that only now and then.
class SignalWatch {
 public:
  void poll() {
    if (Clock::now() - last_ < std::chrono::milliseconds(100)) return;
    with_the_gil([] {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    });
    last_ = Clock::now();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point last_ = Clock::now();
};

/// Runs `work` on so many threads, while other Python threads go on. What a caller's Python code raised
/// during the work comes back as itself, and so does the KeyboardInterrupt that stops a factorization.
template <class Work>
auto without_the_gil(int threads, const Work& work) {
  const GilReleased released;
  const bindings::ThreadCountGuard guard(threads);
  const CancellationScope scope([signals = SignalWatch()]() mutable {
    signals.poll();
    return false;
  });
  try {
    return work();
  } catch (const Error& error) {
    rethrow_nested_python_error(error);
    throw;
  }
}

/// The same for work that makes an object.
template <class Make>
auto make_handle(int threads, const Make& make) {
  return Handle<decltype(make())>{without_the_gil(threads, make), threads};
}

/// The columns of an array, in Fortran's order, as vectors on `layout`.
template <class T>
bindings::CallerArray<T> columns_of(const Layout& layout, std::span<const T> array) {
  const auto size = std::ssize(array);
  if (size == 0 || size % layout.owned() != 0)
    bindings::refuse("{} numbers are not columns of {} rows", size, layout.owned());
  return {const_cast<T*>(array.data()), static_cast<int>(size / layout.owned()), layout.owned()};
}

/// Calls `body(input, output)` on the caller's arrays, without the GIL.
template <class T, class Body>
void on_arrays(int threads, const Layout& from, const Flat<const T>& input, const Layout& to,
               const Flat<T>& output, bindings::Entries output_entries, const Body& body) {
  without_the_gil(threads, [&] {
    bindings::CallerVector<T> in(from, columns_of<T>(from, span_of(input)));
    bindings::CallerVector<T> out(to, columns_of<T>(to, span_of(output)), output_entries);
    body(std::as_const(in.vector()), out.vector());
    out.write_back();
  });
}

/// y = Op x or y = Opᵀ x, for a matrix or an operator on those layouts.
template <class T, class Op>
void apply_to_arrays(int threads, const Op& op, const Layout& domain, const Layout& range,
                     const Flat<const T>& x, const Flat<T>& y, bool transpose) {
  on_arrays<T>(threads, transpose ? range : domain, x, transpose ? domain : range, y,
               bindings::Entries::unset, [&](const Vector<T>& in, Vector<T>& out) {
                 transpose ? op.apply_transpose(in, out) : op.apply(in, out);
               });
}

/// NumPy's name for a scalar.
template <class T>
inline constexpr const char* dtype_name = std::is_same_v<T, double>  ? "float64"
                                          : std::is_same_v<T, float> ? "float32"
                                                                     : "complex128";

/// Calls `add(T{}, name)` for each scalar. The name starts those of its classes.
template <class Add>
void for_each_scalar(const Add& add) {
  add(double{}, std::string("Double"));
  add(float{}, std::string("Float"));
  add(std::complex<double>{}, std::string("Complex"));
}

/// The fields of a Solution, but for x.
nb::dict to_dict(Result result);

void add_matrices(nb::module_& module);
void add_systems(nb::module_& module);
void add_solvers(nb::module_& module);
void add_factorizations(nb::module_& module);
void add_files(nb::module_& module);
void add_cases(nb::module_& module);

}  // namespace linden::python
