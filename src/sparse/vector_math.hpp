#pragma once

// Operations on the first column of vectors that share a layout. Public entries check layouts
// with `require_layout`; these functions trust their arguments.

#include <string_view>
#include <type_traits>

#include "comm/where.hpp"
#include "kernels/vector.hpp"
#include "linden/vector.hpp"
#include "sparse/totals.hpp"

namespace linden {

/// Throws, naming `what`, unless it has the layout wanted.
void require_layout(std::string_view what, const Layout& given, const Layout& wanted);
/// Throws if two vectors share a column.
template <class T>
void require_distinct(std::string_view first_name, const Vector<T>& first, std::string_view second_name,
                      const Vector<T>& second);

/// A number, or a quotient of Totals.
template <class T>
using Coefficient = std::type_identity_t<kernels::Coefficient<T>>;

/// Runs a kernel on the owned rows of a layout.
template <class Kernel>
void map(const Layout& layout, const Kernel& kernel) {
  executor_of(layout).map(layout.owned(), kernel);
}

template <class T>
void fill(std::type_identity_t<T> value, Vector<T>& y) {
  map(y.layout(), kernels::Fill<T>{.value = value, .y = y.data()});
}

template <class T>
void copy(const Vector<T>& x, Vector<T>& y) {
  executor_of(y.layout()).copy(y.data(), x.data(), y.layout().owned() * sizeof(T), Direction::within);
}

/// y = a x. y may be x, or of the other real precision.
template <class From, class To>
void scale(std::type_identity_t<Wide<From>> a, const Vector<From>& x, Vector<To>& y) {
  map(y.layout(), kernels::Scale<From, To>{.a = a, .x = x.data(), .y = y.data()});
}

/// y = a x + b y. y is read even if b is zero.
template <class T>
void axpby(Coefficient<T> a, const Vector<T>& x, Coefficient<T> b, Vector<T>& y) {
  map(y.layout(), kernels::Axpby<T>{.a = a, .b = b, .x = x.data(), .y = y.data()});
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
void dot(const Vector<T>& x, const Vector<T>& y, Totals<T>& result) {
  result.compute(kernels::Dot<T>{.x = x.data(), .y = y.data()});
}

/// The same, for set-up code: it allocates and waits.
template <class T>
Wide<T> dot(const Vector<T>& x, const Vector<T>& y) {
  Totals<T> result(x.layout());
  dot(x, y, result);
  return result[0];
}

template <class T>
double norm(const Vector<T>& x) {
  return std::sqrt(std::real(dot(x, x)));
}

/// x += alpha p and r -= alpha q, and the new r'r. Collective.
template <class T>
void advance(Coefficient<T> alpha, const Vector<T>& p, const Vector<T>& q, Vector<T>& x, Vector<T>& r,
             Totals<T>& rr) {
  rr.compute(kernels::Advance<T>{.alpha = alpha, .p = p.data(), .q = q.data(), .x = x.data(), .r = r.data()});
}

/// Entries in [-1, 1) that depend only on their global row and the seed.
template <class T>
Vector<T> noise_vector(const Layout& layout, std::uint64_t seed = 0);

}  // namespace linden
