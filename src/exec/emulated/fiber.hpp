#pragma once

#include <cstddef>
#include <span>

#if !defined(__x86_64__)
#include <ucontext.h>
#endif

namespace linden::emulated {

/// A point of execution with a stack of its own. A default one can only be left and come back to.
class Fiber {
 public:
  /// The next switch to this fiber calls `entry(argument)`, which must not return.
  void start(std::span<std::byte> stack, void (*entry)(void*), void* argument);
  /// Called on this fiber; returns when another switches back.
  void switch_to(Fiber& next);

 private:
#if defined(__x86_64__)
  void* stack_pointer_ = nullptr;
#else
  ucontext_t context_{};
  void (*entry_)(void*) = nullptr;
  void* argument_ = nullptr;
#endif
};

#if defined(__x86_64__)
// swapcontext also saves the signal mask, with a system call that costs twenty times the switch.
extern "C" void linden_switch_stacks(void** save, void* resume);
inline void Fiber::switch_to(Fiber& next) { linden_switch_stacks(&stack_pointer_, next.stack_pointer_); }
#else
inline void Fiber::switch_to(Fiber& next) { swapcontext(&context_, &next.context_); }
#endif

}  // namespace linden::emulated
