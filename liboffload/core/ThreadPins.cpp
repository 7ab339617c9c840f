// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "core/ThreadPins.h"

#include <algorithm>
#include <linux/membarrier.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace offload {
namespace {

constinit std::atomic<ThreadPins *> NewestRecord = nullptr;
constinit pthread_key_t RecordKey = 0;
constinit bool HasRecordKey = false;

bool membarrier(int Command) {
  return syscall(SYS_membarrier, Command, 0, 0) == 0;
}

} // namespace

void ThreadPins::prepare() {
  [[maybe_unused]] static bool Prepared = [] {
    HasRecordKey = pthread_key_create(&RecordKey, releaseAtThreadExit) == 0;
    KernelOrdersMemory = membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
    return true;
  }();
}

ThreadPins &ThreadPins::claim() {
  for (ThreadPins *Record = NewestRecord; Record; Record = Record->Older)
    if (!Record->Claimed && !Record->Claimed.exchange(true))
      return *Record;
  auto *Added = new ThreadPins;
  Added->Older = NewestRecord;
  while (!NewestRecord.compare_exchange_weak(Added->Older, Added)) {
  }
  return *Added;
}

ThreadPins &ThreadPins::findRoom() {
  if (!Current) {
    Current = &claim();
    if (HasRecordKey)
      pthread_setspecific(RecordKey, Current);
  }
  ThreadPins *Record = Current;
  for (; Record->Depth == Capacity; Record = Record->Deeper)
    if (!Record->Deeper)
      Record->Deeper = &claim();
  return *Record;
}

void ThreadPins::releaseAtThreadExit(void *Record) {
  Current = nullptr;
  // Its deeper records stay with it.
  static_cast<ThreadPins *>(Record)->Claimed = false;
}

bool ThreadPins::isPinned(const void *Object) {
  ThreadPins *Newest = NewestRecord;
  bool HasCompany = false;
  for (ThreadPins *Record = Newest; Record && !HasCompany;
       Record = Record->Older)
    HasCompany = Record != Current && Record->Claimed;
  if (KernelOrdersMemory && HasCompany)
    membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED);

  for (ThreadPins *Record = Newest; Record; Record = Record->Older)
    if (std::ranges::any_of(Record->Pins,
                            [&](const auto &Pin) { return Pin == Object; }))
      return true;
  return false;
}

} // namespace offload
