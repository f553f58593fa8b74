#include "comm/exchange.hpp"

#include "comm/kernels.hpp"
#include "comm/nccl.hpp"
#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/trace.hpp"

namespace linden {

using Buffers = ExchangeOptions::Buffers;

template <class T>
Exchange<T>::Exchange(std::shared_ptr<const Halo> halo)
    : halo_(std::move(halo)),
      overlapped_(comm_of(halo_->layout()).exchange().order == ExchangeOptions::Order::overlapped) {
  const Executor& executor = executor_of(halo_->layout());
  const Communicator& comm = comm_of(halo_->layout());
  shared_ = share(executor, halo_->shared(), halo_);
  packed_ = Array<T>(executor, shared_.size());
  ghosts_ = Array<T>(executor, halo_->size());
  const Buffers buffers = comm.exchange().buffers;
  if (executor.is_host() || buffers == Buffers::device ||
      (buffers != Buffers::staged && comm.reaches(executor.name()))) {
    channel_ = halo_->open(packed_.data(), ghosts_.data(), sizeof(T));
  } else {
    outgoing_ = Array<T>(executor, packed_.size(), Memory::pinned);
    incoming_ = Array<T>(executor, ghosts_.size(), Memory::pinned);
    channel_ = halo_->open(outgoing_.data(), incoming_.data(), sizeof(T));
  }
}

template <class T>
void Exchange<T>::begin(const T* owned) {
  if (!channel_) return;
  const Executor& executor = executor_of(halo_->layout());
  executor.map(static_cast<LocalIndex>(shared_.size()),
               kernels::Gather<T>{.from = shared_.data(), .x = owned, .y = packed_.data()});
  if (executor.is_host()) {
    channel_->start();
  } else {
    executor.start_copy(outgoing_.data(), packed_.data(), outgoing_.bytes(), Direction::to_host);
    executor.record_event();
  }
  if (!overlapped_) complete();
}

template <class T>
const T* Exchange<T>::finish() {
  if (channel_ && overlapped_) complete();
  return ghosts_.data();
}

template <class T>
void Exchange<T>::complete() {
  const Executor& executor = executor_of(halo_->layout());
  if (executor.is_host()) return channel_->wait();
  // In the overlapped order the device already has its next kernel, so it stays busy meanwhile.
  {
    const trace::Span span(trace::Kind::call, "wait for the stream");
    executor.wait_for_event();
  }
  channel_->start();
  channel_->wait();
  executor.start_copy(ghosts_.data(), incoming_.data(), incoming_.bytes(), Direction::to_device);
}

Layout with_exchange(const Layout& layout, const ExchangeOptions& options) {
  const Communicator& comm = comm_of(layout);
  const Executor& executor = executor_of(layout);
  if (comm.size() == 1) return layout;
  comm.together([&] {
    // A real device's memory is handed over on the caller's word, since not every MPI says that it takes it.
    if (options.buffers == Buffers::device && executor.name() == "emulated" && !comm.reaches(executor.name()))
      fail<ResourceError>("exchange.buffers is device, but no MPI can reach emulated memory");
  });
  const bool nccl = options.reductions == ExchangeOptions::Reductions::nccl;
  return layout_on(executor,
                   comm.with(options, nccl ? std::make_shared<const Nccl>(comm, executor) : nullptr),
                   layout.owned());
}

#define INSTANTIATE(T) template class Exchange<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
