#pragma once

#include "sparse/formats/product.hpp"

namespace linden {

/// `make_product` for an executor whose kind is `gpu`.
template <class T>
std::unique_ptr<Product<T>> make_gpu_product(const Executor& executor, const Csr<T>& A,
                                             const StorageOptions& options);

}  // namespace linden
