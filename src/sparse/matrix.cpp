#include "linden/matrix.hpp"

#include "core/fail.hpp"
#include "sparse/assemble.hpp"
#include "sparse/fast_matrix.hpp"
#include "sparse/vector_math.hpp"

namespace linden {
namespace {

template <class T>
void check_rows(const Layout& layout, std::span<const Offset> offsets, std::span<const GlobalIndex> columns,
                std::span<const T> values) {
  if (offsets.size() != layout.owned() + std::size_t{1}) {
    fail("offsets has {} elements, but {} rows need {}", offsets.size(), layout.owned(), layout.owned() + 1);
  }
  if (offsets.front() != 0) fail("offsets must start at 0, not {}", offsets.front());
  if (const auto drop = std::is_sorted_until(offsets.begin(), offsets.end()); drop != offsets.end()) {
    fail("offsets decreases at element {}", drop - offsets.begin());
  }
  if (columns.size() != offsets.back() || values.size() != offsets.back()) {
    fail("offsets ends at {}, but there are {} columns and {} values", offsets.back(), columns.size(),
         values.size());
  }
  const GlobalIndex size = layout.global();
  for (std::size_t k = 0; k < columns.size(); ++k) {
    if (columns[k] < 0 || columns[k] >= size)
      fail("columns[{}] is {}, outside 0 to {}", k, columns[k], size - 1);
    if (!is_finite(values[k])) fail("values[{}] is not a finite number", k);
  }
}

template <class T>
Matrix<T> from_rows(const Layout& layout, std::span<const Offset> offsets,
                    std::span<const GlobalIndex> columns, std::span<const T> values) {
  GlobalRows<T> rows;
  layout.comm().together([&] {
    check_rows(layout, offsets, columns, values);
    rows = {
        {offsets.begin(), offsets.end()}, {columns.begin(), columns.end()}, {values.begin(), values.end()}};
    sort_and_merge(rows);
  });
  return make_matrix(layout, layout, std::move(rows));
}

}  // namespace

template <class T>
Matrix<T>::Matrix(const Layout& layout, std::span<const Offset> offsets, std::span<const GlobalIndex> columns,
                  std::span<const T> values)
    : Matrix(from_rows(layout, offsets, columns, values)) {}

template <class T>
const Layout& Matrix<T>::layout() const {
  return data_->layout;
}

template <class T>
const Layout& Matrix<T>::column_layout() const {
  return data_->halo->layout();
}

template <class T>
Offset Matrix<T>::nonzeros() const {
  return data_->nonzeros;
}

template <class T>
void Matrix<T>::apply(const Vector<T>& x, Vector<T>& y) const {
  require_layout("x", x.layout(), column_layout());
  require_layout("y", y.layout(), layout());
  if (x.columns() != y.columns()) fail("x has {} columns, y has {}", x.columns(), y.columns());
  require_distinct("x", x, "y", y);
  const std::lock_guard lock(data_->mutex_);
  if (!data_->fast_) data_->fast_ = std::make_shared<const FastMatrix<T>>(*this);
  data_->fast_->apply(x, y);
}

#define INSTANTIATE(T) template class Matrix<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
