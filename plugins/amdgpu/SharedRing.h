// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Serves the busy queues for which no ring is left. They share one more ring,
// which gets a packet only once that can start, so none holds up another. A
// thread passes on the packets that had to wait.

#ifndef OFFLOAD_PLUGINS_AMDGPU_SHAREDRING_H
#define OFFLOAD_PLUGINS_AMDGPU_SHAREDRING_H

#include "amdgpu/Ring.h"
#include "amdgpu/Slot.h"

#include <map>
#include <pthread.h>

namespace offload::amdgpu {

class SharedRing {
public:
  struct Entry {
    Packet Waiting;
    SlotRef Work;
    /// What must be done first. Either may be null.
    SlotRef After[2];
    bool ReadsItsPacket;
  };

  explicit SharedRing(Agent &GPU) : GPU(GPU) {}
  ~SharedRing() { close(); }

  /// Makes the ring and the thread on first use.
  Expected<Ring *> open();
  /// \p Queue only tells whose it is.
  void add(const void *Queue, Entry Added);
  void forget(const void *Queue);
  /// Stops the thread and the ring, for good.
  void close();

private:
  bool tryStart(Entry &Next);
  bool startReady();
  void serve();

  Agent &GPU;
  Mutex<Rank::SharedEngine> Lock;
  Condition Added;
  std::unique_ptr<Ring> Shared;
  /// For each place in the ring, the last kernel there that reads its packet.
  std::vector<SlotRef> Readers;
  std::map<const void *, std::deque<Entry>> Queues;
  std::optional<pthread_t> Thread;
  bool IsClosed = false;
};

} // namespace offload::amdgpu

#endif // OFFLOAD_PLUGINS_AMDGPU_SHAREDRING_H
