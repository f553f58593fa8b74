#pragma once

// BLAS level 1 on vectors that share a layout. Updates act on every column, and reductions on the first.
// Public entries check layouts with `require_layout`; these functions trust their arguments.

#include <string_view>
#include <type_traits>

#include "comm/where.hpp"
#include "linden/vector.hpp"
#include "sparse/reduction.hpp"
#include "sparse/vector_kernels.hpp"

namespace linden {

/// Throws, naming `what`, unless it has the layout wanted.
void require_layout(std::string_view what, const Layout& given, const Layout& wanted);
/// Throws unless y = Op x makes sense for an operator from `domain` to `range`.
template <class T>
void require_operands(const Vector<T>& x, const Layout& domain, const Vector<T>& y, const Layout& range);
/// Throws if two vectors share a column.
template <class T>
void require_distinct(std::string_view first_name, const Vector<T>& first, std::string_view second_name,
                      const Vector<T>& second);

/// A number, or the quotient of two reductions.
template <class T>
using Coefficient = std::type_identity_t<kernels::Coefficient<T>>;

/// Runs a kernel on the owned rows of a layout.
template <class Kernel>
void map(const Layout& layout, const Kernel& kernel) {
  executor_of(layout).map(layout.owned(), kernel);
}

/// Where column j starts.
template <class V>
auto* column_data(V& x, int j) {
  return x.data() + j * x.stride();
}

template <class T>
void fill(std::type_identity_t<T> value, Vector<T>& y) {
  for (int j = 0; j < y.columns(); ++j)
    map(y.layout(), kernels::Fill<T>{.value = value, .y = column_data(y, j)});
}

template <class T>
void copy(const Vector<T>& x, Vector<T>& y) {
  const std::size_t bytes = y.layout().owned() * sizeof(T);
  for (int j = 0; j < y.columns(); ++j)
    executor_of(y.layout()).copy(column_data(y, j), column_data(x, j), bytes, Direction::within);
}

/// y = a x. y may be x, or of the other real precision.
template <class From, class To>
void scale(std::type_identity_t<Accumulator<From>> a, const Vector<From>& x, Vector<To>& y) {
  for (int j = 0; j < y.columns(); ++j)
    map(y.layout(), kernels::Scale<From, To>{.a = a, .x = column_data(x, j), .y = column_data(y, j)});
}

/// y = conj(x). y may be x.
template <class T>
void conjugate(const Vector<T>& x, Vector<T>& y) {
  for (int j = 0; j < y.columns(); ++j)
    map(y.layout(), kernels::Conjugate<T>{.x = column_data(x, j), .y = column_data(y, j)});
}

/// y = a x + b y. y is read even if b is zero.
template <class T>
void axpby(Coefficient<T> a, const Vector<T>& x, Coefficient<T> b, Vector<T>& y) {
  for (int j = 0; j < y.columns(); ++j)
    map(y.layout(), kernels::Axpby<T>{.a = a, .b = b, .x = column_data(x, j), .y = column_data(y, j)});
}

/// y += a x.
template <class T>
void axpy(Coefficient<T> a, const Vector<T>& x, Vector<T>& y) {
  axpby(a, x, T(1), y);
}

/// y = x + b y.
template <class T>
void xpby(const Vector<T>& x, Coefficient<T> b, Vector<T>& y) {
  axpby(T(1), x, b, y);
}

/// x'y, with x conjugated. Collective.
template <class T>
void dot(const Vector<T>& x, const Vector<T>& y, Reduction<T>& result) {
  result.compute(kernels::Dot<T>{.x = x.data(), .y = y.data()});
}

/// The same, for set-up code: it allocates and waits.
template <class T>
Accumulator<T> dot(const Vector<T>& x, const Vector<T>& y) {
  Reduction<T> result(x.layout());
  dot(x, y, result);
  return result[0];
}

template <class T>
double norm(const Vector<T>& x) {
  return std::sqrt(std::real(dot(x, x)));
}

/// |re| + |im| of the largest entry on this rank; infinite if some entry is not finite.
template <class T>
double largest_owned_entry(const Vector<T>& x);
/// The same over all ranks. Collective.
template <class T>
double largest_entry(const Vector<T>& x);

/// The power of two that brings a positive `size` near one.
inline double unit_scale(double size) { return std::ldexp(1.0, -std::max(std::ilogb(size), -1000)); }

/// x += alpha p and r -= alpha q, and the new r'r. Collective.
template <class T>
void advance(Coefficient<T> alpha, const Vector<T>& p, const Vector<T>& q, Vector<T>& x, Vector<T>& r,
             Reduction<T>& rr) {
  rr.compute(kernels::Advance<T>{.alpha = alpha, .p = p.data(), .q = q.data(), .x = x.data(), .r = r.data()});
}

/// Entries in [-1, 1) that depend only on their global row and the seed.
template <class T>
Vector<T> noise_vector(const Layout& layout, std::uint64_t seed = 0);

}  // namespace linden
