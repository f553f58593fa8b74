#include "sparse/operator.hpp"

#include "core/fail.hpp"

namespace linden {

template <class T>
void Operator<T>::apply_transpose(const Vector<T>& /*x*/, Vector<T>& /*y*/) const {
  fail("its transpose is needed, but it has no apply_transpose");
}

template <class T>
void Operator<T>::residual(const Vector<T>& b, const Vector<T>& x, Vector<T>& r) const {
  apply(x, r);
  xpby(b, T(-1), r);
}

template <class T>
void Operator<T>::apply_dot(const Vector<T>& x, Vector<T>& y, Reduction<T>& xy) const {
  apply(x, y);
  dot(x, y, xy);
}

#define INSTANTIATE(T) template class Operator<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
