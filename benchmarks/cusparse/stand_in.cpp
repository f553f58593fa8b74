// The few functions of cuSPARSE that the race calls, on host memory, so that the race itself can be
// tested with no GPU. With STAND_IN_ERRS set, its products are slightly wrong.

#include <cusparse.h>

#include <cstdlib>

struct cusparseContext {
  double factor = std::getenv("STAND_IN_ERRS") ? 1 + 1e-9 : 1;
};
struct cusparseSpMatDescr {
  int64_t rows, columns;
  const int *offsets, *indices;
  const double* values;
};
struct cusparseDnVecDescr {
  int64_t size;
  double* values;
};

namespace {

constexpr std::size_t buffer_bytes = 64;
cusparseStatus_t status_of(bool valid) {
  return valid ? CUSPARSE_STATUS_SUCCESS : CUSPARSE_STATUS_INVALID_VALUE;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the header's are in another style.

const char* cusparseGetErrorString(cusparseStatus_t /*status*/) { return "the stand-in was misused"; }

cusparseStatus_t cusparseCreate(cusparseHandle_t* handle) { return status_of(*handle = new cusparseContext); }

cusparseStatus_t cusparseCreateConstCsr(cusparseConstSpMatDescr_t* A, int64_t rows, int64_t columns,
                                        int64_t nonzeros, const void* offsets, const void* indices,
                                        const void* values, cusparseIndexType_t offset_type,
                                        cusparseIndexType_t index_type, cusparseIndexBase_t base,
                                        cudaDataType type) {
  *A = new cusparseSpMatDescr{rows, columns, static_cast<const int*>(offsets),
                              static_cast<const int*>(indices), static_cast<const double*>(values)};
  return status_of(offset_type == CUSPARSE_INDEX_32I && index_type == CUSPARSE_INDEX_32I &&
                   base == CUSPARSE_INDEX_BASE_ZERO && type == CUDA_R_64F && (*A)->offsets[rows] == nonzeros);
}

cusparseStatus_t cusparseCreateDnVec(cusparseDnVecDescr_t* x, int64_t size, void* values, cudaDataType type) {
  *x = new cusparseDnVecDescr{size, static_cast<double*>(values)};
  return status_of(type == CUDA_R_64F);
}

cusparseStatus_t cusparseDnVecSetValues(cusparseDnVecDescr_t x, void* values) {
  return status_of(x->values = static_cast<double*>(values));
}

cusparseStatus_t cusparseSpMV_bufferSize(cusparseHandle_t /*handle*/, cusparseOperation_t /*operation*/,
                                         const void* /*alpha*/, cusparseConstSpMatDescr_t A,
                                         cusparseConstDnVecDescr_t x, const void* /*beta*/,
                                         cusparseDnVecDescr_t y, cudaDataType /*type*/,
                                         cusparseSpMVAlg_t /*algorithm*/, size_t* bytes) {
  *bytes = buffer_bytes;
  return status_of(x->size == A->columns && y->size == A->rows);
}

cusparseStatus_t cusparseSpMV_preprocess(cusparseHandle_t /*handle*/, cusparseOperation_t /*operation*/,
                                         const void* /*alpha*/, cusparseConstSpMatDescr_t A,
                                         cusparseConstDnVecDescr_t /*x*/, const void* /*beta*/,
                                         cusparseDnVecDescr_t /*y*/, cudaDataType /*type*/,
                                         cusparseSpMVAlg_t /*algorithm*/, void* buffer) {
  if (buffer) *static_cast<cusparseConstSpMatDescr_t*>(buffer) = A;
  return status_of(buffer);
}

cusparseStatus_t cusparseSpMV(cusparseHandle_t handle, cusparseOperation_t operation, const void* alpha,
                              cusparseConstSpMatDescr_t A, cusparseConstDnVecDescr_t x, const void* beta,
                              cusparseDnVecDescr_t y, cudaDataType type, cusparseSpMVAlg_t /*algorithm*/,
                              void* buffer) {
  for (int64_t row = 0; row < A->rows; ++row) {
    double sum = 0;
    for (int k = A->offsets[row]; k < A->offsets[row + 1]; ++k)
      sum += A->values[k] * x->values[A->indices[k]];
    y->values[row] = handle->factor * *static_cast<const double*>(alpha) * sum;
  }
  return status_of(operation == CUSPARSE_OPERATION_NON_TRANSPOSE && type == CUDA_R_64F &&
                   *static_cast<const double*>(beta) == 0 &&
                   *static_cast<cusparseConstSpMatDescr_t*>(buffer) == A);
}

cusparseStatus_t cusparseDestroyDnVec(cusparseConstDnVecDescr_t x) {
  delete x;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDestroySpMat(cusparseConstSpMatDescr_t A) {
  delete A;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDestroy(cusparseHandle_t handle) {
  delete handle;
  return CUSPARSE_STATUS_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
