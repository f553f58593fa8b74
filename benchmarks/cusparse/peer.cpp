#include "peer.hpp"

#include <cusparse.h>
#include <dlfcn.h>

#include <cstdlib>

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "exec/gpu/device_backend.hpp"

namespace linden::race {
namespace {

void* open_library(const std::string& given) {
  const std::string file = fmt::format("libcusparse.so.{}", CUSPARSE_VER_MAJOR);
  const char* home = std::getenv("CUDA_HOME");
  const std::string installed = fmt::format("{}/lib64/{}", home ? home : "/usr/local/cuda", file);
  for (const std::string& path : given.empty() ? std::vector{file, installed} : std::vector{given}) {
    if (void* library = dlopen(path.c_str(), RTLD_NOW)) return library;
  }
  fail<ResourceError>("cuSPARSE did not load ({}); give the path of {} with --library", dlerror(), file);
}

/// The library's functions, with the types that its header gives them.
class Cusparse {
 public:
  explicit Cusparse(const std::string& path) : library_(open_library(path)) {}

  template <class Function, class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    check(name, find<Function>(name)(arguments...));
  }

  template <class Function>
  Function* find(const char* name) const {
    void* function = dlsym(library_, name);
    if (!function)
      fail<ResourceError>("this cuSPARSE has no {}; the race needs that of CUDA 12.4 or later", name);
    return reinterpret_cast<Function*>(function);
  }

  void check(const char* name, cusparseStatus_t status) const {
    if (status == CUSPARSE_STATUS_SUCCESS) return;
    fail<ResourceError>("{} failed: {}", name,
                        find<decltype(cusparseGetErrorString)>("cusparseGetErrorString")(status));
  }

 private:
  void* library_;
};

#define CALL(function, ...) library_.call<decltype(function)>(#function, __VA_ARGS__)
#define FIND(function) library_.find<decltype(function)>(#function)

struct DeviceCsr {
  Array<const std::int32_t> offsets, indices;
  Array<const double> values;
};

class CusparseSpmv final : public Operator<double> {
 public:
  CusparseSpmv(const Cusparse& library, const Layout& layout, DeviceCsr A, cusparseSpMVAlg_t algorithm)
      : layout_(layout), library_(library), A_(std::move(A)), algorithm_(algorithm) {
    const Executor& executor = executor_of(layout);
    CALL(cusparseCreate, &handle_);
    if (!executor.is_host())
      CALL(cusparseSetStream, handle_,
           static_cast<cudaStream_t>(gpu::driver_of(executor.backend()).native_stream()));
    const std::int64_t rows = layout.owned();
    CALL(cusparseCreateConstCsr, &matrix_, rows, rows, A_.values.size(), A_.offsets.data(), A_.indices.data(),
         A_.values.data(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F);
    Vector<double> x(layout, 0.0), y(layout, 0.0);
    CALL(cusparseCreateDnVec, &x_, rows, x.data(), CUDA_R_64F);
    CALL(cusparseCreateDnVec, &y_, rows, y.data(), CUDA_R_64F);
    std::size_t bytes = 0;
    CALL(cusparseSpMV_bufferSize, handle_, plain, &one, matrix_, x_, &zero, y_, CUDA_R_64F, algorithm_,
         &bytes);
    buffer_ = executor.allocate(bytes + 1);
    CALL(cusparseSpMV_preprocess, handle_, plain, &one, matrix_, x_, &zero, y_, CUDA_R_64F, algorithm_,
         buffer_.get());
  }

  ~CusparseSpmv() override {
    destroy_vector_(x_);
    destroy_vector_(y_);
    destroy_matrix_(matrix_);
    destroy_(handle_);
  }

  const Layout& domain() const override { return layout_; }
  const Layout& range() const override { return layout_; }

  void apply(const Vector<double>& x, Vector<double>& y) const override {
    library_.check("cusparseDnVecSetValues", point_(x_, const_cast<double*>(x.data())));
    library_.check("cusparseDnVecSetValues", point_(y_, y.data()));
    library_.check("cusparseSpMV", multiply_(handle_, plain, &one, matrix_, x_, &zero, y_, CUDA_R_64F,
                                             algorithm_, buffer_.get()));
  }

 private:
  static constexpr double one = 1, zero = 0;
  static constexpr cusparseOperation_t plain = CUSPARSE_OPERATION_NON_TRANSPOSE;

  Layout layout_;
  Cusparse library_;
  // Found once: no timed call should search, and no destructor may throw.
  decltype(&cusparseSpMV) multiply_ = FIND(cusparseSpMV);
  decltype(&cusparseDnVecSetValues) point_ = FIND(cusparseDnVecSetValues);
  decltype(&cusparseDestroyDnVec) destroy_vector_ = FIND(cusparseDestroyDnVec);
  decltype(&cusparseDestroySpMat) destroy_matrix_ = FIND(cusparseDestroySpMat);
  decltype(&cusparseDestroy) destroy_ = FIND(cusparseDestroy);

  DeviceCsr A_;
  cusparseSpMVAlg_t algorithm_;
  cusparseHandle_t handle_ = nullptr;
  cusparseConstSpMatDescr_t matrix_ = nullptr;
  cusparseDnVecDescr_t x_ = nullptr, y_ = nullptr;
  std::shared_ptr<void> buffer_;
};

}  // namespace

std::vector<NamedSpmv> cusparse_spmvs(const Layout& layout, const Csr<double>& A,
                                      const std::string& library) {
  if (A.nonzeros() > std::numeric_limits<std::int32_t>::max())
    fail("{} nonzeros are too many for cuSPARSE's 32-bit offsets", A.nonzeros());
  const Cusparse cusparse(library);
  const Executor& executor = executor_of(layout);
  const DeviceCsr arrays{upload(executor, std::vector<std::int32_t>(A.offsets().begin(), A.offsets().end())),
                         share(executor, A.indices(), A.pattern()),
                         share(executor, A.values(), A.values_owner())};
  std::vector<NamedSpmv> variants;
  for (const auto& [name, algorithm] : {std::pair{"cuSPARSE CSR_ALG1", CUSPARSE_SPMV_CSR_ALG1},
                                        std::pair{"cuSPARSE CSR_ALG2", CUSPARSE_SPMV_CSR_ALG2}})
    variants.push_back({name, std::make_unique<CusparseSpmv>(cusparse, layout, arrays, algorithm)});
  return variants;
}

}  // namespace linden::race
