#pragma once

// A caller's Python code as an operator or a preconditioner.

#include <nanobind/stl/string.h>

#include <memory>
#include <string>
#include <utility>

#include "linden/preconditioner.hpp"
#include "python/native.hpp"

namespace linden::python {

/// A reference that may be copied and dropped without the GIL, and after the interpreter has ended.
using SharedObject = std::shared_ptr<const nb::handle>;

inline SharedObject share(nb::object object) {
  return {new nb::handle(object.release()), [](const nb::handle* held) {
            if (nb::is_alive()) with_the_gil([&] { held->dec_ref(); });
            delete held;
          }};
}

/// Calls `product(column, transpose)` on each column of x. The column is a copy, since Python code may keep
/// it.
template <class T>
void call_product(const SharedObject& product, const Vector<T>& x, Vector<T>& y, bool transpose) {
  const Layout& layout = y.layout();
  for (int j = 0; j < x.columns(); ++j) {
    std::vector<T> column = x.column(j).to_host();
    with_the_gil([&] {
      const auto image = nb::cast<Flat<const T>>((*product)(to_numpy(std::move(column)), transpose));
      bindings::CallerVector<T> given(layout, columns_of<T>(layout, span_of(image)));
      y.column(j).copy_from(given.vector());
    });
  }
}

template <class T>
class PythonOperator final : public Operator<T> {
 public:
  PythonOperator(Layout layout, std::string name, nb::object product)
      : layout_(std::move(layout)), name_(std::move(name)), product_(share(std::move(product))) {}

  const Layout& domain() const override { return layout_; }
  const Layout& range() const override { return layout_; }
  std::string name() const override { return name_; }
  void apply(const Vector<T>& x, Vector<T>& y) const override { call_product(product_, x, y, false); }
  void apply_transpose(const Vector<T>& x, Vector<T>& y) const override {
    call_product(product_, x, y, true);
  }

 private:
  Layout layout_;
  std::string name_;
  SharedObject product_;
};

/// What the package says of a caller's preconditioner. `setup(system, config)` returns its product.
struct Recipe {
  std::string name;
  SharedObject setup;
  Traits traits;
};

template <class T>
class PythonPreconditioner final : public Preconditioner<T> {
 public:
  PythonPreconditioner(Recipe recipe, const Json& config)
      : recipe_(std::move(recipe)), config_(config.dump()) {}

  std::string name() const override { return recipe_.name; }
  Traits traits() const override { return recipe_.traits; }
  void apply(const Vector<T>& r, Vector<T>& z) const override { call_product(product_, r, z, false); }
  void apply_transpose(const Vector<T>& r, Vector<T>& z) const override {
    call_product(product_, r, z, true);
  }

 private:
  void build(const LinearSystem<T>& system, Reuse /*reuse*/) override {
    with_the_gil([&] {
      product_ = share((*recipe_.setup)(Handle<LinearSystem<T>>{system, omp_get_max_threads()}, config_));
    });
  }

  Recipe recipe_;
  std::string config_;
  SharedObject product_;
};

}  // namespace linden::python
