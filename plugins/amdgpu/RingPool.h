// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Lends a GPU's few rings to the queues that have work. A ring serves one queue
// at a time, so nothing in it ever waits behind another queue's packets.

#ifndef OFFLOAD_PLUGINS_AMDGPU_RINGPOOL_H
#define OFFLOAD_PLUGINS_AMDGPU_RINGPOOL_H

#include "amdgpu/Ring.h"

#include <list>

namespace offload::amdgpu {

class RingPool {
public:
  class Borrower {
  public:
    /// Forgets its ring and gives true, unless it has work there or is in use.
    virtual bool tryGiveUpRing() = 0;

  protected:
    ~Borrower() = default;
  };

  explicit RingPool(Agent &GPU) : GPU(GPU) {}

  /// Gives null if every ring of that priority is busy.
  Expected<Ring *> borrow(Borrower &Who, olx_priority_t Priority);
  /// \p IsStuck says that its ring has packets that will never end.
  void forget(Borrower &Who, bool IsStuck);
  void closeAll();

private:
  struct Entry {
    std::unique_ptr<Ring> Lent;
    olx_priority_t Priority;
    Borrower *To;
  };

  Agent &GPU;
  Mutex<Rank::SharedEngine> Lock;
  /// The one lent longest ago first.
  std::list<Entry> Entries;
};

} // namespace offload::amdgpu

#endif // OFFLOAD_PLUGINS_AMDGPU_RINGPOOL_H
