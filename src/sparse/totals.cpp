#include "sparse/totals.hpp"

#include "comm/communicator.hpp"

namespace linden {

template <class T>
Totals<T>::Totals(const Layout& layout, int capacity)
    : layout_(layout), values_(layout.executor(), capacity) {
  if (!layout.executor().is_host()) mirror_ = Array<Wide<T>>(layout.executor(), capacity, Memory::pinned);
}

template <class T>
Wide<T>* Totals<T>::readable() const {
  layout_.executor().synchronize();
  return mirror_.empty() ? values_.data() : mirror_.data();
}

template <class T>
void Totals<T>::finish(int count) {
  if (layout_.comm().size() == 1) return;
  const std::size_t bytes = count * sizeof(Wide<T>);
  layout_.comm().all_reduce(std::span(reinterpret_cast<double*>(readable()), bytes / sizeof(double)),
                            Combine::sum);
  if (!mirror_.empty())
    layout_.executor().start_copy(values_.data(), mirror_.data(), bytes, Direction::to_device);
}

template <class T>
Wide<T> Totals<T>::operator[](int index) const {
  // On several ranks, `finish` has already waited.
  return (layout_.comm().size() > 1 && !mirror_.empty() ? mirror_.data() : readable())[index];
}

#define INSTANTIATE(T) template class Totals<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
