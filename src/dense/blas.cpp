#include "dense/blas.hpp"

#include <cstdlib>
#include <thread>

#include "core/fail.hpp"
#include "core/host_memory.hpp"
#include "core/parallel.hpp"
#include "core/shared_library.hpp"

namespace linden::dense {
namespace {

SharedLibrary load(const char* named) {
  // OpenBLAS tries for ever when it is refused the address space for its buffers.
  constexpr std::size_t buffer_bytes = std::size_t{136} << 20;
  release_host(allocate_host(2 * buffer_bytes * std::thread::hardware_concurrency()),
               2 * buffer_bytes * std::thread::hardware_concurrency());
  const ThreadScope keep_threads;
  SharedLibrary library = named ? SharedLibrary{named} : SharedLibrary{"libopenblas.so.0", "libblas.so.3"};
  if (!library) fail<ResourceError>("no BLAS could be loaded: {}", library.failure());
  // Each core makes calls of its own.
  if (void (*set_threads)(int) = nullptr; library.find("openblas_set_num_threads", set_threads))
    set_threads(1);
  return library;
}

}  // namespace

const Blas& Blas::get() {
  static const Blas blas;
  return blas;
}

Blas::Blas() {
  const char* named = std::getenv("LINDEN_BLAS");
  SharedLibrary library{""};
  if (named || !library.find("dgemm_", gemm_[0])) library = load(named);
  name_ = named ? named : "BLAS";
  if (!library.find("sgemm_", gemm_[0]) || !library.find("dgemm_", gemm_[1]) ||
      !library.find("zgemm_", gemm_[2]))
    fail<ResourceError>("{} lacks one of sgemm_, dgemm_ and zgemm_", name_);
  if (const char* (*core)() = nullptr; library.find("openblas_get_corename", core))
    name_ = fmt::format("OpenBLAS's {} kernels", core());
}

// BLAS is column-major and so sees the transposes: it computes Cᵀ -= Bᵀ Aᵀ.
void Blas::gemm(const AnyGemmArgs& args) const {
  const int m = args.n, n = args.m, k = args.k;
  const int lda = args.b_stride, ldb = args.a_stride, ldc = args.c_stride;
  with_type(args.scalar, [&]<class T>(T /*zero*/) {
    const T minus_one = -1, one = 1;
    gemm_[static_cast<int>(args.scalar)]("N", "N", &m, &n, &k, &minus_one, args.b, &lda, args.a, &ldb, &one,
                                         args.c, &ldc, 1, 1);
  });
}

}  // namespace linden::dense
