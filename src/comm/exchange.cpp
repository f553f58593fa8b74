#include "comm/exchange.hpp"

#include "kernels/vector.hpp"

namespace linden {

template <class T>
Exchange<T>::Exchange(std::shared_ptr<const Halo> halo) : halo_(std::move(halo)) {
  const Executor& executor = halo_->layout().executor();
  shared_ = share(executor, halo_->shared(), halo_);
  packed_ = Array<T>(executor, shared_.size());
  ghosts_ = Array<T>(executor, halo_->size());
  if (executor.is_host()) return;
  outgoing_ = Array<T>(executor, packed_.size(), Memory::pinned);
  incoming_ = Array<T>(executor, ghosts_.size(), Memory::pinned);
}

template <class T>
void Exchange<T>::begin(const T* owned) {
  if (halo_->idle()) return;
  const Executor& executor = halo_->layout().executor();
  executor.map(static_cast<LocalIndex>(shared_.size()),
               kernels::Gather<T>{.from = shared_.data(), .x = owned, .y = packed_.data()});
  if (executor.is_host()) {
    messages_ = halo_->start(packed_.data(), ghosts_.data(), sizeof(T));
  } else {
    executor.start_copy(outgoing_.data(), packed_.data(), packed_.bytes(), Direction::to_host);
    executor.record_event();
  }
}

template <class T>
const T* Exchange<T>::finish() {
  const Executor& executor = halo_->layout().executor();
  if (executor.is_host()) {
    messages_.reset();
  } else if (!halo_->idle()) {
    // The device already has its next kernel, so it stays busy while the host waits and sends.
    executor.wait_for_event();
    halo_->start(outgoing_.data(), incoming_.data(), sizeof(T)).reset();
    executor.start_copy(ghosts_.data(), incoming_.data(), ghosts_.bytes(), Direction::to_device);
  }
  return ghosts_.data();
}

#define INSTANTIATE(T) template class Exchange<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
