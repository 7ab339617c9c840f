// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "timeline/Batcher.h"

#include "common/PluginHelpers.h"
#include "common/TransferPlans.h"

using namespace std::chrono_literals;

namespace offload {
namespace {

/// Most marks are dropped before they are sent.
constexpr size_t MaxCommands = 256;
/// Fewer launches do not gain what waiting for the timeout costs.
constexpr size_t WorthATimeout = 4;
constexpr unsigned MostToSkip = 1024;
/// After so many that filled in time, batches may be longer again.
constexpr unsigned FullToGrow = 64;

/// For the builder's own queue, and then for the others, which stand still.
constexpr Clock::duration OwnPatience = 1ms, OthersPatience = 100us;
/// Attempts that fail take this share of the time at most.
constexpr int FailedShare = 100;

/// For room in the driver's queue, before launches are sent one by one.
constexpr Clock::duration RoomPatience = 5ms;

/// A failure of the device is found by whoever waits for its work.
bool comesTrue(Clock::duration Patience,
               llvm::function_ref<Expected<bool>()> Holds) {
  return llvm::expectedToStdOptional(pollFor(Patience, Holds)).value_or(false);
}

} // namespace

bool Batcher::openBatch() {
  if (!isEmpty()) {
    // The error stays for the caller's own submission.
    if (llvm::errorToBool(flush(Reason::Order)))
      return false;
    Length = std::min(2 * Length, MaxLength);
    if (++NumFullInTime % FullToGrow == 0)
      Longest = std::min(2 * Longest, MaxLength);
  }
  if (Counts.hasCompleted(Counts.issued())) {
    Length = FirstLength;
    Load = 0;
    Probe = nullptr;
  }
  return Load < MaxLoad / 2 || driverHasRoom();
}

bool Batcher::driverHasRoom() {
  // A device that makes progress soon has room again. Plain launches would keep
  // it from catching up.
  if (Probe && Load >= MaxLoad &&
      (!HasAwaitedProbe || ProbeLooks.isDue(MaxLoad / 4)) &&
      comesTrue(std::exchange(HasAwaitedProbe, true) ? 0ms : RoomPatience,
                [&] { return Probe->Native->isComplete(); })) {
    Load -= LoadBeforeProbe;
    Probe = nullptr;
  }
  if (!Probe && !llvm::errorToBool(Markers.take(Probe))) {
    LoadBeforeProbe = Load;
    HasAwaitedProbe = false;
    if (llvm::errorToBool(submit({MarkTy{Probe->Native.get()}})))
      Probe = nullptr;
  }
  return Load < MaxLoad;
}

bool Batcher::isAloneOnDevice() const {
  return llvm::all_of(Dev.Env.contexts(), [&](const Ref<ContextBase> &Any) {
    return Any->isIdleBut(Dev, Native);
  });
}

Error Batcher::collect(const LaunchTy &Launch) {
  Collected.add(Launch);
  if (Collected.size() > 1)
    return Error::success();
  FirstUnsent = Counts.issued() + 1;
  // Whoever stopped batching just now may have found this empty.
  return Ctx.MayBatch ? Error::success() : flush(Reason::Haste);
}

Error Batcher::collect(const FillTy &Fill) {
  return planSmall(Dev.Info, Fill,
                   [&](LaunchTy &Planned) { return collect(Planned); });
}

Error Batcher::collect(const CopyTy &Copy) {
  if (LeadingCopies.size() == Collected.numLaunches())
    LeadingCopies.push_back(Copy);
  return planSmall(Dev.Info, Copy,
                   [&](LaunchTy &Planned) { return collect(Planned); });
}

bool Batcher::collect(const Ref<Marker> &Mark) {
  if (Collected.size() == 0 || Collected.size() >= MaxCommands)
    return false;
  Collected.add(Mark);
  return true;
}

void Batcher::learnFrom(Reason Why) {
  const size_t Count = Collected.numLaunches();
  // A kept batch of any length is quicker to wait for.
  if (Count >= WorthATimeout ||
      (Why < Reason::Quiet && Dev.Plugin.Info.Batching == BatchKind::Kept))
    NumSkippedLast /= 2;
  else if (Dev.Env.Config.Batching != BatchingMode::Eager)
    NumToSkip = NumSkippedLast = std::min(2 * NumSkippedLast + 1, MostToSkip);
  if (Why >= Reason::Quiet)
    Length = FirstLength;
  // Only the submitter builds, and only lengths that repeat. One batch that is
  // late may just have been interrupted.
  if (Why == Reason::Age && std::exchange(NumFullInTime, 0) < FirstLength)
    Longest = std::max(Longest / 2, WorthATimeout);
}

void Batcher::refuse(Error Err) {
  // The calls that made the work have returned.
  Refusal = takeDetails(withScope(std::move(Err), ErrorScope::Queue));
  HasRefused = true;
}

Error Batcher::flush(Reason Why) {
  if (Collected.size() != 0) {
    learnFrom(Why);
    Error Err = sendCollected(Why);
    Collected.clear();
    LeadingCopies.clear();
    if (Err)
      refuse(std::move(Err));
    else
      FirstUnsent.store(None, std::memory_order_release);
  }
  return checkNotRefused();
}

Error Batcher::sendPlainly(bool UsesEngines) {
  llvm::MutableArrayRef<CopyTy> Copies(LeadingCopies.data(),
                                       UsesEngines ? LeadingCopies.size() : 0);
  llvm::SmallVector<DeviceCommand, 64> All;
  for (size_t Index = 0; Index < Collected.size(); ++Index) {
    DeviceCommand &Work = All.emplace_back(Collected[Index]);
    if (const auto *Launch = std::get_if<LaunchTy>(&Work);
        Launch && !Copies.empty()) {
      CopyTy &Copy = Copies.consume_front();
      if (Copy.IsInline)
        Copy.From.Address = Launch->Args[1];
      Work = Copy;
    }
  }
  return submit(All);
}

Error Batcher::sendCollected(Reason Why) {
  const auto LastMarks = Collected.seal();
  const bool IsAwaited = Why == Reason::Wait && LastMarks.empty();
  // Another queue may have got work since takesTransfers.
  const bool UsesEngines = !LeadingCopies.empty() && !isAloneOnDevice();
  std::optional<uint64_t> Wanted;
  Expected<bool> HasRun =
      UsesEngines || Dev.Plugin.Info.Batching != BatchKind::Kept
          ? false
          : Kept.run(Native, Collected, Wanted, [&](GenericBatchTy &Ready) {
              // CUDA takes a place for each mark, and for every four launches
              // that change shape.
              Load += Collected.size() - Collected.numLaunches() * 3 / 4;
              return submit({RunBatchTy{&Ready, {}, IsAwaited}});
            });
  if (!HasRun)
    return HasRun.takeError();
  if (Error Err = *HasRun ? Error::success() : sendPlainly(UsesEngines))
    return Err;
  for (const Ref<Marker> &Mark : LastMarks)
    if (Error Err = submit({MarkTy{Mark->Native.get()}}))
      return Err;
  return Wanted && Why < Reason::Haste ? buildIfIdle(*Wanted)
                                       : Error::success();
}

/// While CUDA builds a graph it may wait for the whole device, and holds up all
/// launches. A kernel that waits for a later one would then wait for ever.
Error Batcher::buildIfIdle(uint64_t Key) {
  const Clock::time_point Start = Clock::now();
  if (Start < Dev.NextBuild.load() &&
      Dev.Env.Config.Batching != BatchingMode::Eager)
    return Error::success();
  auto IsAtRest = [&](const Ref<ContextBase> &Any) {
    return Any->isDriverIdle(Dev);
  };

  bool IsBuilt = false;
  Error Err = Error::success();
  if (comesTrue(OwnPatience,
                [&] { return negated(Native.hasPendingWork()); }) &&
      !Dev.IsBuilding.exchange(true)) {
    IsParked = true;
    if (comesTrue(OthersPatience,
                  [&] { return llvm::all_of(Dev.Env.contexts(), IsAtRest); })) {
      keepFirst(Err, Kept.build(Native, Key, Collected));
      IsBuilt = !Err;
    }
    IsParked = false;
    Dev.IsBuilding = false;
  }
  if (const Clock::time_point End = Clock::now(); !IsBuilt)
    Dev.NextBuild =
        End + FailedShare * std::min(End - Start, OwnPatience + OthersPatience);
  if (Err && scopeOf(Err) != ErrorScope::Call)
    return Err;
  llvm::consumeError(std::move(Err));
  return Error::success();
}

void Batcher::awaitBuild() {
  // A builder who saw it parked has set the flag before the last look here.
  do {
    IsParked = true;
    for (PollingPace Pace; Dev.IsBuilding;)
      Pace.pause();
    IsParked = false;
  } while (Dev.IsBuilding);
}

void Batcher::discard() {
  if (Collected.size() != 0)
    refuse(
        makeError(OL_ERRC_UNKNOWN, "the queue ended before its work started"));
  Collected = {};
  LeadingCopies = {};
}

} // namespace offload
