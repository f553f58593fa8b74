#pragma once

// The processor's formats. A maker returns null if the matrix does not suit its format.

#include "core/parallel.hpp"
#include "kernels/cpu_formats.hpp"
#include "sparse/formats/product.hpp"
#include "sparse/structure.hpp"

namespace linden::cpu {

template <class T>
using ProductPointer = std::unique_ptr<Product<T>>;

/// A product that one launch of a tuned kernel computes.
template <class T>
class TunedProduct : public Product<T> {
 public:
  void apply(const kernels::Operands<T>& v) const final { launch(v, nullptr); }

  bool apply_dot(const kernels::Operands<T>& v, void* result, void* /*mirror*/) const final {
    // The kernels add up x'y in the scalar's own precision, which is too little in float.
    if constexpr (!std::is_same_v<T, float>) launch(v, result);
    return !std::is_same_v<T, float>;
  }

 private:
  virtual void launch(const kernels::Operands<T>& v, void* result) const = 0;
};

/// Threads worth using on a product. Waking one costs about as much as a few thousand entries.
template <class T>
int product_parts(const Csr<T>& A) {
  return parts_for((A.nonzeros() + A.rows()) / 4);
}

template <class To, class From>
HostVector<To> converted(const HostVector<From>& values) {
  return HostVector<To>(values.begin(), values.end());
}

template <class T>
ProductPointer<T> make_csr(const Executor& executor, const Csr<T>& A);

template <class T>
ProductPointer<T> make_coo(const Executor& executor, const Csr<T>& A);

// The rest are for real scalars.

/// Null if padding would add more than `most_padding` times the entries.
template <class T>
ProductPointer<T> make_sliced(const Executor& executor, const Csr<T>& A, bool compress, double most_padding);

enum class Triangles { both, one_if_symmetric, one };

template <class T>
ProductPointer<T> make_diagonal(const Executor& executor, const Csr<T>& A, Triangles triangles);

/// `shape` is one of kernels::block_shapes and divides the matrix.
template <class T>
ProductPointer<T> make_blocked(const Executor& executor, const Csr<T>& A, BlockShape shape, bool half);

/// Picks one of the above.
template <class T>
ProductPointer<T> choose_product(const Executor& executor, const Csr<T>& A, const StorageOptions& options);

}  // namespace linden::cpu
