#include "solve/interface/stored_matrix.hpp"

#include "sparse/spmv/gpu/formats.hpp"

namespace linden {

template <class T>
std::shared_ptr<const MatrixOperator<T>> StoredMatrix<T>::spmv() const {
  if (spmv_) return spmv_;
  spmv_ = is_converted_on_device() ? std::make_shared<MatrixOperator<T>>(
                                         gpu::choose_format(on_device(), storage_), range(), domain())
                                   : std::make_shared<MatrixOperator<T>>(matrix_, storage_);
  return spmv_;
}

template <class T>
bool StoredMatrix<T>::is_converted_on_device() const {
  constexpr Offset most_entries = Offset{1} << 30;  // A sort on the device counts in 32 bits.
  return range().on_device() && comm_of(range()).size() == 1 && matrix_.nonzeros() <= most_entries;
}

template <class T>
const device::Csr<T>& StoredMatrix<T>::on_device() const {
  if (on_device_) return *on_device_;
  const Executor& executor = executor_of(range());
  const Csr<T>& owned = data_of(matrix_).owned;
  if (!origin_) return on_device_.emplace(executor, CsrArrays<T>(executor, owned), owned.columns());
  const std::shared_ptr<const StoredMatrix> origin = std::exchange(origin_, nullptr);
  return on_device_.emplace(perm_.empty() ? origin->on_device()
                                          : device::permute(origin->on_device(), perm_));
}

#define INSTANTIATE(T) template class StoredMatrix<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
