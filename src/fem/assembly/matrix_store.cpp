#include "fem/assembly/matrix_store.hpp"

#include <cstring>

#include "comm/where.hpp"
#include "core/parallel.hpp"
#include "kernels/vector.hpp"
#include "sparse/matrix_data.hpp"

namespace linden {
namespace {

void clear(const Executor& executor, double* values, Offset count) {
  constexpr Offset most = Offset{1} << 30;
  for (Offset done = 0; done < count; done += most)
    executor.map(static_cast<LocalIndex>(std::min(most, count - done)),
                 kernels::Fill<double>{0, values + done});
}

}  // namespace

MatrixStore::Block::Block(const Executor& executor, const std::shared_ptr<const Pattern>& pattern)
    : entries_(pattern, HostVector<double>(pattern->indices.size())),
      offsets_(share<Offset>(executor, pattern->offsets, pattern)) {
  if (executor.is_host()) clear(executor, host_values(), entries_.nonzeros());
}

double* MatrixStore::Block::begin(const Executor& executor) {
  const Offset count = entries_.nonzeros();
  const bool in_use = entries_.values_owner().use_count() > 2;  // Beside the block, and this very copy.
  if (in_use) entries_ = Csr<double>(entries_.pattern(), HostVector<double>(count));
  if (!executor.is_host()) device_values_ = Array<double>(executor, count);
  double* values = executor.is_host() ? host_values() : device_values_.data();
  if (!std::exchange(cleared_, false) || !executor.is_host()) clear(executor, values, count);
  return values;
}

double* MatrixStore::Block::finish(const Executor& executor) {
  executor.copy(host_values(), device_values_.data(), device_values_.bytes(), Direction::to_host);
  device_values_ = {};
  return host_values();
}

MatrixStore::MatrixStore(std::shared_ptr<const Halo> halo, const std::shared_ptr<const Pattern>& owned,
                         const std::shared_ptr<const Pattern>& ghost)
    : halo_(std::move(halo)),
      owned_(executor_of(halo_->layout()), owned),
      ghost_(executor_of(halo_->layout()), ghost) {}

void MatrixStore::begin(kernels::Target& target) {
  const Executor& executor = executor_of(halo_->layout());
  target.values = owned_.begin(executor);
  target.ghost_values = ghost_.begin(executor);
  target.offsets = owned_.offsets();
  target.ghost_offsets = ghost_.offsets();
}

Matrix<double> MatrixStore::finish(FixedRows& fixed) {
  const Executor& executor = executor_of(halo_->layout());
  fixed.take_out(owned_.finish(executor), ghost_.finish(executor));
  return make_matrix(halo_->layout(), owned_.entries(), ghost_.entries(), halo_);
}

}  // namespace linden
