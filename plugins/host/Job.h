// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// One piece of a queue's work, which several threads can share.

#ifndef OFFLOAD_PLUGINS_HOST_JOB_H
#define OFFLOAD_PLUGINS_HOST_JOB_H

#include "common/PluginInterface.h"
#include "host/Pages.h"
#include "support/Waiting.h"

namespace offload::host {

/// Consists of independent units: groups, or stretches of memory.
class Job {
public:
  /// The threads that may run it.
  enum class Kind {
    Workers,
    /// Each unit needs a worker of its own at the same time.
    Cooperative,
    /// It takes little stack, so a thread that waits for it may help.
    AnyThread,
  };

  Job(uint64_t Units, Kind RunBy)
      : Units(Units), RunBy(RunBy), Unfinished(Units) {}
  virtual ~Job() = default;

  /// Gives false if \p Threads have joined already, or nothing is left to
  /// claim.
  bool join(unsigned Threads);
  /// The threads that could still join. Gives that to its first caller only.
  unsigned takeVacancies(unsigned Threads);
  /// Runs units until none is left to claim. Of the threads that have joined,
  /// the one that ends the job gets true.
  bool work(Scratch &Memory, unsigned Threads);

  /// At least one.
  const uint64_t Units;
  const Kind RunBy;
  /// About the bytes that it takes while it is queued.
  static constexpr size_t LeastFootprint = 256;
  size_t Footprint = LeastFootprint;
  /// The first one; to be read once the job has ended.
  std::optional<OffloadError> Failure;

protected:
  virtual Error run(uint64_t First, uint64_t End, Scratch &Memory) = 0;

  /// Not zero after a failure. Images read it, so it is a plain word.
  uint32_t Failed = 0;

private:
  std::atomic<unsigned> Joined = 0;
  std::atomic<bool> IsAdvertised = false;
  std::atomic<uint64_t> Claimed = 0;
  std::atomic<uint64_t> Unfinished;
};

std::shared_ptr<Job> makeLaunch(const LaunchTy &Launch);
std::shared_ptr<Job> makeCopy(const CopyTy &Copy);
/// Of its first row.
std::shared_ptr<Job> makeFill(const FillTy &Fill);

/// What a fill does, on this thread.
void fillMemory(void *To, ArrayRef<uint8_t> Pattern, size_t Size);
/// Runs it on this thread. libomp keeps a team for each thread that starts one,
/// so on our workers the teams would multiply.
Error runOpenMPRegion(const LaunchTy &Launch);

/// Notes when it runs.
class Timestamp final : public Job {
public:
  Timestamp() : Job(1, Kind::AnyThread) {}

  Clock::time_point Time = Clock::now();

private:
  Error run(uint64_t, uint64_t, Scratch &) override {
    Time = Clock::now();
    return Error::success();
  }
};

} // namespace offload::host

#endif // OFFLOAD_PLUGINS_HOST_JOB_H
