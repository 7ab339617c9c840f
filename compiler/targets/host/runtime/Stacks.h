// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The work-items of a group all use the same part of their thread's stack. One
// that waits takes a copy of what it has there, so that each has room for deep
// recursion and costs only what it uses.

#ifndef OFFLOAD_COMPILER_TARGETS_HOST_RUNTIME_STACKS_H
#define OFFLOAD_COMPILER_TARGETS_HOST_RUNTIME_STACKS_H

#include <stdint.h>

namespace offload::host_runtime {

struct SavedStack {
  char *Pointer;
  /// Nothing is copied if it is null.
  char *Top;
  char *Copy;
};

// Saves the registers and the stack of its caller in From, and returns to the
// one that To has saved. The stack pointer always lies below the bytes that
// matter, so a signal cannot spoil them.
#if defined(__x86_64__)
/// How many words it leaves on a stack, and which of them it returns to.
constexpr unsigned SavedWords = 8, ReturnWord = 7;
/// What a function expects above those when it starts.
constexpr unsigned CallWords = 1;

[[gnu::naked, gnu::noinline]] inline void switchStacks(SavedStack *,
                                                       SavedStack *) {
  asm(R"(
    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15; push %rax
    mov %rsp, (%rdi)
    mov %rsp, %rax; mov 8(%rdi), %rcx; mov 16(%rdi), %rdx
    jmp 2f
1:  movups (%rax), %xmm0; movups %xmm0, (%rdx); add $16, %rax; add $16, %rdx
2:  cmp %rcx, %rax; jb 1b
    mov (%rsi), %rsp
    mov %rsp, %rax; mov 8(%rsi), %rcx; mov 16(%rsi), %rdx
    jmp 4f
3:  movups (%rdx), %xmm0; movups %xmm0, (%rax); add $16, %rax; add $16, %rdx
4:  cmp %rcx, %rax; jb 3b
    pop %rax; pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
    ret)");
}
#elif defined(__aarch64__)
constexpr unsigned SavedWords = 20, ReturnWord = 19, CallWords = 0;

[[gnu::naked, gnu::noinline]] inline void switchStacks(SavedStack *,
                                                       SavedStack *) {
  asm(R"(
    stp x29, x30, [sp, -16]!; stp x27, x28, [sp, -16]!; stp x25, x26, [sp, -16]!
    stp x23, x24, [sp, -16]!; stp x21, x22, [sp, -16]!; stp x19, x20, [sp, -16]!
    stp d14, d15, [sp, -16]!; stp d12, d13, [sp, -16]!; stp d10, d11, [sp, -16]!
    stp d8, d9, [sp, -16]!
    mov x2, sp; str x2, [x0]; ldp x3, x4, [x0, 8]
    b 2f
1:  ldr q0, [x2], 16; str q0, [x4], 16
2:  cmp x2, x3; b.lo 1b
    ldr x2, [x1]; mov sp, x2; ldp x3, x4, [x1, 8]
    b 4f
3:  ldr q0, [x4], 16; str q0, [x2], 16
4:  cmp x2, x3; b.lo 3b
    ldp d8, d9, [sp], 16; ldp d10, d11, [sp], 16; ldp d12, d13, [sp], 16
    ldp d14, d15, [sp], 16; ldp x19, x20, [sp], 16; ldp x21, x22, [sp], 16
    ldp x23, x24, [sp], 16; ldp x25, x26, [sp], 16; ldp x27, x28, [sp], 16
    ldp x29, x30, [sp], 16
    ret)");
}
#else
#error "The host device needs x86-64 or AArch64."
#endif

/// A stack on which a function is about to start. It must not return.
class NewStack {
public:
  /// \p Top is a multiple of 16.
  SavedStack *prepare(char *Top, void (*Function)()) {
    Words[ReturnWord] = reinterpret_cast<void *>(Function);
    Stack = {Top - (SavedWords + CallWords) * sizeof(void *), Top,
             reinterpret_cast<char *>(Words)};
    return &Stack;
  }

private:
  SavedStack Stack;
  void *Words[SavedWords + 2 * CallWords] = {};
};

} // namespace offload::host_runtime

#endif // OFFLOAD_COMPILER_TARGETS_HOST_RUNTIME_STACKS_H
