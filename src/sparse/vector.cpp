#include "linden/vector.hpp"

#include "comm/communicator.hpp"
#include "comm/where.hpp"
#include "core/fail.hpp"
#include "exec/devices.hpp"
#include "sparse/vector_math.hpp"

namespace linden {
namespace {

template <class T>
void require_same_shape(const Vector<T>& x, const Vector<T>& y) {
  if (x.layout().global() != y.layout().global() || x.columns() != y.columns()) {
    fail("vectors of {} by {} and of {} by {} cannot be combined", y.layout().global(), y.columns(),
         x.layout().global(), x.columns());
  }
  if (x.layout() != y.layout()) fail("vectors on different layouts cannot be combined");
}

/// The 2-norm of one column, even where the squares of its entries leave the range of a double.
template <class T>
double robust_norm(const Vector<T>& x) {
  const double plain = norm(x);
  if (plain > 1e-140 && std::isfinite(plain)) return plain;
  const double largest = largest_entry(x);
  if (largest == 0 || !std::isfinite(largest)) return plain;
  Vector<T> scaled(x.layout());
  scale(unit_scale(largest), x, scaled);
  return norm(scaled) / unit_scale(largest);
}

}  // namespace

template <class T>
Vector<T>::Vector(Layout layout, std::shared_ptr<T> data, int columns, Offset stride)
    : layout_(std::move(layout)), data_(std::move(data)), columns_(columns), stride_(stride) {}

template <class T>
Vector<T> Vector<T>::unset(const Layout& layout, int columns) {
  if (columns < 1) fail("a vector needs at least one column, not {}", columns);
  // An odd number of cache lines: columns then start aligned, and in different cache sets.
  constexpr Offset line = 64 / sizeof(T);
  const Offset stride = ((layout.owned() + line - 1) / line | 1) * line;
  return {layout, std::static_pointer_cast<T>(executor_of(layout).allocate(stride * columns * sizeof(T))),
          columns, stride};
}

template <class T>
Vector<T> Vector<T>::view(const Layout& layout, T* data, int columns, Offset stride) {
  if (columns < 1) fail("a vector needs at least one column, not {}", columns);
  if (!data && layout.owned() > 0) fail("a view of {} rows needs memory, not a null pointer", layout.owned());
  if (layout.owned() > 0) require_device_memory(executor_of(layout), data, "a viewed array");
  if (stride == 0) stride = layout.owned();
  if (stride < layout.owned())
    fail("a stride of {} makes columns of {} rows overlap", stride, layout.owned());
  return {layout, std::shared_ptr<T>(std::shared_ptr<void>(), data), columns, stride};
}

template <class T>
Vector<T>::Vector(const Layout& layout, T value, int columns) : Vector(unset(layout, columns)) {
  fill(value);
}

template <class T>
Vector<T>::Vector(const Layout& layout, std::span<const T> owned, int columns)
    : Vector(unset(layout, columns)) {
  const Offset rows = layout.owned();
  if (owned.size() != rows * columns) {
    fail("{} values were given for {} rows and {} columns", owned.size(), rows, columns);
  }
  for (int j = 0; j < columns; ++j) {
    executor_of(layout).copy(data() + j * stride_, owned.data() + j * rows, rows * sizeof(T),
                             Direction::to_device);
  }
}

template <class T>
Vector<T> Vector<T>::clone() const {
  Vector result = unset(layout_, columns_);
  copy(*this, result);
  return result;
}

template <class T>
Vector<T> Vector<T>::column(int index) const {
  if (index < 0 || index >= columns_) fail("there is no column {} in a vector of {}", index, columns_);
  return {layout_, std::shared_ptr<T>(data_, data_.get() + index * stride_), 1, stride_};
}

template <class T>
std::vector<T> Vector<T>::to_host() const {
  const Offset rows = layout_.owned();
  std::vector<T> result(rows * columns_);
  for (int j = 0; j < columns_; ++j) {
    executor_of(layout_).copy(result.data() + j * rows, data() + j * stride_, rows * sizeof(T),
                              Direction::to_host);
  }
  return result;
}

template <class T>
void Vector<T>::fill(T value) {
  linden::fill(value, *this);
}

template <class T>
void Vector<T>::copy_from(const Vector& x) {
  require_same_shape(x, *this);
  if (x.data() != data()) copy(x, *this);
}

template <class T>
void Vector<T>::scale(T a) {
  linden::scale(a, *this, *this);
}

template <class T>
void Vector<T>::axpy(T a, const Vector& x) {
  axpby(a, x, T(1));
}

template <class T>
void Vector<T>::axpby(T a, const Vector& x, T b) {
  require_same_shape(x, *this);
  // With b = 0, this vector may be unset, and zero times NaN is NaN.
  b == T(0) ? linden::scale(a, x, *this) : linden::axpby<T>(a, x, b, *this);
}

template <class T>
T Vector<T>::dot(const Vector& x) const {
  require_same_shape(x, *this);
  Accumulator<T> sum = 0;
  for (int j = 0; j < columns_; ++j) sum += linden::dot(column(j), x.column(j));
  return static_cast<T>(sum);
}

template <class T>
Real<T> Vector<T>::norm() const {
  double length = 0;
  for (int j = 0; j < columns_; ++j) length = std::hypot(length, robust_norm(column(j)));
  return static_cast<Real<T>>(length);
}

#define INSTANTIATE(T) template class Vector<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
