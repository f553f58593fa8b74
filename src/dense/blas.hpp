#pragma once

#include <array>
#include <string>

#include "dense/gemm_args.hpp"

namespace linden::dense {

/// The BLAS that LINDEN_BLAS names, else the one that the program is linked with, else the system's.
/// It is loaded on first use, since it would slow every start. Its integers must have 32 bits.
class Blas {
 public:
  /// Throws a ResourceError if there is none.
  static const Blas& get();

  const std::string& name() const { return name_; }
  void gemm(const AnyGemmArgs& args) const;

 private:
  Blas();

  using Gemm = void(const char* transpose_a, const char* transpose_b, const int* m, const int* n,
                    const int* k, const void* alpha, const void* a, const int* lda, const void* b,
                    const int* ldb, const void* beta, void* c, const int* ldc, std::size_t, std::size_t);
  std::array<Gemm*, 3> gemm_{};  ///< By Scalar.
  std::string name_;
};

}  // namespace linden::dense
