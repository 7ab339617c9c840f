// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// An event may be reset only when its signal and every wait for it are over,
// whereas a marker may be recorded again at any time. So each recording takes
// another event, which its marker and the queues that name it share.

#ifndef OFFLOAD_LEVEL_ZERO_ZEEVENTS_H
#define OFFLOAD_LEVEL_ZERO_ZEEVENTS_H

#include "level_zero/ZeMemory.h"

#include "llvm/ADT/IntrusiveRefCntPtr.h"

namespace offload {

class ZeEventPool;

/// Goes back to its pool with the last reference.
class ZeEvent {
public:
  ZeEvent(ZeEventPool &Pool, ze_event_handle_t Handle, uint64_t *Timestamp)
      : Handle(Handle), Timestamp(Timestamp), Pool(Pool) {}

  // NOLINTBEGIN(readability-identifier-naming): IntrusiveRefCntPtr's names.
  void Retain() { References.fetch_add(1, std::memory_order_relaxed); }
  void Release();
  // NOLINTEND(readability-identifier-naming)

  const ze_event_handle_t Handle;
  /// Host memory; null unless the pool is timed.
  uint64_t *const Timestamp;

private:
  friend class ZeEventPool;

  ZeEventPool &Pool;
  // The pool's lock guards these two.
  /// Null until its first use.
  ZeDeviceTy *Signaller = nullptr;
  bool SignalledByHost = false;
  std::atomic<unsigned> References = 0;
};

using ZeEventRef = llvm::IntrusiveRefCntPtr<ZeEvent>;

/// Events that the host and all the devices of a context can see.
class ZeEventPool {
public:
  ZeEventPool(ZeMemory &Memory, bool Timed)
      : Memory(Memory), Ze(Memory.Ze), Timed(Timed) {}

  Expected<ZeEventRef> take(ZeDeviceTy &Signaller);
  void signalForLostDevices();
  /// Destroys the events, of which none is in use.
  void clear();

private:
  friend class ZeEvent;

  struct Block {
    ze_event_pool_handle_t Handle = nullptr;
    void *Timestamps = nullptr;
    uint32_t NumEvents = 0;
  };

  Error addBlock(ZeDeviceTy &For);
  Error addEvent(ZeDeviceTy &For);

  ZeMemory &Memory;
  const ZeLoader &Ze;
  const bool Timed;
  Mutex<Rank::SharedEngine> Lock;
  std::vector<Block> Blocks;
  std::deque<ZeEvent> All;
  std::vector<ZeEvent *> FreeEvents;
};

} // namespace offload

#endif // OFFLOAD_LEVEL_ZERO_ZEEVENTS_H
