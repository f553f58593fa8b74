#pragma once

#include <memory>
#include <string>

#include "core/options.hpp"
#include "exec/executor.hpp"
#include "kernels/product.hpp"
#include "sparse/csr.hpp"

namespace linden {

enum class Format { automatic, csr, coo, sliced, diagonal, blocked };

struct StorageOptions {
  Format format = Format::automatic;
  bool compress = true;
  bool half = true;
  bool reorder = true;

  void describe(OptionReader& v) {
    v("format", format, {"auto", "csr", "coo", "sliced", "diagonal", "blocked"},
      "How the matrix is stored for products; one that does not suit it or the back end gives way to csr");
    v("compress", compress, "Store repeated values once; nothing is rounded");
    v("half", half, "Store one triangle of a symmetric matrix where that is faster");
    v("reorder", reorder, "Renumber badly numbered rows internally");
  }
};

/// One block of a matrix, in one storage format, in an executor's memory.
template <class T>
class Product {
 public:
  virtual ~Product() = default;

  virtual void apply(const kernels::Operands<T>& v) const = 0;

  /// For a square block, one column and `Update::assign`: also leaves x'y at `result` and `mirror`,
  /// as Executor::reduce does. Returns false, having done nothing, if the format cannot.
  virtual bool apply_dot(const kernels::Operands<T>& /*v*/, void* /*result*/, void* /*mirror*/) const {
    return false;
  }

  /// The same block in single precision, if that is cheaper than building it anew; else null.
  virtual std::unique_ptr<Product<Narrow<T>>> narrowed() const { return nullptr; }

  /// Takes new values on the same pattern, in place. After false, the block must be built anew.
  virtual bool refresh(const Csr<T>& /*A*/) { return false; }

  /// The format's name, then what else matters, such as "sliced (compressed)".
  virtual std::string name() const = 0;
  /// What one product must read of the matrix.
  virtual std::size_t bytes() const = 0;
};

/// Picks a format from the entries and the executor, and converts to it.
template <class T>
std::unique_ptr<Product<T>> make_product(const Executor& executor, const Csr<T>& A,
                                         const StorageOptions& options);

}  // namespace linden
