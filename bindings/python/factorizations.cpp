#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>

#include <optional>
#include <tuple>
#include <vector>

#include "linden/factorization.hpp"
#include "python/native.hpp"

namespace linden::python {
namespace {

template <class T>
using Factors = Handle<Factorization<T>>;

/// A method that runs `body` on the Factorization, without the GIL.
template <class T, class Body>
auto method(Body body) {
  return
      [body](Factors<T>& self) { return without_the_gil(self.threads, [&] { return body(self.object); }); };
}

/// `transpose` numbers the enum Transpose.
template <class T>
nb::dict solve(Factors<T>& self, const Flat<const T>& b, const Flat<T>& x, int transpose,
               std::optional<double> tolerance) {
  const Layout& layout = self.object.layout();
  Result result;
  on_arrays<T>(self.threads, layout, b, layout, x, bindings::Entries::unset,
               [&](const Vector<T>& in, Vector<T>& out) {
                 result = self.object.solve(in, out, static_cast<Transpose>(transpose), tolerance);
               });
  return to_dict(std::move(result));
}

template <class T>
nb::dict fit(const Handle<Matrix<T>>& A, const Flat<const T>& b, const Flat<T>& x,
             std::optional<double> tolerance) {
  Result result;
  on_arrays<T>(
      A.threads, A.object.layout(), b, A.object.column_layout(), x, bindings::Entries::unset,
      [&](const Vector<T>& in, Vector<T>& out) { result = least_squares(A.object, in, out, tolerance); });
  return to_dict(std::move(result));
}

/// A backward stable solve in one call. False if the factors would be costly or the solve is in doubt.
template <class T>
bool solve_if_cheap(const Handle<Matrix<T>>& A, const Flat<const T>& b, const Flat<T>& x) {
  constexpr double most_flops_per_entry = 5000;  // About the time of multigrid, in flops of a GEMM.
  const Layout& layout = A.object.layout();
  bool solved = false;
  on_arrays<T>(A.threads, layout, b, layout, x, bindings::Entries::unset,
               [&](const Vector<T>& in, Vector<T>& out) {
                 auto factors = Factorization<T>::analyse(A.object);
                 if (factors.cost().flops > most_flops_per_entry * static_cast<double>(A.object.nonzeros()))
                   return;
                 factors.factor();
                 const Result result = factors.solve(in, out);
                 solved = result.converged() && result.backward_error < 1e-14 && result.warnings.empty();
               });
  return solved;
}

template <class T>
void add_factorization(nb::module_& module, const std::string& name) {
  using F = Factorization<T>;
  const auto analyse = [](const Handle<Matrix<T>>& A) {
    return make_handle(A.threads, [&] { return F::analyse(A.object); });
  };
  const auto refactor = [](Factors<T>& self, const Handle<Matrix<T>>& A) {
    without_the_gil(self.threads, [&] { self.object.refactor(A.object); });
  };
  const auto cost = [](const F& factors) {
    const FactorizationCost found = factors.cost();
    return std::tuple(found.entries, found.flops, found.bytes);
  };
  const auto inertia = [](const F& factors) {
    const Inertia found = factors.inertia();
    return std::tuple(found.positive, found.negative, found.zero, found.certain);
  };
  const auto log_determinant = [](const F& factors) {
    const LogDeterminant found = factors.log_determinant();
    return std::tuple(found.phase, found.log_modulus);
  };
  const auto null_space = [](const Factors<T>& self) {
    return to_numpy(without_the_gil(self.threads, [&] {
      const std::optional<Vector<T>> basis = self.object.null_space();
      return basis ? basis->to_host() : std::vector<T>();
    }));
  };
  const nb::arg any;
  const auto exact = nb::arg().noconvert();
  const auto optional = nb::arg().none();
  nb::class_<Factors<T>>(module, name.c_str())
      .def("cost", method<T>(cost))
      .def("factor", method<T>([](F& factors) { factors.factor(); }))
      .def("refactor", refactor)
      .def("solve", solve<T>, exact, exact, any, optional)
      .def("inertia", method<T>(inertia))
      .def("log_determinant", method<T>(log_determinant))
      .def("condition_estimate", method<T>([](const F& factors) { return factors.condition_estimate(); }))
      .def("rank", method<T>([](const F& factors) { return factors.rank(); }))
      .def("null_space", null_space)
      .def("unmatched_row", method<T>([](const F& factors) { return factors.unmatched_row(); }));
  module.def("analyse", analyse);
  module.def("solve_if_cheap", solve_if_cheap<T>, any, exact, exact);
  module.def("least_squares", fit<T>, any, exact, exact, optional);
}

}  // namespace

void add_factorizations(nb::module_& module) {
  for_each_scalar(
      [&]<class T>(T, const std::string& name) { add_factorization<T>(module, name + "Factorization"); });
}

}  // namespace linden::python
