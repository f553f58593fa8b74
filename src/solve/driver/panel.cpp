#include "solve/driver/panel.hpp"

#include "core/trace.hpp"

namespace linden {
namespace {

template <class T>
Vector<T> as_columns(const Vector<T>& stacked, const Layout& layout, int columns) {
  return Vector<T>::view(layout, stacked.column(0).data(), columns);
}

/// I ⊗ Op.
template <class T>
class StackedOperator final : public Operator<T> {
 public:
  StackedOperator(const Operator<T>& op, Layout layout, Layout stacked, int columns)
      : op_(op), layout_(std::move(layout)), stacked_(std::move(stacked)), columns_(columns) {}

  const Layout& domain() const override { return stacked_; }
  const Layout& range() const override { return stacked_; }

  void apply(const Vector<T>& x, Vector<T>& y) const override {
    Vector<T> result = as_columns(y, layout_, columns_);
    op_.apply(as_columns(x, layout_, columns_), result);
  }

 private:
  const Operator<T>& op_;
  Layout layout_, stacked_;
  int columns_;
};

}  // namespace

template <class T>
Panel<T>::Panel(const Layout& layout, int columns, const Json& method)
    : layout_(layout),
      stacked_(layout_on(executor_of(layout), comm_of(layout), layout.owned() * columns)),
      columns_(columns),
      method_(make_method<T>(stacked_, method)) {}

template <class T>
Outcome Panel<T>::iterate(const Operator<T>& A, const Operator<T>& M,
                          std::span<OuterIteration<T>* const> iterations, double target) {
  const trace::Span span(trace::Kind::phase, "iterate");
  // Each column has unit norm, and the stacked vector must have that too.
  const double root = std::sqrt(static_cast<double>(columns_));
  double relative = 0;
  for (int j = 0; j < columns_; ++j) {
    Vector<T> column = as_columns(r_, layout_, columns_).column(j);
    scale(1 / root, iterations[j]->residual(), column);
    relative = std::max(relative, iterations[j]->relative_residual());
  }
  fill(T(0), e_);
  Monitor& monitor = iterations[0]->monitor();
  monitor.begin(1, target / root, relative);
  const Outcome outcome =
      method_->iterate(StackedOperator<T>(A, layout_, stacked_, columns_),
                       StackedOperator<T>(M, layout_, stacked_, columns_), r_, e_, monitor);
  for (int j = 0; j < columns_; ++j) {
    scale(root, as_columns(e_, layout_, columns_).column(j), iterations[j]->correction());
    if (j > 0) iterations[j]->monitor() = monitor;
  }
  return outcome;
}

#define INSTANTIATE(T) template class Panel<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
