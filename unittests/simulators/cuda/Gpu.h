// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A GPU with its primary context, and the threads that run its streams. The
// driver's lock guards everything here.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_CUDA_GPU_H
#define OFFLOAD_UNITTESTS_SIMULATORS_CUDA_GPU_H

#include "AddressSpace.h"
#include "Heap.h"
#include "Limits.h"

#include <cuda.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <list>
#include <thread>

namespace fakecuda {

using Lock = std::unique_lock<std::mutex>;

struct Stream;

/// The end of the work that a stream had at some time.
struct Point {
  std::shared_ptr<Stream> Line;
  uint64_t Position = 0;

  bool isReached() const;
};

struct Work {
  /// Runs without the lock. A failure kills the context.
  std::function<CUresult()> Run;
  std::vector<Point> After;
  /// Host code, of which the driver runs one piece at a time.
  bool IsCallback = false;
  bool RunsAfterFailure = false;
};

/// What streams collect between cuStreamBeginCapture and cuStreamEndCapture.
struct Capture {
  CUstreamCaptureMode Mode;
  std::thread::id Thread;
  const Stream *Origin;
  bool IsInvalid = false, HasEnded = false;
  /// In the order of submission, which is one that its events allow.
  std::vector<std::function<CUresult()>> Steps;
};

struct Stream : std::enable_shared_from_this<Stream> {
  Stream(Gpu &Owner, bool Blocking) : Owner(Owner), Blocking(Blocking) {}
  Point end() { return {shared_from_this(), Completed + Pending.size()}; }

  Gpu &Owner;
  /// Whether it is ordered with the default stream.
  const bool Blocking;
  /// Only remembered.
  int Priority = 0;
  std::deque<Work> Pending;
  uint64_t Completed = 0;
  bool Running = false;
  /// Null unless it is being captured.
  std::shared_ptr<Capture> Captured;
};

inline bool Point::isReached() const {
  return !Line || Line->Completed >= Position;
}

class Gpu {
public:
  /// Queues \p Item without waiting for room.
  Point submit(Stream &Line, Work Item);
  /// Has threads pick up whatever has become runnable.
  void schedule();
  /// Waits for the work that all streams have now.
  void drain(Lock &Held);
  void stopWorkers(Lock &Held);

  bool canReach(const Allocation &Memory) const {
    return !Memory.isOnGpu() || &Memory.Owner == this ||
           Peers.contains(&Memory.Owner);
  }
  CUcontext handle() { return reinterpret_cast<CUcontext>(this); }
  size_t limit(CUlimit Asked) const {
    if (const auto Set = Limits.find(Asked); Set != Limits.end())
      return Set->second;
    return Asked == CU_LIMIT_STACK_SIZE ? 1 << 10 : 8 << 20;
  }

  unsigned References = 0, Flags = 0;
  size_t MemorySize = limits::MemorySize;
  bool Paused = false;
  /// Once set, pending work is dropped, which releases whoever waits for it.
  /// Running kernels read it without the lock.
  std::atomic<CUresult> Failure = CUDA_SUCCESS;
  std::set<const Gpu *> Peers;
  std::map<CUlimit, size_t> Limits;
  Heap KernelHeap;
  const std::shared_ptr<Stream> DefaultStream =
      std::make_shared<Stream>(*this, false);

private:
  bool canStart(const Stream &Line) const;
  void runNext(Lock &Held, const std::shared_ptr<Stream> &Line);
  void serve();

  std::list<std::shared_ptr<Stream>> BusyStreams;
  std::vector<std::thread> Workers;
  size_t BusyWorkers = 0;
  bool Stopping = false;
  std::condition_variable WorkArrived;
};

/// Whether the calling thread is inside a stream's callback.
bool isInCallback();

} // namespace fakecuda

#endif // OFFLOAD_UNITTESTS_SIMULATORS_CUDA_GPU_H
