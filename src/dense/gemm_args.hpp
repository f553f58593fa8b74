#pragma once

#include <cstddef>

#include "dense/kernels.hpp"

namespace linden::dense {

/// A submatrix in row-major storage; `stride` is its leading dimension.
template <class T>
struct MatrixView {
  T* data = nullptr;
  Offset rows = 0, columns = 0, stride = 0;

  T* row(Offset i) const { return data + i * stride; }
  MatrixView part(Offset first_row, Offset first_column, Offset height, Offset width) const {
    return {row(first_row) + first_column, height, width, stride};
  }
  MatrixView from_row(Offset first) const { return part(first, 0, rows - first, columns); }
  /// From the first entry to the end of the last row's stride.
  std::size_t bytes() const { return rows * stride * sizeof(T); }
};

enum class Scalar { single, real, complex };

template <class T>
inline constexpr Scalar scalar_of = is_complex<T>              ? Scalar::complex
                                    : std::is_same_v<T, float> ? Scalar::single
                                                               : Scalar::real;

/// Calls `body(T{})` for the type that `scalar` names.
template <class Body>
void with_type(Scalar scalar, const Body& body) {
  if (scalar == Scalar::single) return body(float{});
  if (scalar == Scalar::real) return body(double{});
  body(std::complex<double>{});
}

/// The arguments of the GEMM C -= A B, with the scalar type as a value, so that the scheduler and the
/// device server are compiled once.
struct AnyGemmArgs {
  Scalar scalar = Scalar::real;
  Offset m = 0, n = 0, k = 0;
  std::byte *a = nullptr, *b = nullptr, *c = nullptr;
  Offset a_stride = 0, b_stride = 0, c_stride = 0;  ///< In entries.

  template <class T>
  static AnyGemmArgs of(const MatrixView<T>& a, const MatrixView<T>& b, const MatrixView<T>& c) {
    const auto bytes = [](T* data) { return reinterpret_cast<std::byte*>(data); };
    return {scalar_of<T>,  c.rows,        c.columns, b.rows,   bytes(a.data),
            bytes(b.data), bytes(c.data), a.stride,  b.stride, c.stride};
  }

  template <class T>
  kernels::GemmArgs<T> as() const {
    const auto typed = [](std::byte* data) { return reinterpret_cast<T*>(data); };
    return {m, n, k, typed(a), a_stride, typed(b), b_stride, typed(c), c_stride};
  }

  Offset entry_bytes() const { return scalar == Scalar::single ? 4 : scalar == Scalar::real ? 8 : 16; }
  double flops_per_row() const {
    return (scalar == Scalar::complex ? 8.0 : 2.0) * static_cast<double>(n * k);
  }
  double flops() const { return static_cast<double>(m) * flops_per_row(); }

  /// The GEMM for some of the rows of C.
  AnyGemmArgs rows(Offset first, Offset count) const {
    AnyGemmArgs tile = *this;
    tile.m = count;
    tile.a += first * a_stride * entry_bytes();
    tile.c += first * c_stride * entry_bytes();
    return tile;
  }

  // From each matrix's first entry to its last.
  std::size_t a_bytes() const { return ((m - 1) * a_stride + k) * entry_bytes(); }
  std::size_t b_bytes() const { return ((k - 1) * b_stride + n) * entry_bytes(); }
  std::size_t c_bytes() const { return ((m - 1) * c_stride + n) * entry_bytes(); }
};

}  // namespace linden::dense
