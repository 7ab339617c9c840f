// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "api/Call.h"

#include <algorithm>

namespace fakecuda {

const bool Inert = std::getenv("FAKE_CUDA_INERT") != nullptr;

ContextStack &threadContexts() {
  // Trivially destructible, because exit handlers run after a thread's
  // destructors.
  thread_local ContextStack Stack = {};
  return Stack;
}

CUstreamCaptureMode &threadCaptureMode() {
  thread_local CUstreamCaptureMode Mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  return Mode;
}

Call::Call(std::string_view Symbol)
    : State(driver()), Held(lockDriver()),
      Name(Symbol.substr(0, Symbol.find('_'))) {}

void Call::begin(bool NeedsInit) {
  ++State.CallCounts[Name];
  require(!isInCallback(), CUDA_ERROR_NOT_PERMITTED,
          "a stream's callback may not call the driver");
  PlannedFailure &Plan = State.Plan;
  if (Plan.Count > 0 && (!Plan.Function || *Plan.Function == Name)) {
    const bool Due = Plan.Skip == 0;
    --(Due ? Plan.Count : Plan.Skip);
    failIf(Due, Plan.Result);
  }
  if (!NeedsInit)
    return;
  require(State.State != Driver::Phase::Unstarted, CUDA_ERROR_NOT_INITIALIZED,
          "cuInit has not succeeded");
  failIf(State.status() != CUDA_SUCCESS, State.status());
  if (!State.Captures.empty())
    checkCaptureMode();
}

void Call::forbidDuring(Capture *Conflicting, CUresult Result) {
  if (Conflicting)
    Conflicting->IsInvalid = true;
  require(!Conflicting, Result, "the call spoils a stream's capture");
}

/// cuda.h does not list the "potentially unsafe" calls, so this errs towards
/// too many.
void Call::checkCaptureMode() {
  const auto Mode = threadCaptureMode();
  bool IsUnsafe = false;
  for (std::string_view Part :
       {"MemAlloc", "MemFree", "MemHost", "Query", "Synchronize", "ElapsedTime",
        "Module", "GraphInstantiate"})
    IsUnsafe |= Name.find(Part) != std::string_view::npos;
  if (!IsUnsafe || Mode == CU_STREAM_CAPTURE_MODE_RELAXED)
    return;
  for (const std::shared_ptr<Capture> &Active : State.Captures)
    if (Active->Thread == std::this_thread::get_id()
            ? Active->Mode != CU_STREAM_CAPTURE_MODE_RELAXED
            : Active->Mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
                  Mode == CU_STREAM_CAPTURE_MODE_GLOBAL)
      forbidDuring(Active.get(), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

Gpu &Call::gpu(CUdevice Ordinal) {
  require(static_cast<size_t>(Ordinal) < State.VisibleGpus.size(),
          CUDA_ERROR_INVALID_DEVICE, "there is no device ", Ordinal);
  return *State.VisibleGpus[Ordinal];
}

int Call::ordinalOf(const Gpu &Device) const {
  return std::ranges::find(State.VisibleGpus, &Device) -
         State.VisibleGpus.begin();
}

Gpu &Call::healthy(Gpu &Owner) {
  failIf(Owner.Failure != CUDA_SUCCESS, Owner.Failure);
  return Owner;
}

Gpu &Call::context(CUcontext Handle) {
  auto Found = std::ranges::find(State.Gpus, Handle, &Gpu::handle);
  require(Found != State.Gpus.end(), CUDA_ERROR_INVALID_CONTEXT,
          "the context is null or unknown");
  require(Found->References > 0, CUDA_ERROR_CONTEXT_IS_DESTROYED,
          "the context has been released");
  return healthy(*Found);
}

Gpu &Call::currentContext() {
  Gpu *Current = threadContexts().current();
  require(Current != nullptr, CUDA_ERROR_INVALID_CONTEXT,
          "no context is current");
  return context(Current->handle());
}

void Call::requireCurrent(Gpu &Owner, const char *What) {
  require(&currentContext() == &Owner, CUDA_ERROR_INVALID_HANDLE, What,
          " is not of the current context");
}

std::shared_ptr<Stream> Call::stream(CUstream Handle) {
  if (!Handle || Handle == CU_STREAM_LEGACY || Handle == CU_STREAM_PER_THREAD)
    return currentContext().DefaultStream;
  std::shared_ptr<Stream> Found = find(State.Streams, Handle);
  const Gpu *Current = threadContexts().current();
  failIf(!State.StreamsLendContext && Current != &Found->Owner,
         Current ? CUDA_ERROR_INVALID_HANDLE : CUDA_ERROR_INVALID_CONTEXT);
  return Found;
}

AllocationRef Call::allocate(MemoryKind Kind, Gpu &Owner, size_t Size) {
  requireValue(Size > 0, "the size is zero");
  const bool OnGpu = Kind == MemoryKind::Device || Kind == MemoryKind::Variable;
  const size_t Total = OnGpu ? Owner.MemorySize : limits::HostMemorySize;
  const size_t Used =
      OnGpu ? State.Memory.bytesOn(Owner) : State.Memory.bytesOffGpus();
  failIf(Size > Total || Used > Total - Size, CUDA_ERROR_OUT_OF_MEMORY);
  AllocationRef Memory = Allocation::create(Kind, Owner, Size);
  failIf(!Memory, CUDA_ERROR_OUT_OF_MEMORY);
  State.Memory.add(Memory);
  return Memory;
}

Point Call::submit(Stream &Line, Work Item) {
  if (Line.Captured) {
    failIf(Line.Captured->IsInvalid, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    if (Item.Run)
      Line.Captured->Steps.push_back(std::move(Item.Run));
    return {};
  }
  State.Progress.wait(
      Held, [&] { return Line.Pending.size() < limits::StreamDepth; });
  return healthy(Line.Owner).submit(Line, std::move(Item));
}

void Call::wait(const Point &End) {
  State.Progress.wait(Held, [&] { return End.isReached(); });
  if (End.Line)
    healthy(End.Line->Owner);
}

void Call::drain(Gpu &Owner) {
  Owner.drain(Held);
  healthy(Owner);
}

} // namespace fakecuda
