// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Streams, events and callbacks. As in the real driver, a call that only takes
// such handles needs no current context.

#include "api/Work.h"

#include <algorithm>

using namespace fakecuda;
using Clock = std::chrono::steady_clock;

namespace {

// For the calls that ask how far work has come.
std::shared_ptr<Stream> uncaptured(Call &C, CUstream Handle) {
  auto Found = C.stream(Handle);
  C.forbidDuring(Found->Captured.get(), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  return Found;
}

std::shared_ptr<Event> uncaptured(Call &C, CUevent Handle) {
  auto Found = C.find(C.State.Events, Handle);
  C.forbidDuring(Found->Captured.get(), CUDA_ERROR_CAPTURED_EVENT);
  return Found;
}

} // namespace

CUresult cuStreamCreate(CUstream *Handle, unsigned Flags) {
  return call(__func__, [&](Call &C) {
    C.requireValue(Flags <= CU_STREAM_NON_BLOCKING, "unknown flags");
    C.output(Handle) =
        C.State.Streams.add(C.currentContext(), Flags == CU_STREAM_DEFAULT);
  });
}

constexpr int GreatestPriority = -5;

CUresult cuCtxGetStreamPriorityRange(int *Least, int *Greatest) {
  return call(__func__, [&](Call &C) {
    C.currentContext();
    C.output(Least) = 0;
    C.output(Greatest) = GreatestPriority;
  });
}

CUresult cuStreamCreateWithPriority(CUstream *Handle, unsigned Flags,
                                    int Priority) {
  return call(__func__, [&](Call &C) {
    C.requireValue(Flags <= CU_STREAM_NON_BLOCKING, "unknown flags");
    C.output(Handle) =
        C.State.Streams.add(C.currentContext(), Flags == CU_STREAM_DEFAULT);
    C.State.Streams[*Handle]->Priority =
        std::clamp(Priority, GreatestPriority, 0);
  });
}

CUresult cuStreamGetPriority(CUstream Handle, int *Priority) {
  return call(__func__, [&](Call &C) {
    C.output(Priority) = C.stream(Handle)->Priority;
  });
}

CUresult cuStreamGetCtx(CUstream Handle, CUcontext *Context) {
  return call(__func__, [&](Call &C) {
    C.output(Context) = C.stream(Handle)->Owner.handle();
  });
}

CUresult cuStreamDestroy(CUstream Handle) {
  return call(__func__, [&](Call &C) {
    C.find(C.State.Streams, Handle);
    C.State.Streams.erase(Handle);
  });
}

CUresult cuStreamQuery(CUstream Handle) {
  bool Idle = true;
  const CUresult Result = workCall(__func__, [&](Call &C) {
    Idle = uncaptured(C, Handle)->Pending.empty();
  });
  return Idle ? Result : CUDA_ERROR_NOT_READY;
}

CUresult cuStreamSynchronize(CUstream Handle) {
  return workCall(__func__,
                  [&](Call &C) { C.wait(uncaptured(C, Handle)->end()); });
}

CUresult cuStreamWaitEvent(CUstream Handle, CUevent Awaited, unsigned Flags) {
  return workCall(__func__, [&](Call &C) {
    C.requireValue(Flags == 0, "the simulator takes no flags");
    const auto Line = C.stream(Handle);
    const auto Source = C.find(C.State.Events, Awaited);
    if (!Line->Captured && Source->Captured && !Source->Captured->HasEnded)
      Line->Captured = Source->Captured;
    if (Line->Captured != Source->Captured)
      C.forbidDuring((Line->Captured ? Line->Captured : Source->Captured).get(),
                     CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
    C.submit(*Line, {.After = {Source->Recorded}});
  });
}

CUresult cuStreamWriteValue32(CUstream Handle, CUdeviceptr Address,
                              cuuint32_t Value, unsigned Flags) {
  auto &Word = *reinterpret_cast<uint32_t *>(Address);
  if (Inert)
    Word = Value;
  return workCall(__func__, [&](Call &C) {
    const auto Line = C.stream(Handle);
    C.requireValue(Flags == 0, "the simulator takes no flags");
    // Only for its checks of the address.
    prepareFill(C, Line->Owner, {Address, 0, Value, sizeof(Value), 1, 1});
    C.submit(*Line, {[&Word, Value] {
      std::atomic_ref(Word).store(Value);
      return CUDA_SUCCESS;
    }});
  });
}

CUresult cuLaunchHostFunc(CUstream Handle, CUhostFn Function, void *Data) {
  // Not skipped when inert: the caller may be waiting for its effect.
  return call(__func__, [&](Call &C) {
    C.requireValue(Function != nullptr, "the function is null");
    const auto Line = C.stream(Handle);
    const Point Done = C.submit(*Line, {.Run =
                                            [=] {
                                              Function(Data);
                                              return CUDA_SUCCESS;
                                            },
                                        .IsCallback = true});
    if (Inert)
      C.wait(Done);
  });
}

CUresult cuStreamAddCallback(CUstream Handle, CUstreamCallback Callback,
                             void *Data, unsigned Flags) {
  return call(__func__, [&](Call &C) {
    C.requireValue(Callback && Flags == 0, "null callback or unknown flags");
    const auto Line = C.stream(Handle);
    const auto Run = [=, Owner = &Line->Owner] {
      Callback(Handle, Owner->Failure, Data);
      return CUDA_SUCCESS;
    };
    const Point Done = C.submit(
        *Line, {.Run = Run, .IsCallback = true, .RunsAfterFailure = true});
    if (Inert)
      C.wait(Done);
  });
}

CUresult cuEventCreate(CUevent *Handle, unsigned Flags) {
  return call(__func__, [&](Call &C) {
    C.requireValue(Flags < CU_EVENT_INTERPROCESS, "unknown flags");
    C.output(Handle) = C.State.Events.add(
        Event{C.currentContext(), (Flags & CU_EVENT_DISABLE_TIMING) == 0});
  });
}

CUresult cuEventDestroy(CUevent Handle) {
  return call(__func__, [&](Call &C) {
    C.find(C.State.Events, Handle);
    C.State.Events.erase(Handle);
  });
}

CUresult cuEventRecord(CUevent Handle, CUstream StreamHandle) {
  return workCall(__func__, [&](Call &C) {
    const auto Marker = C.find(C.State.Events, Handle);
    const auto Line = C.stream(StreamHandle);
    C.require(&Marker->Owner == &Line->Owner, CUDA_ERROR_INVALID_HANDLE,
              "the event and the stream are of different contexts");
    Work Item;
    std::shared_ptr<Clock::time_point> Time;
    if (Marker->Timed) {
      Time = std::make_shared<Clock::time_point>();
      Item.Run = [Time] {
        *Time = Clock::now();
        return CUDA_SUCCESS;
      };
    }
    Marker->Recorded = C.submit(*Line, std::move(Item));
    Marker->Time = Time;
    Marker->Captured = Line->Captured;
  });
}

CUresult cuEventQuery(CUevent Handle) {
  bool Reached = true;
  const CUresult Result = workCall(__func__, [&](Call &C) {
    Reached = uncaptured(C, Handle)->Recorded.isReached();
  });
  return Reached ? Result : CUDA_ERROR_NOT_READY;
}

CUresult cuEventSynchronize(CUevent Handle) {
  return workCall(__func__, [&](Call &C) {
    C.wait(Point(uncaptured(C, Handle)->Recorded));
  });
}

#undef cuEventElapsedTime
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" CUresult cuEventElapsedTime_v2(float *Milliseconds, CUevent Start,
                                          CUevent End) {
  if (Inert)
    *Milliseconds = 0;
  return workCall(__func__, [&](Call &C) {
    const auto First = uncaptured(C, Start);
    const auto Last = uncaptured(C, End);
    C.require(First->Time && Last->Time && &First->Owner == &Last->Owner,
              CUDA_ERROR_INVALID_HANDLE,
              "both events must be timed, recorded and of one context");
    failIf(!First->Recorded.isReached() || !Last->Recorded.isReached(),
           CUDA_ERROR_NOT_READY);
    C.output(Milliseconds) =
        std::chrono::duration<float, std::milli>(*Last->Time - *First->Time)
            .count();
  });
}
