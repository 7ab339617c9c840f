// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "amdgpu/HostCalls.h"

#include "amdgpu/Faults.h"
#include "support/KernelPrintf.h"
#include "support/WorkerPool.h"

#include <bit>

namespace offload::amdgpu {
namespace {

/// For the allocator's own tables. It starts as zeros.
constexpr size_t HeapSize = size_t(128) << 10;

enum Service : uint32_t { Nothing = 0, Printing = 2, DeviceMemory = 3 };

struct RequestHead {
  uint64_t Next, Lanes;
  Service Wanted;
  /// Its lowest bit says that the wave waits.
  uint32_t State;
};

/// Eight words from each lane. The first two take the answer.
using RequestBody = uint64_t[64][8];

} // namespace

/// A request is named by its index, with a count of its uses in the upper bits.
/// 0 ends a stack, so the first request is never used.
struct HostCalls::Exchange {
  RequestHead *Heads;
  RequestBody *Bodies;
  hsa_signal_t Interrupt;
  uint64_t Free, Ready, IndexMask;
};

Error HostCalls::makeExchange() {
  if (Interrupt.handle == 0)
    if (Error Err =
            ROCR_CALL(hsa_amd_signal_create, 0, 0, nullptr, 0, &Interrupt))
      return Err;
  // A wave does not look whether one is free.
  const size_t Count = size_t(GPU.ComputeUnits) * GPU.WavesPerUnit + 1;
  Expected<void *> Memory = GPU.allocate(
      GPU.HostPool,
      Count * (sizeof(RequestBody) + sizeof(RequestHead)) + sizeof(Exchange));
  if (!Memory)
    return Memory.takeError();
  auto *Bodies = static_cast<RequestBody *>(*Memory);
  auto *Heads = reinterpret_cast<RequestHead *>(Bodies + Count);
  for (size_t Index = 0; Index < Count; ++Index)
    Heads[Index] = {.Next = Index == 0 ? 0 : Index - 1};
  Shared = new (Heads + Count) Exchange{
      Heads, Bodies, Interrupt, Count - 1, 0, std::bit_ceil(Count) - 1};
  return Error::success();
}

Error HostCalls::makeHeap() {
  Expected<void *> Memory = GPU.allocate(GPU.DevicePool, HeapSize);
  if (!Memory)
    return Memory.takeError();
  if (Error Err = ROCR_CALL(hsa_amd_memory_fill, *Memory, 0, HeapSize / 4)) {
    Api.hsa_amd_memory_pool_free(*Memory);
    return Err;
  }
  Heap = *Memory;
  return Error::success();
}

Expected<HostCalls::Addresses> HostCalls::open() {
  if (!GPU.hasAtomicsOnHost())
    return makeError(OL_ERRC_UNSUPPORTED,
                     "it uses HIP's printf, assert or malloc, which need "
                     "atomic operations over PCIe, and this machine has none");
  std::lock_guard Guard(SetupLock);
  if (Error Err = Shared ? Error::success() : makeExchange())
    return Err;
  if (Error Err = Heap ? Error::success() : makeHeap())
    return Err;
  if (!Thread)
    if (Error Err =
            startThread("offload-hip", [this] { serve(); }).moveInto(Thread))
      return Err;
  return Addresses{Shared, Heap};
}

HostCalls::~HostCalls() {
  if (Thread) {
    IsClosed = true;
    // Waves only count it up from 0.
    Api.hsa_signal_store_screlease(Interrupt, INT64_MIN);
    pthread_join(*Thread, nullptr);
  }
  // Rings that were left running may still use all of it.
  if (IsROCrLost)
    return;
  for (void *Memory : Allocated)
    Api.hsa_amd_memory_pool_free(Memory);
  if (Heap)
    Api.hsa_amd_memory_pool_free(Heap);
  if (Shared)
    Api.hsa_amd_memory_pool_free(Shared->Bodies);
  if (Interrupt.handle != 0)
    Api.hsa_signal_destroy(Interrupt);
}

void HostCalls::serve() {
  for (hsa_signal_value_t Seen = 0; !IsClosed;) {
    Seen =
        Api.hsa_signal_wait_scacquire(Interrupt, HSA_SIGNAL_CONDITION_NE, Seen,
                                      UINT64_MAX, HSA_WAIT_STATE_BLOCKED);
    // An answered request is the wave's again, link and all.
    for (uint64_t Request = std::atomic_ref(Shared->Ready).exchange(0);
         Request != 0;)
      answer(std::exchange(Request,
                           Shared->Heads[Request & Shared->IndexMask].Next));
  }
}

void HostCalls::answer(uint64_t Request) {
  const uint64_t Index = Request & Shared->IndexMask;
  RequestHead &Head = Shared->Heads[Index];
  for (uint64_t Lanes = Head.Lanes; Lanes != 0; Lanes &= Lanes - 1) {
    uint64_t *Words = Shared->Bodies[Index][std::countr_zero(Lanes)];
    if (Head.Wanted == DeviceMemory)
      allocateOrFree(Words);
    // Left unanswered, the wave waits until its ring is stopped.
    else if (Head.Wanted != Printing || !continueMessage(Words))
      return GPU.fail(
          OL_ERRC_UNSUPPORTED,
          llvm::formatv("a kernel made a call of kind {0} to the host that is "
                        "none of HIP's printf, assert and malloc",
                        uint32_t(Head.Wanted)));
  }
  std::atomic_ref(Head.State).fetch_and(~1U, std::memory_order_release);
}

/// The first word says whether the message starts and ends here, how many words
/// follow, and which message it is. It goes back as the answer, with that name.
bool HostCalls::continueMessage(uint64_t *Words) {
  constexpr uint64_t Starts = 1, Ends = 2;
  constexpr unsigned CountShift = 5, NameShift = 8;
  const uint64_t Head = Words[0];
  const auto Message = (Head & Starts) != 0
                           ? Unfinished.try_emplace(++NumMessages).first
                           : Unfinished.find(Head >> NameShift);
  if (Message == Unfinished.end())
    return false;
  llvm::append_range(Message->second,
                     ArrayRef(Words + 1, Head >> CountShift & 7));
  Words[0] = Message->first << NameShift;
  if ((Head & Ends) == 0)
    return true;
  Words[0] = printForKernel(Unfinished.extract(Message).mapped());
  // At once, since a failed assertion may be the process's last deed.
  std::fflush(stdout);
  return true;
}

/// An address to free, or else a size.
void HostCalls::allocateOrFree(uint64_t *Words) {
  if (void *Given = std::bit_cast<void *>(Words[0])) {
    if (Allocated.erase(Given))
      Api.hsa_amd_memory_pool_free(Given);
  } else if (std::optional<void *> Memory = llvm::expectedToStdOptional(
                 GPU.allocate(GPU.DevicePool, Words[1]))) {
    Allocated.insert(*Memory);
    Words[0] = std::bit_cast<uint64_t>(*Memory);
  }
}

} // namespace offload::amdgpu
