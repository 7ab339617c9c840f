// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Work that was given no queue, and copies that no one queue can do.

#include "runtime/Runtime.h"

#include "command/Transfers.h"

namespace offload {
namespace {

/// For a copy between two drivers, or two contexts that are isolated.
constexpr size_t MaxBounceSize = size_t(64) << 20;

} // namespace

Expected<Ref<Context>> Runtime::defaultContext(Device &Dev) {
  std::unique_lock Guard(Lock);
  if (Ref<Context> Known = DefaultContexts.lookup(&Dev))
    return Known;
  Guard.unlock();
  Expected<Ref<Context>> Created = Context::create(Shared, &Dev);
  if (!Created)
    return Created;
  // If another thread came first, this one's stays unused until the shutdown.
  Guard.lock();
  return DefaultContexts.try_emplace(&Dev, *Created).first->second;
}

template <typename Kind>
Error Runtime::runNear(const Location &Memory, Device &Dev, Kind &Work) {
  Ref<ContextBase> Ctx = Memory.Pool && &Memory.Pool->Dev == &Dev
                             ? &Memory.Pool->Ctx
                             : Memory.Scope;
  if (!Ctx)
    if (Error Err = defaultContext(Dev).moveInto(Ctx))
      return Err;
  return Context::of(*Ctx).runBlocking(Dev, [&](Queue &Q) {
    if (Error Err = fitTo(Q, Shared.Memory, Work))
      return Err;
    return Q.enqueue(Command(Work));
  });
}

Error Runtime::copyBlocking(Copy Work) {
  using Kind = Location::Kind;
  const auto &[To, From, Extent, Way] = Work;
  if (To.isOnHost() && From.isOnHost()) {
    copyRows(To.Address, To.Pitches, From.Address, From.Pitches, Extent);
    return Error::success();
  }
  if (To.Where == Kind::Device && From.Where == Kind::Device &&
      !To.isNativeTo(*From.Dev, From.Scope))
    return copyThroughHost(Work);
  const Location OnDevice = To.Where > From.Where ? To : From;
  return runNear(OnDevice, *OnDevice.Dev, Work);
}

Error Runtime::copyThroughHost(const Copy &Work) {
  std::unique_ptr<char[]> Buffer(new (std::nothrow) char[MaxBounceSize]);
  if (!Buffer)
    return makeError(OL_ERRC_OUT_OF_RESOURCES,
                     "the host has no memory for a copy between two drivers");
  Location Bounce = {Buffer.get(), Buffer.get(), Location::Kind::Pageable};
  Pieces Parts(Work.Extent, MaxBounceSize);
  for (size_t Index = 0; Index < Parts.size(); ++Index) {
    Pieces::Piece Part = Parts[Index];
    Bounce.Pitches = Part.Extent.tightPitches();
    if (Error Err = copyBlocking({Bounce, Work.From.at(Part), Part.Extent}))
      return Err;
    if (Error Err = copyBlocking({Work.To.at(Part), Bounce, Part.Extent}))
      return Err;
  }
  return Error::success();
}

Error Runtime::runBlocking(const Command &Work) {
  auto Run = [&]() -> Error {
    if (const auto *Copied = std::get_if<Copy>(&Work))
      return copyBlocking(*Copied);
    if (const auto *Launched = std::get_if<Launch>(&Work))
      return Context::of(*Launched->Kernel->Prog.Ctx)
          .runBlocking(Launched->Kernel->Dev,
                       [&](Queue &Q) { return Q.enqueue(Work); });
    Fill Filled = std::get<Fill>(Work);
    if (Filled.To.Pool)
      return runNear(Filled.To, Filled.To.Pool->Dev, Filled);
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "{0} is not an allocation of this library, so a queue "
                     "must say which device fills it",
                     static_cast<void *>(Filled.To.Address));
  };
  return Shared.Trace ? Shared.Trace->observeBlocking(labelOf(Work), Run)
                      : Run();
}

} // namespace offload
