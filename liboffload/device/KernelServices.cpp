// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "device/KernelServices.h"

#include "support/KernelPrintf.h"

#include <bit>
#include <cinttypes>
#include <cstring>

namespace offload {
namespace {

constexpr uint64_t DefaultOutputSize = 8 << 20, DefaultHeapSize = 32 << 20;
/// A record's length and a block's offset have 32 bits.
constexpr uint64_t LeastSize = 4096, MostSize = uint64_t(16) << 30;

template <typename T> std::atomic_ref<T> shared(volatile T &Word) {
  return std::atomic_ref(const_cast<T &>(Word));
}

} // namespace

KernelServices::~KernelServices() {
  print(Outcome::Completed);
  // Only a failed device refuses, and that has been told.
  for (const auto &[Kind, Address, Size] : Blocks)
    llvm::consumeError(Dev.release(Context, Kind, Address, Size));
}

Expected<void *> KernelServices::allocate(ol_alloc_type_t Kind, size_t Size,
                                          size_t NumZeros,
                                          GenericQueueTy &Queue) {
  Expected<void *> Address = Dev.allocate(Context, Kind, Size);
  if (!Address)
    return Address;
  Blocks.push_back({Kind, *Address, Size});
  Context.noteUse(Kind);
  constexpr uint8_t Zero = 0;
  if (Kind == OL_ALLOC_TYPE_HOST)
    std::memset(*Address, 0, NumZeros);
  else if (Error Err =
               Queue.submit({FillTy{{*Address, &Dev}, {NumZeros}, &Zero, 1}}))
    return Err;
  return Address;
}

Error KernelServices::makeOutput(GenericQueueTy &Queue) {
  const uint64_t Size = std::bit_ceil(std::clamp(
      Config.PrintfSize.value_or(DefaultOutputSize), LeastSize, MostSize));
  void *Counts = nullptr, *Ring = nullptr;
  if (Error Err = allocate(OL_ALLOC_TYPE_DEVICE, LeastSize,
                           sizeof(OffloadOutputCounts), Queue)
                      .moveInto(Counts))
    return Err;
  const size_t Total = Size + sizeof(OffloadOutputStatus);
  if (Error Err =
          allocate(OL_ALLOC_TYPE_HOST, Total, Total, Queue).moveInto(Ring))
    return Err;
  auto *Words = static_cast<uint64_t *>(Ring);
  std::lock_guard Guard(PrintLock);
  Output = {static_cast<OffloadOutputCounts *>(Counts),
            reinterpret_cast<OffloadOutputStatus *>(Words + Size / 8), Words,
            Size / 8};
  return Error::success();
}

Error KernelServices::makeAssertions(GenericQueueTy &Queue) {
  constexpr size_t Size = OffloadNumAssertions * sizeof(OffloadAssertion);
  Expected<void *> Places = allocate(OL_ALLOC_TYPE_HOST, Size, Size, Queue);
  if (!Places)
    return Places.takeError();
  std::lock_guard Guard(PrintLock);
  Assertions = {static_cast<OffloadAssertion *>(*Places)};
  return Error::success();
}

Error KernelServices::makeHeap(GenericQueueTy &Queue) {
  const uint64_t Size = std::clamp(
      Config.DeviceHeapSize.value_or(DefaultHeapSize), LeastSize, MostSize);
  Expected<void *> Memory =
      allocate(OL_ALLOC_TYPE_DEVICE, Size, sizeof(OffloadHeapState), Queue);
  if (!Memory)
    return Memory.takeError();
  Heap = {static_cast<OffloadHeapState *>(*Memory), Size};
  return Error::success();
}

Error KernelServices::connect(StringRef Name, const GlobalTy &Variable,
                              GenericQueueTy &Queue) {
  std::lock_guard Guard(SetupLock);
  auto Serve = [&](const auto &Value, bool IsMade, auto Make) -> Error {
    if (Variable.Size != sizeof(Value))
      return makeError(OL_ERRC_INVALID_BINARY, "{0} has the wrong size", Name);
    Error Err = IsMade ? Error::success() : (this->*Make)(Queue);
    if (!Err)
      Err = Queue.submit({FillTy{{Variable.Address, &Dev},
                                 {sizeof(Value)},
                                 reinterpret_cast<const uint8_t *>(&Value),
                                 sizeof(Value)}});
    keepFirst(Err, Queue.finish());
    return Err;
  };
  if (Name == OFFLOAD_SERVICE_PREFIX "output")
    return Serve(Output, Output.Words != nullptr, &KernelServices::makeOutput);
  if (Name == OFFLOAD_SERVICE_PREFIX "assertions")
    return Serve(Assertions, Assertions.Places != nullptr,
                 &KernelServices::makeAssertions);
  if (Name == OFFLOAD_SERVICE_PREFIX "heap")
    return Serve(Heap, Heap.State != nullptr, &KernelServices::makeHeap);
  return makeError(OL_ERRC_UNSUPPORTED,
                   "it needs {0}, of a later version of this library", Name);
}

/// Gives its length, or 0 if no whole record starts there.
uint64_t KernelServices::printRecordAt(uint64_t Position) {
  auto WordAt = [&](uint64_t Offset) {
    return shared(Output.Words[(Position + Offset) & (Output.NumWords - 1)]);
  };
  const uint64_t Head = WordAt(0).load(std::memory_order_acquire);
  const uint64_t Length = uint32_t(Head);
  if (Head >> 32 != OffloadRecordMark || Length == 0 ||
      Length > Output.NumWords)
    return 0;
  llvm::SmallVector<uint64_t, 32> Record;
  for (uint64_t Offset = 0; Offset < Length; ++Offset) {
    Record.push_back(WordAt(Offset).load(std::memory_order_relaxed));
    WordAt(Offset).store(0, std::memory_order_relaxed);
  }
  printForKernel(ArrayRef(Record).drop_front());
  return Length;
}

void KernelServices::printOutput(Outcome After) {
  const uint64_t Start = shared(Output.Status->Printed);
  uint64_t Position = Start;
  while (const uint64_t Length = printRecordAt(Position))
    Position += Length;
  if (Position != Start)
    shared(Output.Status->Printed).store(Position, std::memory_order_release);
  // A failed GPU has stopped its writers anywhere, and no kernel will follow.
  if (After == Outcome::DeviceFailed)
    for (uint64_t Skipped = 1; Skipped < Output.NumWords; ++Skipped)
      printRecordAt(Position + Skipped);
  if (Position != Start || After == Outcome::DeviceFailed)
    std::fflush(stdout);
  if (shared(Output.Status->HasDropped) != 0 &&
      shared(Output.Status->HasDropped).exchange(0) != 0)
    std::fprintf(stderr,
                 "liboffload: kernels printed more than %" PRIu64
                 " bytes between two waits, and the rest is lost; raise "
                 "OFFLOAD_PRINTF_SIZE\n",
                 8 * Output.NumWords);
}

void KernelServices::printAssertions() {
  for (size_t Index = 0; Index < OffloadNumAssertions; ++Index) {
    volatile OffloadAssertion &Place = Assertions.Places[Index];
    if (shared(Place.IsReady).exchange(0) == 0)
      continue;
    const auto &Failed = const_cast<const OffloadAssertion &>(Place);
    std::fprintf(stderr,
                 "%.*s:%u: work-item %" PRIu64 " of group %" PRIu64
                 ": Assertion `%.*s` failed.\n",
                 int(sizeof(Failed.File)), Failed.File, Failed.Line,
                 Failed.Failing & 1023, Failed.Failing >> 10,
                 int(sizeof(Failed.Condition)), Failed.Condition);
  }
}

void KernelServices::print(Outcome After) {
  std::lock_guard Guard(PrintLock);
  if (Output.Words)
    printOutput(After);
  if (After != Outcome::Completed && Assertions.Places)
    printAssertions();
}

std::shared_ptr<KernelServices>
KernelServicesList::findOrAdd(GenericDeviceTy &Dev, GenericContextTy &Context,
                              const Settings &Config) {
  std::lock_guard Guard(Lock);
  for (const std::shared_ptr<KernelServices> &Known : All)
    if (&Known->Context == &Context)
      return Known;
  Any = true;
  return All.emplace_back(
      std::make_shared<KernelServices>(Dev, Context, Config));
}

void KernelServicesList::release(std::shared_ptr<KernelServices> Used) {
  std::shared_ptr<KernelServices> Last;
  std::lock_guard Guard(Lock);
  if (Used.use_count() == 2) {
    llvm::erase(All, Used);
    Any = !All.empty();
    Last = Used;
  }
  Used.reset();
}

void KernelServicesList::printEach(Outcome After) {
  std::lock_guard Guard(Lock);
  for (const std::shared_ptr<KernelServices> &Each : All)
    Each->print(After);
}

} // namespace offload
