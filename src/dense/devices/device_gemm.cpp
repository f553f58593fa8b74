#include "dense/devices/device_gemm.hpp"

#include <array>

#include "core/fail.hpp"
#include "core/shared_library.hpp"
#include "dense/gpu_kernels.hpp"
#include "exec/gpu/device_backend.hpp"

namespace linden::dense {
namespace {

/// The few calls of cuBLAS that are needed, so that building needs none of it.
struct Cublas {
  using Gemm = int(void* handle, int transpose_a, int transpose_b, int m, int n, int k, const void* alpha,
                   const void* a, int lda, const void* b, int ldb, const void* beta, void* c, int ldc);
  static constexpr int not_transposed = 0;

  static const Cublas& get() {
    static const Cublas cublas;
    return cublas;
  }

  Cublas() {
    const SharedLibrary library{"libcublas.so.12", "libcublas.so.13", "libcublas.so.11",
                                "/usr/local/cuda/lib64/libcublas.so"};
    loaded = library.find("cublasCreate_v2", create) && library.find("cublasDestroy_v2", destroy) &&
             library.find("cublasSetStream_v2", set_stream) && library.find("cublasSgemm_v2", gemm[0]) &&
             library.find("cublasDgemm_v2", gemm[1]) && library.find("cublasZgemm_v2", gemm[2]);
  }

  bool loaded = false;
  int (*create)(void** handle) = nullptr;
  int (*destroy)(void* handle) = nullptr;
  int (*set_stream)(void* handle, void* stream) = nullptr;
  std::array<Gemm*, 3> gemm{};  ///< By Scalar.
};

void check(int status, std::string_view action) {
  if (status != 0) fail<ResourceError>("cuBLAS failed to {} (status {})", action, status);
}

}  // namespace

DeviceGemm::DeviceGemm(Executor stream) : stream_(std::move(stream)) {
  if (stream_.name() != "cuda" || !Cublas::get().loaded) return;
  gpu::Driver& driver = gpu::driver_of(stream_.backend());
  driver.as_current([&] {
    void* handle = nullptr;
    check(Cublas::get().create(&handle), "start");
    cublas_ = {handle, Cublas::get().destroy};
    check(Cublas::get().set_stream(handle, driver.native_stream()), "take a stream");
  });
}

void DeviceGemm::launch(const AnyGemmArgs& args) const {
  with_type(args.scalar, [&]<class T>(T /*zero*/) {
    if (!cublas_) return stream_.map(1, kernels::TiledGemm<T>{args.as<T>()});
    alignas(16) const T minus_one = -1;
    alignas(16) const T one = 1;
    // BLAS is column-major and so sees the transposes: it computes Cᵀ -= Bᵀ Aᵀ.
    gpu::driver_of(stream_.backend()).as_current([&] {
      check(Cublas::get().gemm[static_cast<int>(args.scalar)](
                cublas_.get(), Cublas::not_transposed, Cublas::not_transposed, args.n, args.m, args.k,
                &minus_one, args.b, args.b_stride, args.a, args.a_stride, &one, args.c, args.c_stride),
            "multiply");
    });
  });
}

}  // namespace linden::dense
