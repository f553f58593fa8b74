#pragma once

#include <memory>
#include <span>
#include <vector>

#include "linden/layout.hpp"

namespace linden {

/// One or more columns of numbers, spread over the ranks of a layout, in its back end's memory.
template <class T>
class Vector {
 public:
  /// The entries are left unset.
  explicit Vector(const Layout& layout) : Vector(unset(layout, 1)) {}
  Vector(const Layout& layout, T value, int columns = 1);
  /// `owned` holds this rank's rows, column after column, in host memory.
  Vector(const Layout& layout, std::span<const T> owned, int columns = 1);
  static Vector unset(const Layout& layout, int columns);
  /// A vector over the caller's memory, which must outlive it; nothing is copied. That memory is a
  /// device's if `layout.on_device()`. Column j starts at `data + j * stride`; 0 means `layout.owned()`.
  static Vector view(const Layout& layout, T* data, int columns = 1, Offset stride = 0);

  Vector(Vector&&) noexcept = default;
  Vector& operator=(Vector&&) noexcept = default;
  ~Vector() = default;
  Vector clone() const;

  const Layout& layout() const { return layout_; }
  int columns() const { return columns_; }
  /// One column, sharing this vector's memory.
  Vector column(int index) const;
  /// This rank's rows, column after column.
  std::vector<T> to_host() const;

  // Arithmetic, for a caller's own iterations. `x` has this vector's layout and number of columns.
  void fill(T value);
  void copy_from(const Vector& x);
  void scale(T a);
  /// this += a x.
  void axpy(T a, const Vector& x);
  /// this = a x + b this.
  void axpby(T a, const Vector& x, T b);
  /// this'x, with this vector conjugated, summed over the columns. Collective.
  T dot(const Vector& x) const;
  /// The 2-norm, or with several columns the Frobenius norm. Collective.
  Real<T> norm() const;

  /// In a device's memory if `layout().on_device()`. Column j starts at `data() + j * stride()`.
  T* data() { return data_.get(); }
  const T* data() const { return data_.get(); }
  Offset stride() const { return stride_; }

 private:
  friend struct Internals;
  Vector(Layout layout, std::shared_ptr<T> data, int columns, Offset stride);

  Layout layout_;
  std::shared_ptr<T> data_;
  int columns_;
  Offset stride_;
};

}  // namespace linden
