#pragma once

#include <memory>
#include <span>

#include "linden/layout.hpp"
#include "linden/vector.hpp"

namespace linden {

template <class T>
class MatrixData;

/// A sparse matrix whose rows are spread over ranks. It never changes, so copies are cheap.
template <class T>
class Matrix {
 public:
  /// A square matrix from this rank's rows in compressed form, with global columns. Repeated
  /// entries are summed and unsorted ones sorted. Collective.
  Matrix(const Layout& layout, std::span<const Offset> offsets, std::span<const GlobalIndex> columns,
         std::span<const T> values);

  /// The layout of the rows, and so of `A x`.
  const Layout& layout() const;
  /// The layout of `x`.
  const Layout& column_layout() const;
  GlobalIndex rows() const { return layout().global(); }
  GlobalIndex columns() const { return column_layout().global(); }
  Offset nonzeros() const;

  /// y = A x, for every column of x. The first call derives the fast storage. Collective.
  void apply(const Vector<T>& x, Vector<T>& y) const;

 private:
  friend struct Internals;
  explicit Matrix(std::shared_ptr<const MatrixData<T>> state) : state_(std::move(state)) {}

  std::shared_ptr<const MatrixData<T>> state_;
};

}  // namespace linden
