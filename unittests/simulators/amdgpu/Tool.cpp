// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Watches the program's calls through ROCr's interface for tools, as profilers
// do. A kernel driver alone sees neither doorbells nor signals.

#include "Complaints.h"
#include "Driver.h"

#include <cstdio>
#include <cstring>

#define AMD_INTERNAL_BUILD // Only chooses how the header includes others.
#include <hsa/hsa_api_trace.h>

// ThreadSanitizer has these. It cannot see that a GPU orders two threads.
extern "C" [[gnu::weak]] void __tsan_acquire(void *); // NOLINT
extern "C" [[gnu::weak]] void __tsan_release(void *); // NOLINT

namespace fake_kfd {
namespace {

CoreApiTable Core;
AmdExtTable Amd;
hsa_amd_system_event_callback_t EventHandler;
void *EventData;

struct {
  std::mutex Lock;
  char Function[64];
  unsigned Skipped;
  bool HasFailed;
} constinit Sabotage = {};

bool mustFail(const char *Function) {
  const std::lock_guard Held(Sabotage.Lock);
  if (Sabotage.HasFailed || std::strcmp(Function, Sabotage.Function) != 0 ||
      Sabotage.Skipped-- > 0)
    return false;
  return Sabotage.HasFailed = true;
}

void count(FakeKfdCounter Counter, int Change = 1) {
  Driver::get().Counters[Counter] += Change;
}

void handOverToGpu() {
  if (__tsan_release)
    __tsan_release(&Core);
}

hsa_signal_value_t loadSignal(hsa_signal_t Signal) {
  const hsa_signal_value_t Value = Core.hsa_signal_load_scacquire_fn(Signal);
  if (__tsan_acquire && Value < 1)
    __tsan_acquire(&Core);
  return Value;
}

void storeSignal(hsa_signal_t Signal, hsa_signal_value_t Value) {
  Driver &Kfd = Driver::get();
  const auto &Stored = *reinterpret_cast<amd_signal_t *>(Signal.handle);
  handOverToGpu();
  if (Stored.kind != AMD_SIGNAL_KIND_DOORBELL) {
    Core.hsa_signal_store_screlease_fn(Signal, Value);
    return Kfd.noteSignalChange();
  }
  const auto ReadPointer =
      reinterpret_cast<uintptr_t>(&Stored.queue_ptr->read_dispatch_id);
  Kfd.forEachEngine([&](Engine &Each) {
    if (Each.Args.read_pointer_address != ReadPointer)
      return;
    Kfd.Rules.noteDoorbell(&Stored.queue_ptr->hsa_queue, Each.Gpu, Value);
    Core.hsa_signal_store_screlease_fn(Signal, Value);
    int64_t Highest = Each.HighestRung;
    while (Highest < Value &&
           !Each.HighestRung.compare_exchange_weak(Highest, Value)) {
    }
    Each.IsWoken = true;
    Each.wake();
  });
}

void resetSignal(hsa_signal_t Signal, hsa_signal_value_t Value) {
  Driver::get().Rules.checkUnused(Signal, "reset");
  Core.hsa_signal_silent_store_relaxed_fn(Signal, Value);
}

hsa_status_t destroySignal(hsa_signal_t Signal) {
  Driver::get().Rules.checkUnused(Signal, "destroyed");
  count(FakeKfdLiveSignals, -1);
  return Core.hsa_signal_destroy_fn(Signal);
}

template <typename Fn>
hsa_status_t watchCopy(uint32_t NumAwaited, const hsa_signal_t *Awaited,
                       hsa_signal_t Completion, Fn Submit) {
  Driver &Kfd = Driver::get();
  count(FakeKfdCopies);
  Kfd.Rules.noteCopy(Completion, Awaited, NumAwaited);
  handOverToGpu();
  const hsa_status_t Status = Submit();
  if (Status != HSA_STATUS_SUCCESS)
    Kfd.Rules.forgetCopy(Completion);
  Kfd.forEachEngine([](Engine &Each) {
    if (!Each.IsWoken)
      Each.wake();
  });
  return Status;
}

hsa_status_t copyAsync(void *To, hsa_agent_t ToAgent, const void *From,
                       hsa_agent_t FromAgent, size_t Size, uint32_t NumAwaited,
                       const hsa_signal_t *Awaited, hsa_signal_t Completion) {
  if (mustFail("hsa_amd_memory_async_copy"))
    return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
  return watchCopy(NumAwaited, Awaited, Completion, [&] {
    return Amd.hsa_amd_memory_async_copy_fn(To, ToAgent, From, FromAgent, Size,
                                            NumAwaited, Awaited, Completion);
  });
}

hsa_status_t copyBox(const hsa_pitched_ptr_t *To, const hsa_dim3_t *ToOffset,
                     const hsa_pitched_ptr_t *From,
                     const hsa_dim3_t *FromOffset, const hsa_dim3_t *Range,
                     hsa_agent_t Agent, hsa_amd_copy_direction_t Direction,
                     uint32_t NumAwaited, const hsa_signal_t *Awaited,
                     hsa_signal_t Completion) {
  return watchCopy(NumAwaited, Awaited, Completion, [&] {
    return Amd.hsa_amd_memory_async_copy_rect_fn(
        To, ToOffset, From, FromOffset, Range, Agent, Direction, NumAwaited,
        Awaited, Completion);
  });
}

hsa_status_t registerHandler(hsa_amd_system_event_callback_t Handler,
                             void *Data) {
  EventHandler = Handler;
  EventData = Data;
  return Amd.hsa_amd_register_system_event_handler_fn(Handler, Data);
}

} // namespace
} // namespace fake_kfd

using namespace fake_kfd;

/// Lets a test fail the function. If it succeeds, the rest of the arguments
/// run.
#define HOOK(Original, Patched, Function, ...)                                 \
  (Patched)->Function##_fn = [](auto... Args) {                                \
    if (mustFail(#Function))                                                   \
      return HSA_STATUS_ERROR_OUT_OF_RESOURCES;                                \
    const hsa_status_t Status = (Original).Function##_fn(Args...);             \
    if (Status == HSA_STATUS_SUCCESS) {                                        \
      __VA_ARGS__;                                                             \
    }                                                                          \
    return Status;                                                             \
  }
#define HOOK_CORE(...) HOOK(Core, Table->core_, __VA_ARGS__)
#define HOOK_AMD(...) HOOK(Amd, Table->amd_ext_, __VA_ARGS__)

// NOLINTBEGIN(readability-identifier-naming): ROCr looks for these names.
extern "C" bool OnLoad(HsaApiTable *Table, uint64_t, uint64_t,
                       const char *const *) {
  // A table's minor version is its size.
  std::memcpy(&Core, Table->core_,
              std::min<size_t>(sizeof(Core), Table->core_->version.minor_id));
  std::memcpy(&Amd, Table->amd_ext_,
              std::min<size_t>(sizeof(Amd), Table->amd_ext_->version.minor_id));
  count(FakeKfdLiveRuntimes);
  Table->core_->hsa_signal_load_scacquire_fn = loadSignal;
  Table->core_->hsa_signal_store_relaxed_fn = storeSignal;
  Table->core_->hsa_signal_store_screlease_fn = storeSignal;
  Table->core_->hsa_signal_silent_store_relaxed_fn = resetSignal;
  Table->core_->hsa_signal_destroy_fn = destroySignal;
  Table->amd_ext_->hsa_amd_memory_async_copy_fn = copyAsync;
  Table->amd_ext_->hsa_amd_memory_async_copy_rect_fn = copyBox;
  Table->amd_ext_->hsa_amd_register_system_event_handler_fn = registerHandler;
  if (std::getenv("FAKE_KFD_NO_GENERIC_CODE"))
    Table->core_->hsa_isa_from_name_fn = [](const char *, hsa_isa_t *) {
      return HSA_STATUS_ERROR_INVALID_ISA_NAME;
    };
  HOOK_CORE(hsa_signal_create, count(FakeKfdSignalsMade),
            count(FakeKfdLiveSignals));
  HOOK_AMD(hsa_amd_signal_create, count(FakeKfdSignalsMade),
           count(FakeKfdLiveSignals));
  HOOK_AMD(hsa_amd_signal_async_handler, count(FakeKfdHandlers));
  HOOK_AMD(hsa_amd_memory_pool_allocate, count(FakeKfdAllocationsMade),
           count(FakeKfdLiveAllocations));
  HOOK_AMD(hsa_amd_memory_pool_free, count(FakeKfdLiveAllocations, -1));
  HOOK_AMD(hsa_amd_agents_allow_access, count(FakeKfdGrants));
  HOOK_AMD(hsa_amd_memory_lock_to_pool, count(FakeKfdLocksMade),
           count(FakeKfdLiveLocks));
  HOOK_AMD(hsa_amd_memory_lock, count(FakeKfdLocksMade),
           count(FakeKfdLiveLocks));
  HOOK_AMD(hsa_amd_memory_unlock, count(FakeKfdLiveLocks, -1));
  HOOK_CORE(hsa_queue_create, count(FakeKfdLiveRings));
  HOOK_CORE(hsa_queue_destroy, count(FakeKfdLiveRings, -1),
            Driver::get().Memory.noteRingDestroyed(true));
  HOOK_CORE(hsa_executable_create_alt, count(FakeKfdLiveExecutables));
  HOOK_CORE(hsa_executable_destroy, count(FakeKfdLiveExecutables, -1));
  HOOK_CORE(hsa_code_object_reader_create_from_memory);
  HOOK_CORE(hsa_executable_load_agent_code_object);
  HOOK_CORE(hsa_executable_freeze);
  HOOK_CORE(hsa_executable_get_symbol_by_name);
  HOOK_CORE(hsa_executable_symbol_get_info);
  HOOK_CORE(hsa_agent_get_info);
  HOOK_AMD(hsa_amd_svm_attributes_set);
  HOOK_AMD(hsa_amd_svm_prefetch_async);
  HOOK_AMD(hsa_amd_profiling_set_profiler_enabled);
  return true;
}

extern "C" void OnUnload() {
  count(FakeKfdLiveRuntimes, -1);
  Driver::get().Rules.forgetCopies();
  Driver::get().Memory.noteRingDestroyed(false);
}
// NOLINTEND(readability-identifier-naming)

int fakeKfdRaiseEvent(const void *Event) {
  return EventHandler(static_cast<const hsa_amd_event_t *>(Event), EventData);
}

bool fakeKfdFailCall(const char *Function, unsigned Skipped) {
  const std::lock_guard Held(Sabotage.Lock);
  std::snprintf(Sabotage.Function, sizeof(Sabotage.Function), "%s",
                Function ? Function : "");
  Sabotage.Skipped = Skipped;
  return std::exchange(Sabotage.HasFailed, false);
}
