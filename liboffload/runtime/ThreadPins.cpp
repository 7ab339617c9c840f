// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/ThreadPins.h"

#include <algorithm>
#include <linux/membarrier.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <utility>

namespace offload {
namespace {

constinit pthread_key_t RecordKey = 0;
constinit bool HasRecordKey = false;
constinit bool HasMembarrier = false;

bool membarrier(int Command) {
  return syscall(SYS_membarrier, Command, 0, 0) == 0;
}

/// Acts as a fence on every thread of the process.
void orderAllThreads() {
  if (HasMembarrier && membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED))
    return;
  // Where a sandbox forbids that: unmapping a page that is in use makes the
  // kernel interrupt every core that runs one of our threads.
  void *Page = mmap(nullptr, 1, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (Page == MAP_FAILED)
    return;
  *static_cast<volatile char *>(Page) = 1;
  munmap(Page, 1);
}

} // namespace

/// Records form one list, and are reused but never freed.
// GCC does not let the alignment name RecordSize, which is private.
struct alignas(128) ThreadPins::Record {
  static Record &claim() {
    for (Record *Any = Newest; Any; Any = Any->Older)
      if (!Any->Claimed && !Any->Claimed.exchange(true))
        return *Any;
    auto *Added = new Record{Newest};
    while (!Newest.compare_exchange_weak(Added->Older, Added)) {
    }
    return *Added;
  }

  /// Its deeper records, and its spare slot, go with it to the next thread.
  static void releaseAtThreadExit(void *) {
    Next = nullptr;
    OfThread->SpareEventSlot =
        std::exchange(ThreadPins::SpareEventSlot, nullptr);
    std::exchange(OfThread, nullptr)->Claimed = false;
  }

  static inline constinit std::atomic<Record *> Newest = nullptr;
  static inline constinit thread_local Record *OfThread = nullptr;

  Record *Older;
  /// The thread's next record, for calls that nest deeply.
  Record *Deeper = nullptr;
  void *SpareEventSlot = nullptr;
  std::atomic<bool> Claimed = true;
  Pin Pins[RecordSize / sizeof(Pin) - 4] = {};
};

void ThreadPins::prepare() {
  static_assert(sizeof(Record) == RecordSize && alignof(Record) == RecordSize);
  [[maybe_unused]] static bool Prepared = [] {
    HasRecordKey =
        pthread_key_create(&RecordKey, Record::releaseAtThreadExit) == 0;
    HasMembarrier = membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
    return true;
  }();
}

ThreadPins::Pin *ThreadPins::findRoom() {
  if (Next) {
    Record &Full = reinterpret_cast<Record *>(Next)[-1];
    if (!Full.Deeper)
      Full.Deeper = &Record::claim();
    return Full.Deeper->Pins;
  }
  Record::OfThread = &Record::claim();
  SpareEventSlot = std::exchange(Record::OfThread->SpareEventSlot, nullptr);
  if (HasRecordKey)
    pthread_setspecific(RecordKey, Record::OfThread);
  return Record::OfThread->Pins;
}

bool ThreadPins::isPinned(const void *Object) {
  Record *Newest = Record::Newest;
  for (Record *Any = Newest; Any; Any = Any->Older)
    if (Any != Record::OfThread && Any->Claimed) {
      orderAllThreads();
      break;
    }
  for (Record *Any = Newest; Any; Any = Any->Older)
    if (std::ranges::any_of(Any->Pins,
                            [&](const Pin &Held) { return Held == Object; }))
      return true;
  return false;
}

} // namespace offload
