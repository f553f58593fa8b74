#pragma once

// Operators that are made of another.

#include "sparse/matrix_data.hpp"
#include "sparse/operator.hpp"

namespace linden {

template <class T>
class TransposedOperator final : public Operator<T> {
 public:
  explicit TransposedOperator(std::shared_ptr<const Operator<T>> A) : A_(std::move(A)) {}

  const Layout& domain() const override { return A_->range(); }
  const Layout& range() const override { return A_->domain(); }
  std::string name() const override { return A_->name(); }
  void apply(const Vector<T>& x, Vector<T>& y) const override { A_->apply_transpose(x, y); }
  void apply_transpose(const Vector<T>& x, Vector<T>& y) const override { A_->apply(x, y); }

 private:
  std::shared_ptr<const Operator<T>> A_;
};

/// R A Rᵀ, where R picks rows.
template <class T>
class RestrictedOperator final : public Operator<T> {
 public:
  RestrictedOperator(std::shared_ptr<const Operator<T>> A, Matrix<T> R)
      : A_(std::move(A)), R_(std::move(R)) {}

  const Layout& domain() const override { return R_.layout(); }
  const Layout& range() const override { return R_.layout(); }
  std::string name() const override { return A_->name(); }
  void apply(const Vector<T>& x, Vector<T>& y) const override { apply_by(&Operator<T>::apply, x, y); }
  void apply_transpose(const Vector<T>& x, Vector<T>& y) const override {
    apply_by(&Operator<T>::apply_transpose, x, y);
  }

 private:
  template <class Product>
  void apply_by(Product product, const Vector<T>& x, Vector<T>& y) const {
    Vector<T>& whole_x = x_.shaped(A_->domain(), x.columns());
    Vector<T>& whole_y = y_.like(whole_x);
    R_.apply_transpose(x, whole_x);
    (*A_.*product)(whole_x, whole_y);
    R_.apply(whole_y, y);
  }

  std::shared_ptr<const Operator<T>> A_;
  Matrix<T> R_;
  Workspace<T> x_, y_;
};

/// Whether u'Av = (Au)'v for two random vectors, up to rounding. Collective.
template <class T>
bool seems_hermitian(const Operator<T>& A);

/// Collective.
template <class T>
Matrix<T> identity_matrix(const Layout& layout);

}  // namespace linden
