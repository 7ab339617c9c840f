// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A GPU's DMA engines. ROCr keeps one for uploads and one for other copies, and
// each works in order for the whole process. So a copy that waits there for a
// kernel would hold up those of all other queues.

#ifndef OFFLOAD_PLUGINS_AMDGPU_COPYENGINES_H
#define OFFLOAD_PLUGINS_AMDGPU_COPYENGINES_H

#include "amdgpu/Slot.h"

namespace offload::amdgpu {

class CopyEngines {
public:
  /// One row, or a box for which axisToSplit gives null.
  struct Request : CopyTy {
    hsa_agent_t ToAgent, FromAgent;
    /// Only tells whose it is.
    const void *Queue;
    /// The last packet before it in its queue, which may take any time; or
    /// null.
    Slot *Gate;
    /// Whether to refuse it if it could be held up by another queue.
    bool HasOtherWay;
  };

  explicit CopyEngines(Agent &GPU) : GPU(GPU), Api(GPU.Api) {}

  /// The axis along which a box of several rows is more than an engine of that
  /// generation takes in one call; null if there is none.
  static size_t ExtentTy::*axisToSplit(const CopyTy &Copy, unsigned Generation);

  /// Starts the copy after Work.Previous. Gives false if the engine is full, or
  /// is held up and there is another way.
  Expected<bool> submit(const Request &Copy, Slot &Work);
  /// Fails the GPU if a copy has failed. Only its own signal shows that, and
  /// what waits for that signal waits for ever.
  void poll() {
    if (NumPending.load(std::memory_order_relaxed) != 0)
      retire();
  }
  bool areIdle() const { return NumPending == 0; }
  /// Once all stranded work is marked: fails the GPU if a copy that is not
  /// stranded lies behind one that is, since it can be neither moved nor ended.
  void failIfBlocked();
  /// For a failed GPU: gives the copies that have started a moment to end.
  void letFinish();

private:
  struct Started {
    bool isDoomed() const { return Work->doom() != nullptr; }

    SlotRef Work, Previous;
    size_t CommandBytes;
  };
  struct Engine {
    std::deque<Started> Pending;
    size_t CommandBytes = 0;
    /// The latest gate that a copy here had to wait for, and its queue.
    SlotRef Gate;
    const void *GatedQueue = nullptr;
  };

  Error start(const Request &Copy, Slot &Work);
  void retire();
  void retireLocked();

  Agent &GPU;
  const HSA &Api;
  Mutex<Rank::SharedEngine> Lock;
  Engine Engines[2];
  std::atomic<size_t> NumPending = 0;
};

} // namespace offload::amdgpu

#endif // OFFLOAD_PLUGINS_AMDGPU_COPYENGINES_H
