#pragma once

#include "comm/exchange.hpp"
#include "sparse/formats/csr_arrays.hpp"
#include "sparse/formats/product.hpp"
#include "sparse/matrix_data.hpp"
#include "sparse/operator.hpp"

namespace linden {

/// A matrix made ready for products: the owned block in a fast format, and the ghost block as
/// only the rows that have entries. Making one does not communicate.
template <class T>
class FastMatrix final : public Operator<T> {
 public:
  explicit FastMatrix(const Matrix<T>& A, const StorageOptions& options = {});
  FastMatrix(std::unique_ptr<Product<T>> owned, const Csr<T>& ghost, std::shared_ptr<const Halo> halo);

  /// Takes new values on the same pattern, in place. After false, it must be built anew.
  bool refresh(const Matrix<T>& A);

  /// For every column of x.
  void apply(const Vector<T>& x, Vector<T>& y) const override;
  void apply_dot(const Vector<T>& x, Vector<T>& y, Totals<T>& xy) const override;
  void residual(const Vector<T>& b, const Vector<T>& x, Vector<T>& r) const override;
  /// y += A x.
  void apply_add(const Vector<T>& x, Vector<T>& y) const;
  /// Any update.
  void apply(const kernels::Operands<T>& v) const;

  const Product<T>& owned() const { return *owned_; }
  /// What one product must read of this rank's rows.
  std::size_t bytes() const { return owned_->bytes() + ghost_.bytes() + ghost_rows_.bytes(); }

 private:
  void add_ghosts(const kernels::Operands<T>& v) const;

  Executor executor_;
  std::unique_ptr<Product<T>> owned_;
  Array<const LocalIndex> ghost_rows_;
  CsrArrays<T> ghost_;
  mutable Exchange<T> exchange_;
  Array<Wide<T>> owned_dot_;
};

}  // namespace linden
