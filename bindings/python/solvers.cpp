#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "core/fail.hpp"
#include "python/native.hpp"
#include "solve/preconditioning.hpp"
#include "sparse/algebra.hpp"
#include "sparse/import.hpp"

namespace linden::python {
namespace {

/// `form` is SciPy's name for what `first` and `second` are: csr, csc or coo.
template <class T, class Index>
Matrix<T> import_matrix(const Context& context, const std::string& form, std::int64_t rows,
                        const Flat<const Index>& first, const Flat<const Index>& second,
                        const Flat<const T>& data) {
  const Values<T> values{"A.data", span_of(data)};
  return without_the_gil(context, [&] {
    const Layout layout = host::checked_layout(context, rows);
    if (form == "coo")
      return import_triplets(layout, {"A.row", span_of(first)}, {"A.col", span_of(second)}, values).matrix;
    const Matrix<T> A =
        import_rows(layout, {"A.indptr", span_of(first)}, {"A.indices", span_of(second)}, values).matrix;
    return form == "csc" ? transpose(A) : A;
  });
}

nb::dict to_dict(Result result) {
  nb::dict fields;
  fields["status"] = std::string(to_string(result.status));
  fields["iterations"] = result.iterations;
  fields["residual"] = result.residual;
  fields["backward_error"] = result.backward_error;
  fields["message"] = result.message;
  fields["method"] = result.method;
  fields["reason"] = result.reason;
  fields["config"] = result.config.dump();
  fields["history"] = to_numpy(std::move(result.history));
  fields["setup_seconds"] = result.setup_seconds;
  fields["solve_seconds"] = result.solve_seconds;
  return fields;
}

template <class T>
class NativeSolver {
 public:
  NativeSolver(const Context& context, const Matrix<T>& A, const std::string& options,
               const std::optional<Flat<const double>>& coordinates, int dimension)
      : context_(context), layout_(A.layout()), solver_(without_the_gil(context, [&] {
          SolverHints<T> hints;
          if (coordinates)
            hints.coordinates = host::import_coordinates(layout_, span_of(*coordinates), dimension);
          return make_solver(A, Json::parse(options), hints);
        })) {}

  void update(const Matrix<T>& A) {
    without_the_gil(context_, [&] { solver_->update(A); });
  }

  nb::dict solve(const Flat<const T>& b, const Flat<T>& x, int columns, const nb::object& callback) {
    SignalWatch signals;
    const bool watched = !callback.is_none();
    const Callback each = [&](int iteration, double residual) {
      signals.poll();
      if (!watched) return true;
      const nb::gil_scoped_acquire held;
      return nb::cast<bool>(callback(iteration, residual));
    };
    return to_dict(without_the_gil(context_, [&] {
      return host::solve_in_place<T>(*solver_, layout_, {span_of(b), span_of(x), columns}, each);
    }));
  }

  nb::object precondition(const Flat<const T>& r) {
    return to_numpy(without_the_gil(context_, [&] {
      Vector<T> z(layout_);
      dynamic_cast<Preconditioning<T>&>(*solver_).precondition(Vector<T>(layout_, span_of(r)), z);
      return z.to_host();
    }));
  }

 private:
  Context context_;
  Layout layout_;
  std::unique_ptr<Solver<T>> solver_;
};

template <class T>
void add_scalar(nb::module_& module, const std::string& name) {
  nb::class_<Matrix<T>>(module, (name + "Matrix").c_str())
      .def_static("of", import_matrix<T, std::int32_t>, nb::arg(), nb::arg(), nb::arg(),
                  nb::arg().noconvert(), nb::arg().noconvert(), nb::arg().noconvert())
      .def_static("of", import_matrix<T, std::int64_t>, nb::arg(), nb::arg(), nb::arg(),
                  nb::arg().noconvert(), nb::arg().noconvert(), nb::arg().noconvert());
  nb::class_<NativeSolver<T>>(module, (name + "Solver").c_str())
      .def(nb::init<const Context&, const Matrix<T>&, const std::string&,
                    const std::optional<Flat<const double>>&, int>(),
           nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg())
      .def("update", &NativeSolver<T>::update)
      .def("solve", &NativeSolver<T>::solve, nb::arg().noconvert(), nb::arg().noconvert(), nb::arg(),
           nb::arg().none())
      .def("precondition", &NativeSolver<T>::precondition);
}

}  // namespace

void add_solvers(nb::module_& module) {
  add_scalar<double>(module, "Double");
  add_scalar<float>(module, "Float");
  add_scalar<std::complex<double>>(module, "Complex");
}

}  // namespace linden::python
