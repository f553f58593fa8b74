#pragma once

#include "comm/transport.hpp"
#include "comm/where.hpp"
#include "exec/array.hpp"
#include "linden/layout.hpp"

namespace linden {

/// Sums over all the rows of a layout. They stay in the executor's memory, where later kernels
/// can use them; the host waits only when it reads one.
template <class T>
class Reduction {
 public:
  explicit Reduction(const Layout& layout, int capacity = 1);

  /// Runs a kernel that returns `Sums<T, N>` on the owned rows, and sums over the ranks. Collective.
  template <class Kernel>
  void compute(const Kernel& kernel) {
    start(0, kernel);
    finish(decltype(kernel(0))::count);
  }

  /// For several kernels and one reduction: each leaves this rank's sums from slot `first` on,
  template <class Kernel>
  void start(int first, const Kernel& kernel) {
    executor_of(layout_).reduce(layout_.owned(), kernel, slot(first), mirror_slot(first));
  }
  /// and then the first `count` slots are summed over the ranks. Collective.
  void finish(int count);
  /// Or they are summed while other work goes on, until the result is destroyed. Then only the
  /// host may read them. Collective.
  [[nodiscard]] std::unique_ptr<InFlight> finish_in_background(int count);
  /// The next `finish` also sums the first slot of `other`, in one fused all-reduce. It needs a spare slot.
  void fuse_with(Reduction& other) { fused_ = &other; }

  Accumulator<T> operator[](int index) const;
  double real(int index = 0) const { return std::real((*this)[index]); }

  Accumulator<T>* slot(int index) const { return values_.data() + index; }
  Accumulator<T>* mirror_slot(int index) const { return mirror_.empty() ? nullptr : mirror_.data() + index; }

 private:
  Accumulator<T>* readable() const;
  std::span<double> as_doubles(int count) const;
  void publish(int count) const;
  void sum_on_devices(int count) const;

  Layout layout_;
  Array<Accumulator<T>> values_, mirror_;
  Reduction* fused_ = nullptr;
};

/// The quotient of two first sums, as a later kernel's coefficient.
template <class T>
kernels::Coefficient<T> operator/(const Reduction<T>& numerator, const Reduction<T>& denominator) {
  return {T(1), numerator.slot(0), denominator.slot(0)};
}

}  // namespace linden
