#pragma once

#include "sparse/spmv/bsr/cpu_kernel.hpp"
#include "sparse/spmv/cpu/sink.hpp"

namespace linden::kernels {
namespace {

template <class T, int Height, int Width>
struct Blocks {
  /// A block's column, and after it lanes that belong to the next and are never used.
  using Column = Pack<T, Height <= 2 ? 2 : Height <= 4 ? 4 : 8>;
  static constexpr int size = Height * Width, lanes = sizeof(Column) / sizeof(T);

  LINDEN_HOST_INLINE static void add(const T* block, const T* x, Column& sums) {
    for (int line = 0; line < size; line += 64 / sizeof(T)) prefetch_ahead(block + line);
    Column product = x[0] * Column::load(block);
#pragma GCC unroll 8
    for (int j = 1; j < Width; ++j) product += x[j] * Column::load(block + j * Height);
    sums += product;
  }

  LINDEN_HOST_INLINE static void add_transposed(const T* block, const T (&x)[Height], T* __restrict sums) {
#pragma GCC unroll 8
    for (int j = 0; j < Width; ++j) {
      T sum = sums[j];
#pragma GCC unroll 8
      for (int i = 0; i < Height; ++i) sum += block[j * Height + i] * x[i];
      sums[j] = sum;
    }
  }

  /// Block rows [from, to) into `out`. Mirrored blocks lie left of the diagonal and within the
  /// part, so they add only to sums that this thread has already written.
  template <bool Mirrored>
  static void multiply(const BsrPart<T>& part, LocalIndex from, LocalIndex to, const T* x, T* out) {
    for (LocalIndex row = from; row < to; ++row) {
      const Offset* offsets = part.offsets + 2 * Offset{row - part.begin};
      Column sums{};
      if constexpr (Mirrored) {
        T own[Height];
        for (int i = 0; i < Height; ++i) own[i] = x[row * Height + i];
        for (Offset k = offsets[0]; k < offsets[1]; ++k) {
          add(part.values + k * size, x + part.indices[k], sums);
          add_transposed(part.values + k * size, own, out + (part.indices[k] - from * Height));
        }
      }
      for (Offset k = offsets[1]; k < offsets[2]; ++k) add(part.values + k * size, x + part.indices[k], sums);
      sums.store(out + (row - from) * Height);
    }
  }

  static Sums<T> multiply_part(const BsrPart<T>& part, const Operands<T>& v, const Launch& launch) {
    if constexpr (Height == Width) {
      if (part.sums) {
        return multiply_rows(v, launch, part.begin, part.end, part.end,
                             [&](LocalIndex from, LocalIndex to, RowSink<T>& sink) {
                               multiply<true>(part, from, to, sink.x(), part.sums);
                               sink.put_all(from * Height, part.sums, (to - from) * Height);
                             });
      }
    }
    constexpr LocalIndex chunk = 64;
    return multiply_rows(v, launch, part.begin, part.end, chunk,
                         [&](LocalIndex from, LocalIndex to, RowSink<T>& sink) {
                           for (T sums[chunk * Height + lanes]; from < to; from += chunk) {
                             const LocalIndex count = to - from < chunk ? to - from : chunk;
                             multiply<false>(part, from, from + count, sink.x(), sums);
                             sink.put_all(from * Height, sums, count * Height);
                           }
                         });
  }
};

/// Finds the matrix's blocks among `block_shapes`, from `Shape` on.
template <class T, int Shape = 0>
void multiply_blocks(const BsrSpmv<T>& A, const Launch& launch) {
  if constexpr (Shape < sizeof block_shapes / sizeof block_shapes[0]) {
    constexpr int height = block_shapes[Shape][0], width = block_shapes[Shape][1];
    if (A.height != height || A.width != width) return multiply_blocks<T, Shape + 1>(A, launch);
    launch_parts(launch.size, launch, [&](int part) {
      return Blocks<T, height, width>::multiply_part(A.parts[part], A.v, launch);
    });
  }
}

}  // namespace

template <class T>
template <class Level>
void BsrSpmv<T>::run(const Launch& launch) const {
  multiply_blocks(*this, launch);
}

}  // namespace linden::kernels
