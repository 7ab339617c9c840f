// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "queue/Executor.h"

#include "command/Launch.h"
#include "common/TransferPlans.h"
#include "device/ErrorStore.h"

#include "llvm/ADT/SmallVectorExtras.h"

namespace offload {
namespace {

/// Whether we allocated it for the device, and it stays where it is.
bool isOwn(const Location &End, const Device &Dev) {
  return (End.Pool || End.IsStaging) && End.Dev == &Dev &&
         End.Where != Location::Kind::Managed;
}

Expected<bool> unless(Error Err, bool IsComplete) {
  if (Err)
    return Err;
  return IsComplete;
}

} // namespace

bool Executor::followsDevice(const Command &Step) const {
  return runnerOf(Step) != Runner::Driver &&
         !std::holds_alternative<Wait>(Step) &&
         (!std::holds_alternative<NativeCall>(Step) ||
          Q.Dev.Info.SharesHostMemory);
}

Error Executor::aboutKernel(Error Err, const Launch &Work) {
  if (scopeOf(Err) != ErrorScope::Call)
    return Err;
  return withContext(std::move(Err), "kernel '{0}'", *Work.Kernel->Name);
}

bool Executor::suitsBatch(const Launch &Work) {
  // Its owner may free such memory at any time, since the driver then waits for
  // the kernels that it knows of.
  bool IsForeign = false;
  forEachAddress(Work, [&](const char *Address, bool IsSure) {
    IsForeign = IsForeign || ((IsSure || isLikelyAddress(Address)) &&
                              Services.Memory.isForeign(Address, Q.Dev));
  });
  // Such a driver moves managed memory when it gets a kernel, and would lose
  // what the caller writes meanwhile.
  const bool MovesMemory = Q.Dev.Info.MovesManagedMemoryWhole &&
                           Q.Ctx->Native->uses(OL_ALLOC_TYPE_MANAGED);
  if (LLVM_UNLIKELY(IsForeign || MovesMemory)) {
    Q.Ctx->MayBatch = false;
    return false;
  }
  return Batch::canHold(Work.Details) &&
         (LLVM_LIKELY(!Q.Dev.Info.PinsForItself) ||
          Work.Details.Kernel->takesAddresses(Work.Details));
}

template <typename CommandT>
Error Executor::issueTransfer(const CommandT &Lowered,
                              llvm::function_ref<bool()> Suits) {
  Batcher &Batches = Q.Driver.Batches;
  if (isSmall(Q.Dev.Info, Lowered) && mayCollect() &&
      Batches.takesTransfers() && Suits())
    return Batches.collect(Lowered);
  return Q.Driver.submit(Lowered);
}

Error Executor::issue(const Fill &Work) {
  return issueTransfer(lower(Work, Q.Dev),
                       [&] { return isOwn(Work.To, Q.Dev); });
}

Error Executor::issue(const Copy &Work) {
  return issueTransfer(lower(Work, Q.Dev), [&] {
    if (!isOwn(Work.To, Q.Dev))
      return false;
    if (Work.Way != Copy::Path::Inline)
      return isOwn(Work.From, Q.Dev);
    // The driver would read memory that it knows only when the copy runs.
    Location From = Work.From;
    return !llvm::errorToBool(Services.Memory.ask(From, Q.Dev, Work.Extent)) &&
           From.Where == Location::Kind::Pageable;
  });
}

OFFLOAD_HOT Error Executor::issue(const Wait &Work) {
  const Event &Awaited = *Work.Awaited;
  // An event that completed while it was held has recorded nothing.
  if (Awaited.Source->Counts.hasCompleted(Awaited.Position))
    return Error::success();
  if (Error Err = Q.Driver.submit(lower(Work, Q.Dev)))
    return Err;
  // The driver knows nothing of failures that come from another device.
  if (LLVM_UNLIKELY(&Awaited.Source->Dev != &Q.Dev ||
                    Awaited.Source->numDependencies() != 0 ||
                    Awaited.Source->Counts.mayWriteCallersMemory()))
    Q.dependOn(Awaited);
  return Error::success();
}

Error Executor::issue(const RunBatch &Work) {
  // First, since a part of a chain may be taken.
  for (const KernelName &Name : Work.Kernels)
    Q.Driver.noteLaunch(Name);
  if (Work.Batch)
    return Q.Driver.submit(lower(Work, Q.Dev));
  return Q.Driver.Batches.send(
      llvm::map_to_vector<128>(Work.Nodes, std::mem_fn(&BatchNodeTy::Work)));
}

Expected<bool> Executor::run(const Command &Held) {
  if (const auto *Work = std::get_if<Mark>(&Held);
      Work && !Work->Marked->Timed && Q.Counts.isClearUpTo(Q.Counts.issued()))
    return true;
  if (const auto *Work = std::get_if<Wait>(&Held);
      Work && Work->Awaited->Source->Counts.Fault.get())
    if (Error Err = Work->Awaited->isComplete().takeError())
      return Err;
  return std::visit(
      [&]<typename Kind>(const Kind &Work) -> Expected<bool> {
        constexpr bool HasStep = requires { runStep(Work); };
        static_assert(HasStep || DeviceWork<Kind>,
                      "a command needs a step or a `lower`");
        if constexpr (HasStep)
          if (runnerOf(Work) != Runner::Driver)
            return runStep(Work);
        std::lock_guard Guard(Q.Driver.Lock);
        if constexpr (DeviceWork<Kind>)
          return unless(issue(Work), false);
        llvm_unreachable("it has a step");
      },
      Held);
}

Expected<bool> Executor::callWhenDrained(llvm::function_ref<void()> Code) {
  if (Error Err = Q.drain())
    return Err;
  if (Error Err = Q.Counts.Fault.check())
    return Err;
  Services.Waits.callApplication(Q, Code);
  return true;
}

Expected<bool> Executor::runStep(const Launch &Step) {
  Error Refusal = Error::success();
  Expected<bool> Called = callWhenDrained(
      [&] { keepFirst(Refusal, Q.Driver.Native->submit({Step.Details})); });
  keepFirst(Refusal, Called.takeError());
  return unless(aboutKernel(std::move(Refusal), Step), true);
}

Expected<bool> Executor::runStep(const Copy &Step) {
  const auto &[To, From, Extent, Way] = Step;
  if (Way == Copy::Path::Upload)
    return unless(Buffers.upload(Q, {To.asEndFor(Q.Dev), From.Address,
                                     From.Pitches, Extent}),
                  false);
  if (Way == Copy::Path::Download)
    return unless(Buffers.download(Q, {From.asEndFor(Q.Dev), To.Address,
                                       To.Pitches, Extent}),
                  true);
  if (Error Err = Q.drain())
    return Err;
  return unless(Services.CopyBlocking(Step), true);
}

/// Uploads the pattern to the start of the range, to be repeated from there.
Expected<bool> Executor::runStep(const Fill &Step) {
  char *Pattern = const_cast<char *>(llvm::toStringRef(Step.Pattern).data());
  if (Error Err = Buffers.upload(
          Q, {Step.To.asEndFor(Q.Dev), Pattern, {}, {Step.Pattern.size()}}))
    return Err;
  std::lock_guard Guard(Q.Driver.Lock);
  return unless(issue(Step), false);
}

Expected<bool> Executor::runStep(const Wait &Step) {
  return unless(Step.Awaited->wait(), false);
}

Expected<bool> Executor::runStep(const HostCall &Step) {
  return callWhenDrained([&] { Step.Callback(Step.UserData); });
}

Expected<bool> Executor::runStep(const NativeCall &Step) {
  Q.Ctx->stopBatching();
  if (Error Err = Q.sendUpTo(Q.Counts.issued()))
    return Err;
  ol_errc_t Code = OL_ERRC_SUCCESS;
  auto Enqueue = [&](void *NativeQueue) {
    Services.Waits.callApplication(
        Q, [&] { Code = Step.Callback(NativeQueue, Step.UserData); });
  };
  Expected<bool> Result =
      Q.Dev.Info.SharesHostMemory
          ? callWhenDrained(
                [&] { Code = Step.Callback(nullptr, Step.UserData); })
          : unless(Q.Driver.Native->runNative(Enqueue), false);
  if (!Result || Code == OL_ERRC_SUCCESS)
    return Result;
  const char *Name = nameOf(Code);
  return withScope(makeError(Name ? Code : OL_ERRC_UNKNOWN,
                             "a callback of olxEnqueueNative returned {0}",
                             Name ? Name : std::to_string(unsigned(Code))),
                   ErrorScope::Queue);
}

} // namespace offload
