#include "linden/matrix.hpp"

#include "core/fail.hpp"
#include "sparse/fast_matrix.hpp"
#include "sparse/import.hpp"
#include "sparse/vector_math.hpp"

namespace linden {

template <class T>
Matrix<T>::Matrix(const Layout& layout, std::span<const Offset> offsets, std::span<const GlobalIndex> columns,
                  std::span<const T> values)
    : Matrix(import_rows<T>(layout, {"offsets", offsets}, {"columns", columns}, {"values", values}).matrix) {}

template <class T>
const Layout& Matrix<T>::layout() const {
  return state_->layout;
}

template <class T>
const Layout& Matrix<T>::column_layout() const {
  return state_->halo->layout();
}

template <class T>
Offset Matrix<T>::nonzeros() const {
  return state_->nonzeros;
}

template <class T>
void Matrix<T>::apply(const Vector<T>& x, Vector<T>& y) const {
  require_layout("x", x.layout(), column_layout());
  require_layout("y", y.layout(), layout());
  if (x.columns() != y.columns()) fail("x has {} columns, y has {}", x.columns(), y.columns());
  require_distinct("x", x, "y", y);
  const std::lock_guard lock(state_->mutex_);
  if (!state_->fast_) state_->fast_ = std::make_shared<const FastMatrix<T>>(*this);
  state_->fast_->apply(x, y);
}

#define INSTANTIATE(T) template class Matrix<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
