#include "linden/vector.hpp"

#include "comm/communicator.hpp"
#include "comm/where.hpp"
#include "core/fail.hpp"
#include "sparse/vector_math.hpp"

namespace linden {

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
Vector<T>::Vector(const Layout& layout, T value, int columns) : Vector(unset(layout, columns)) {
  for (int j = 0; j < columns; ++j) {
    Vector one = column(j);
    fill(value, one);
  }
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
  for (int j = 0; j < columns_; ++j) {
    Vector one = result.column(j);
    copy(column(j), one);
  }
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

#define INSTANTIATE(T) template class Vector<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
