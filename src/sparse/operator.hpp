#pragma once

// Linden's own operators are the public `Operator`, used with the internal vector arithmetic.

#include <optional>

#include "linden/operator.hpp"
#include "sparse/vector_math.hpp"

namespace linden {

/// A work vector that is allocated on first use, and again only when its shape changes.
template <class T>
class Workspace {
 public:
  Vector<T>& shaped(const Layout& layout, int columns) const {
    if (!vector_ || vector_->columns() != columns || vector_->layout() != layout)
      vector_ = Vector<T>::unset(layout, columns);
    return *vector_;
  }
  Vector<T>& like(const Vector<T>& x) const { return shaped(x.layout(), x.columns()); }

 private:
  mutable std::optional<Vector<T>> vector_;
};

/// Calls `body(x_j, y_j)` for each column, for work that has no form for several at once.
template <class T, class Body>
void for_each_column(const Vector<T>& x, Vector<T>& y, const Body& body) {
  if (x.columns() == 1) return body(x, y);
  for (int j = 0; j < x.columns(); ++j) {
    Vector<T> column = y.column(j);
    body(x.column(j), column);
  }
}

}  // namespace linden
