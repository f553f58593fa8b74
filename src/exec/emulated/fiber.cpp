#include "exec/emulated/fiber.hpp"

#include <cstdint>

namespace linden::emulated {

#if defined(__x86_64__)

// A suspended stack holds the registers that the System V convention preserves, then where to resume.
asm(R"(
  .pushsection .text
  .globl linden_switch_stacks, linden_enter_fiber
  .hidden linden_switch_stacks, linden_enter_fiber
  .type linden_switch_stacks, @function
  .type linden_enter_fiber, @function
  .p2align 4
linden_switch_stacks:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
linden_enter_fiber:
  mov %r12, %rdi
  call *%rbx
  ud2
  .popsection
)");
extern "C" void linden_enter_fiber();

void Fiber::start(std::span<std::byte> stack, void (*entry)(void*), void* argument) {
  struct Frame {
    void *r15, *r14, *r13, *r12;
    void (*rbx)(void*);
    void* rbp;
    void (*resume)();
  };
  std::byte* top = stack.data() + stack.size();
  top -= reinterpret_cast<std::uintptr_t>(top) % 16;
  auto* frame = reinterpret_cast<Frame*>(top) - 1;
  *frame = {.r12 = argument, .rbx = entry, .resume = linden_enter_fiber};
  stack_pointer_ = frame;
}

#else

void Fiber::start(std::span<std::byte> stack, void (*entry)(void*), void* argument) {
  entry_ = entry;
  argument_ = argument;
  getcontext(&context_);
  context_.uc_stack = {.ss_sp = stack.data(), .ss_size = stack.size()};
  // makecontext passes only ints.
  void (*enter)(unsigned, unsigned) = [](unsigned high, unsigned low) {
    const auto* self = reinterpret_cast<const Fiber*>(std::uint64_t{high} << 32 | low);
    self->entry_(self->argument_);
  };
  const auto address = static_cast<std::uint64_t>(reinterpret_cast<std::uintptr_t>(this));
  makecontext(&context_, reinterpret_cast<void (*)()>(enter), 2, unsigned(address >> 32), unsigned(address));
}

#endif

}  // namespace linden::emulated
