#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <typeinfo>

#include "exec/arithmetic.hpp"
#include "exec/backend.hpp"

namespace linden {

/// Back ends compile kernels for `kernels::ComplexOf`; callers fill them in with std::complex.
template <class Kernel>
struct AsCompiled {
  using type = Kernel;
};
template <template <class...> class Kernel, class... T>
struct AsCompiled<Kernel<T...>> {
  using type =
      Kernel<std::conditional_t<std::is_same_v<T, std::complex<Real<T>>>, kernels::ComplexOf<Real<T>>, T>...>;
};

/// Memory, and a queue of kernels that work on it. Copies share both.
class Executor {
 public:
  explicit Executor(std::unique_ptr<Backend> backend);
  /// Plain loops on one thread, against which the other back ends are tested.
  static Executor reference();
  /// Threads and SIMD. The level defaults to LINDEN_SIMD, or else to the best that the CPU has.
  static Executor cpu(std::string_view simd_level = "");
  /// One of the names that `--backend` takes, other than "auto".
  static Executor named(std::string_view name);

  const BackendInfo& info() const;
  const std::string& name() const { return info().name; }
  bool is_host() const { return info().kind != BackendInfo::Kind::gpu; }
  Backend& backend() const;
  bool operator==(const Executor& other) const { return state_ == other.state_; }

  /// Runs `kernel(i)` for i in [0, size). The kernel must be in its folder's kernel_list.cpp.
  template <class Kernel>
  void map(LocalIndex size, const Kernel& kernel) const {
    if (size > 0) reduce(size, kernel, nullptr, nullptr);
  }

  /// Also combines what the calls return, in an order that is the same every time. The values go
  /// to `result` in this executor's memory and, unless it is null, to `mirror` in pinned memory.
  template <class Kernel>
  void reduce(LocalIndex size, const Kernel& kernel, void* result, void* mirror) const {
    using Compiled = typename AsCompiled<Kernel>::type;
    static_assert(std::is_trivially_copyable_v<Kernel> && sizeof(Compiled) == sizeof(Kernel));
    static const int id = kernel_id(ListedKernel<Compiled>::type);
    launch(id, &kernel, size, result, mirror);
  }

  std::shared_ptr<void> allocate(std::size_t bytes, Memory memory = Memory::device) const;
  /// Returns at once; see Backend::copy.
  void start_copy(void* to, const void* from, std::size_t bytes, Direction direction) const;
  /// Returns when the host's side may be read or reused.
  void copy(void* to, const void* from, std::size_t bytes, Direction direction) const;

  /// Waits for all work; costs nothing if there was none since the last wait.
  void synchronize() const;
  void record_event() const { backend().record_event(); }
  void wait_for_event() const { backend().wait_for_event(); }

 private:
  struct State;
  static int kernel_id(const std::type_info& type);
  void launch(int id, const void* kernel, LocalIndex size, void* result, void* mirror) const;

  std::shared_ptr<State> state_;
};

}  // namespace linden
