// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Carries out one command whose turn has come.

#ifndef OFFLOAD_QUEUE_EXECUTOR_H
#define OFFLOAD_QUEUE_EXECUTOR_H

#include "memory/DeviceResources.h"
#include "queue/Services.h"

namespace offload {

/// Whose code a command needs. All but the first make it a *step*, which runs
/// on the host with no lock held, and holds the work behind it.
enum class Runner : uint8_t { Driver, Library, Application };

class Executor {
public:
  Executor(Timeline &Q, Staging &Buffers, QueueServices &Services)
      : Q(Q), Buffers(Buffers), Services(Services) {}

  template <typename Kind> OFFLOAD_HOT Runner runnerOf(const Kind &Work) const {
    if constexpr (std::is_same_v<Kind, Command>)
      return std::visit([&](const auto &Held) { return runnerOf(Held); }, Work);
    else if constexpr (std::is_same_v<Kind, Launch>)
      return Work.Details.Kernel->IsHostCode ? Runner::Application
                                             : Runner::Driver;
    else if constexpr (std::is_same_v<Kind, Copy>)
      return Work.Way <= Copy::Path::Inline ? Runner::Driver : Runner::Library;
    else if constexpr (std::is_same_v<Kind, Fill>)
      return Work.Pattern.size() <= FillTy::MaxPattern ? Runner::Driver
                                                       : Runner::Library;
    else if constexpr (std::is_same_v<Kind, Wait>)
      return canWaitNatively(*Work.Awaited->Source) ? Runner::Driver
                                                    : Runner::Library;
    else
      return DeviceWork<Kind> ? Runner::Driver : Runner::Application;
  }
  /// Whether a step has nothing to do before the issued work is complete.
  bool followsDevice(const Command &Step) const;

  // Give a command to the driver. They need the submission lock.
  template <DeviceWork Kind> OFFLOAD_HOT Error issue(const Kind &Work) {
    return Q.Driver.submit(lower(Work, Q.Dev));
  }
  OFFLOAD_HOT Error issue(const Launch &Work) {
    Symbol &Kernel = *Work.Kernel;
    const bool IsKnown = Kernel.HasLaunched.load(std::memory_order_relaxed);
    if (Error Err = IsKnown && mayCollect() && suitsBatch(Work)
                        ? Q.Driver.Batches.collect(Work.Details)
                        : Q.Driver.submit(Work.Details))
      return aboutKernel(std::move(Err), Work);
    if (LLVM_UNLIKELY(!IsKnown && Work.Details.Kernel->SuitsBatches))
      Kernel.HasLaunched = true;
    Q.Driver.noteLaunch(Kernel.Name);
    return Error::success();
  }
  OFFLOAD_HOT Error issue(const Mark &Work) {
    // A queue that waits for a held one cannot send it.
    if (!Work.Marked->Timed && !Q.Counts.isHolding() &&
        Q.Driver.Batches.collect(Work.Marked->Mark))
      return Error::success();
    return Q.Driver.submit(lower(Work, Q.Dev));
  }
  Error issue(const Copy &Work);
  Error issue(const Fill &Work);
  Error issue(const Wait &Work);
  Error issue(const RunBatch &Work);

  /// Runs a held command, with no lock held. Gives true if it is complete, and
  /// all work before it; otherwise the driver may still be at work.
  Expected<bool> run(const Command &Held);

private:
  OFFLOAD_HOT bool mayCollect() {
    Batcher &Batches = Q.Driver.Batches;
    return Batches.isWilling() && Services.Flusher.covers(Q) &&
           Batches.makeRoom();
  }
  /// Lets a small copy or fill join a batch, if \p Suits says that it may.
  template <typename CommandT>
  Error issueTransfer(const CommandT &Lowered,
                      llvm::function_ref<bool()> Suits);
  bool suitsBatch(const Launch &Work);
  bool canWaitNatively(const Timeline &Source) const {
    return LLVM_LIKELY(Source.Ctx == Q.Ctx) ||
           (Q.Dev.sharesDriverWith(Source.Dev) && !Q.Dev.Info.IsolatesContexts);
  }
  [[gnu::cold]] static Error aboutKernel(Error Err, const Launch &Work);

  Expected<bool> runStep(const Launch &Step);
  Expected<bool> runStep(const Copy &Step);
  Expected<bool> runStep(const Fill &Step);
  Expected<bool> runStep(const Wait &Step);
  Expected<bool> runStep(const HostCall &Step);
  Expected<bool> runStep(const NativeCall &Step);
  Expected<bool> callWhenDrained(llvm::function_ref<void()> Code);

  Timeline &Q;
  Staging &Buffers;
  QueueServices &Services;
};

} // namespace offload

#endif // OFFLOAD_QUEUE_EXECUTOR_H
