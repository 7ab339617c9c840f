// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/StackOverflow.h"

#include "host/Pages.h"
#include "support/WorkerPool.h"

#include <csetjmp>
#include <csignal>
#include <dlfcn.h>

namespace offload::host {
namespace {

struct RunningKernel {
  sigjmp_buf Escape;
  uintptr_t StackEnd;
  const void *Object;
};

/// A handler must not allocate, as the first use of another model may.
[[gnu::tls_model(
    "initial-exec")]] constinit thread_local RunningKernel *Running = nullptr;

bool ranIn(const void *Object, const ucontext_t &Context) {
#ifdef __x86_64__
  const uintptr_t Code = Context.uc_mcontext.gregs[REG_RIP];
#else
  const uintptr_t Code = Context.uc_mcontext.pc;
#endif
  Dl_info Wanted = {}, Found = {};
  return dladdr(Object, &Wanted) &&
         dladdr(reinterpret_cast<void *>(Code), &Found) &&
         Wanted.dli_fbase == Found.dli_fbase;
}

/// As the system would have, but for the stack.
void passOn(struct sigaction &Next, int Signal, siginfo_t *Info,
            void *Context) {
  const struct sigaction Action = Next;
  const bool WasSent = Info->si_code <= 0;
  if (Action.sa_handler == SIG_IGN && WasSent)
    return;
  if (Action.sa_handler == SIG_DFL || Action.sa_handler == SIG_IGN) {
    // A fault comes again by itself.
    signal(Signal, SIG_DFL);
    if (WasSent)
      raise(Signal);
    return;
  }
  if (Action.sa_flags & SA_RESETHAND)
    Next.sa_handler = SIG_DFL;
  sigset_t Blocked = Action.sa_mask;
  if (!(Action.sa_flags & SA_NODEFER))
    sigaddset(&Blocked, Signal);
  pthread_sigmask(SIG_BLOCK, &Blocked, nullptr);
  if (Action.sa_flags & SA_SIGINFO)
    Action.sa_sigaction(Signal, Info, Context);
  else
    Action.sa_handler(Signal);
}

/// A handler that has replaced ours may call it in turn. So each that ours
/// replaces gets a copy of ours, and the chain has no circle.
constexpr size_t MaxHandlers = 8;
struct sigaction Replaced[MaxHandlers];
size_t NumReplaced = 0;

template <size_t Index>
void handle(int Signal, siginfo_t *Info, void *Context) {
  if (Running && Info->si_code > 0 &&
      Running->StackEnd - uintptr_t(Info->si_addr) <= StackGuardSize &&
      (!Running->Object ||
       ranIn(Running->Object, *static_cast<ucontext_t *>(Context))))
    siglongjmp(Running->Escape, 1);
  passOn(Replaced[Index], Signal, Info, Context);
}

constexpr std::array<void (*)(int, siginfo_t *, void *), MaxHandlers> Handlers =
    {handle<0>, handle<1>, handle<2>, handle<3>,
     handle<4>, handle<5>, handle<6>, handle<7>};

} // namespace

SignalStack::SignalStack() {
  stack_t Stack = {};
  if (sigaltstack(nullptr, &Stack) != 0 || Stack.ss_flags != SS_DISABLE)
    return;
  Stack = {Memory, 0, sizeof(Memory)};
  IsOurs = sigaltstack(&Stack, nullptr) == 0;
}

SignalStack::~SignalStack() {
  if (const stack_t None = {nullptr, SS_DISABLE, 0}; IsOurs)
    sigaltstack(&None, nullptr);
}

void catchStackOverflows() {
  struct sigaction Action = {};
  if (sigaction(SIGSEGV, nullptr, &Action) != 0 ||
      llvm::is_contained(Handlers, Action.sa_sigaction))
    return;
  static constinit Mutex<Rank::Table> Lock;
  std::lock_guard Guard(Lock);
  size_t Index = 0;
  while (Index < NumReplaced && Replaced[Index].sa_handler != Action.sa_handler)
    ++Index;
  if (Index == MaxHandlers)
    return;
  if (Index == NumReplaced)
    Replaced[NumReplaced++] = Action;
  Action.sa_sigaction = Handlers[Index];
  Action.sa_flags =
      SA_SIGINFO | SA_ONSTACK | SA_NODEFER | (Action.sa_flags & SA_RESTART);
  sigemptyset(&Action.sa_mask);
  sigaction(SIGSEGV, &Action, nullptr);
}

bool runWithinStack(llvm::function_ref<void()> Kernel, const void *Object) {
  RunningKernel Call;
  Call.StackEnd = threadStack().first;
  Call.Object = Object;
  if (sigsetjmp(Call.Escape, 0) != 0) {
    Running = nullptr;
    return false;
  }
  Running = &Call;
  Kernel();
  Running = nullptr;
  return true;
}

} // namespace offload::host
