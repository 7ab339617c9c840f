// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Stream capture. The graph is one chain, and joining a stream back is not
// checked.

#include "api/Call.h"

#include <utility>

using namespace fakecuda;

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *Mode) {
  return workCall(__func__, [&](Call &C) {
    std::swap(C.output(Mode), threadCaptureMode());
  });
}

CUresult cuStreamBeginCapture(CUstream Handle, CUstreamCaptureMode Mode) {
  return call(__func__, [&](Call &C) {
    const auto Origin = C.find(C.State.Streams, Handle);
    C.require(!Origin->Captured, CUDA_ERROR_ILLEGAL_STATE,
              "the stream is being captured already");
    Origin->Captured = C.State.Captures.emplace_back(
        new Capture{Mode, std::this_thread::get_id(), Origin.get()});
  });
}

CUresult cuStreamIsCapturing(CUstream Handle, CUstreamCaptureStatus *Status) {
  return workCall(__func__, [&](Call &C) {
    const auto Asked = C.stream(Handle);
    if (Asked == Asked->Owner.DefaultStream)
      for (const std::shared_ptr<Capture> &Active : C.State.Captures)
        failIf(Active->Origin->Blocking &&
                   &Active->Origin->Owner == &Asked->Owner,
               CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    C.output(Status) = !Asked->Captured ? CU_STREAM_CAPTURE_STATUS_NONE
                       : Asked->Captured->IsInvalid
                           ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                           : CU_STREAM_CAPTURE_STATUS_ACTIVE;
  });
}

CUresult cuStreamEndCapture(CUstream Handle, CUgraph *Result) {
  return call(__func__, [&](Call &C) {
    const auto Origin = C.find(C.State.Streams, Handle);
    const std::shared_ptr<Capture> Ended = Origin->Captured;
    C.require(Ended && Ended->Origin == Origin.get(), CUDA_ERROR_ILLEGAL_STATE,
              "no capture began in the stream");
    Ended->HasEnded = true;
    std::erase(C.State.Captures, Ended);
    for (auto &[Key, Joined] : C.State.Streams)
      if (Joined->Captured == Ended)
        Joined->Captured = nullptr;
    C.output(Result) = nullptr;
    failIf(Ended->IsInvalid, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);

    Graph Chain = {Origin->Owner};
    std::vector<CUgraphNode> Last;
    for (auto &Step : std::exchange(Ended->Steps, {})) {
      const auto Node = reinterpret_cast<CUgraphNode>(nextHandle());
      Chain.Nodes.push_back(
          {Node, std::exchange(Last, {Node}), std::move(Step)});
    }
    *Result = C.State.Graphs.add(std::move(Chain));
  });
}
