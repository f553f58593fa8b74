// `make_solver` and its hints, on top of LinearSolver and LinearSystem.

#include <exception>

#include "linden/error.hpp"
#include "linden/linear_solver.hpp"
#include "sparse/operator.hpp"

namespace linden {
namespace {

/// `SolverHints::product` as an operator.
template <class T>
class ProductOperator final : public Operator<T> {
 public:
  using Product = decltype(SolverHints<T>::product);

  ProductOperator(Layout layout, Product product)
      : layout_(std::move(layout)), product_(std::move(product)) {}

  const Layout& domain() const override { return layout_; }
  const Layout& range() const override { return layout_; }
  std::string name() const override { return "product"; }
  void apply(const Vector<T>& x, Vector<T>& y) const override { for_each_column(x, y, product_); }

 private:
  Layout layout_;
  Product product_;
};

template <class T>
LinearSystem<T> system_from(const Matrix<T>& A, const SolverHints<T>& hints) {
  LinearSystem<T> system(A);
  if (hints.coordinates) {
    if (hints.coordinates->layout().global() == A.rows()) system.set_block_size(1);
    system.set_coordinates(*hints.coordinates);
  }
  if (hints.near_null_space) system.set_near_null_space(*hints.near_null_space);
  if (hints.null_space) system.set_null_space(*hints.null_space);
  if (hints.product) {
    system.set_operator(std::make_shared<const ProductOperator<T>>(A.layout(), hints.product));
    system.set_preconditioning_matrix(A);
  }
  if (hints.preconditioning_matrix) system.set_preconditioning_matrix(*hints.preconditioning_matrix);
  return system;
}

template <class T>
class HintedSolver final : public Solver<T> {
 public:
  HintedSolver(const Matrix<T>& A, const Json& options, SolverHints<T> hints)
      : hints_(std::move(hints)),
        solver_(with_original_errors([&] { return LinearSolver<T>(system_from(A, hints_), options); })) {}

  Result solve(const Vector<T>& b, Vector<T>& x, const Callback& callback) override {
    return with_original_errors([&] { return solver_.solve(b, x, {.monitor = callback}); });
  }

  void update(const Matrix<T>& A) override {
    with_original_errors([&] { solver_.update(system_from(A, hints_)); });
  }

 private:
  /// Lets what a caller's product threw reach the caller as it was.
  template <class Work>
  auto with_original_errors(const Work& work) const {
    try {
      return work();
    } catch (const Error& error) {
      if (hints_.product) std::rethrow_if_nested(error);
      throw;
    }
  }

  SolverHints<T> hints_;
  LinearSolver<T> solver_;
};

}  // namespace

template <class T>
std::unique_ptr<Solver<T>> make_solver(const Matrix<T>& A, const Json& options, const SolverHints<T>& hints) {
  return std::make_unique<HintedSolver<T>>(A, options, hints);
}

#define INSTANTIATE(T) \
  template std::unique_ptr<Solver<T>> make_solver(const Matrix<T>&, const Json&, const SolverHints<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
