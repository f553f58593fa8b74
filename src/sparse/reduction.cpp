#include "sparse/reduction.hpp"

#include <utility>

#include "comm/communicator.hpp"
#include "comm/nccl.hpp"
#include "comm/where.hpp"

namespace linden {

template <class T>
Reduction<T>::Reduction(const Layout& layout, int capacity)
    : layout_(layout), values_(executor_of(layout), capacity) {
  if (!executor_of(layout).is_host())
    mirror_ = Array<Accumulator<T>>(executor_of(layout), capacity, Memory::pinned);
}

template <class T>
Accumulator<T>* Reduction<T>::readable() const {
  executor_of(layout_).synchronize();
  return mirror_.empty() ? values_.data() : mirror_.data();
}

template <class T>
std::span<double> Reduction<T>::as_doubles(int count) const {
  return {reinterpret_cast<double*>(readable()), count * sizeof(Accumulator<T>) / sizeof(double)};
}

template <class T>
void Reduction<T>::publish(int count) const {
  if (mirror_.empty()) return;
  executor_of(layout_).start_copy(values_.data(), mirror_.data(), count * sizeof(Accumulator<T>),
                                  Direction::to_device);
}

template <class T>
void Reduction<T>::sum_on_devices(int count) const {
  const std::size_t bytes = count * sizeof(Accumulator<T>);
  comm_of(layout_).nccl()->start_sum(reinterpret_cast<double*>(values_.data()), bytes / sizeof(double));
  executor_of(layout_).start_copy(mirror_.data(), values_.data(), bytes, Direction::to_host);
}

template <class T>
void Reduction<T>::finish(int count) {
  const Reduction* fused = std::exchange(fused_, nullptr);
  if (comm_of(layout_).size() == 1) return;
  if (comm_of(layout_).nccl()) {
    if (fused) fused->sum_on_devices(1);
    return sum_on_devices(count);
  }
  if (fused) readable()[count] = *fused->readable();
  comm_of(layout_).all_reduce(as_doubles(fused ? count + 1 : count), Combine::sum);
  if (fused) {
    *fused->readable() = readable()[count];
    fused->publish(1);
  }
  publish(count);
}

template <class T>
std::unique_ptr<InFlight> Reduction<T>::finish_in_background(int count) {
  return comm_of(layout_).size() == 1 ? nullptr : comm_of(layout_).start_sum(as_doubles(count));
}

template <class T>
Accumulator<T> Reduction<T>::operator[](int index) const {
  // To sum with MPI, `finish` has already waited.
  const bool waited = comm_of(layout_).size() > 1 && !comm_of(layout_).nccl();
  return (waited && !mirror_.empty() ? mirror_.data() : readable())[index];
}

#define INSTANTIATE(T) template class Reduction<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
