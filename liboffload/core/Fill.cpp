// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Fills, and the hints about where managed memory should be.

#include "core/Context.h"
#include "core/Location.h"
#include "core/Runtime.h"
#include "core/Transfers.h"

#include "llvm/Support/MemoryBuffer.h"

namespace offload {
namespace {

using Kind = Location::Kind;

/// Uploads the pattern to the start of the range, and repeats it from there.
Error submitLongFill(Queue &Line, CopyEndTy To, ArrayRef<uint8_t> Pattern,
                     size_t Size) {
  auto Copy = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(Pattern.size());
  if (!Copy)
    return makeError(OL_ERRC_OUT_OF_RESOURCES,
                     "there is no memory to copy a pattern of {0} bytes",
                     Pattern.size());
  llvm::copy(Pattern, Copy->getBufferStart());
  return Line.submitCopyStep(
      [To, Size, Copy = std::move(Copy)](Queue &Self) -> Expected<StepResult> {
        size_t Period = Copy->getBufferSize();
        if (Error Err = Self.Resources.Lanes.upload(
                Self, To, Copy->getBufferStart(), Period))
          return Err;
        return Self.issueStep([&](GenericQueueTy &Native) {
          return Native.repeat(To, Period, Size);
        });
      },
      true);
}

Error submitFill(Queue &Line, Location Target, ArrayRef<uint8_t> Pattern,
                 size_t Size) {
  Device &Dev = Line.Dev;
  if (Error Err = Target.ask(Dev, Size))
    return Err;
  if (Target.Where == Kind::Device && Target.Home != &Dev)
    return makeError(
        OL_ERRC_INVALID_DEVICE, "{0} is memory of {1}, but the queue is on {2}",
        static_cast<void *>(Target.Address), Target.Home->Label, Dev.Label);
  if (Target.Scope && Target.Scope != Line.Owner.get())
    return makeError(OL_ERRC_INVALID_CONTEXT,
                     "{0} is memory of another context, which the queues of "
                     "{1} cannot fill",
                     static_cast<void *>(Target.Address), Dev.Label);
  if (!Target.isNativeTo(Line))
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "{0} is not memory that {1} can reach",
                     static_cast<void *>(Target.Address), Dev.Label);

  CopyEndTy To = Target.asEndFor(Dev);
  if (Pattern.size() > GenericQueueTy::MaxFillPattern)
    return submitLongFill(Line, To, Pattern, Size);
  return Line.submit(
      [&](GenericQueueTy &Native) { return Native.fill(To, Pattern, Size); },
      [&] {
        return [To, Size, Copy = llvm::to_vector<16>(Pattern)](Queue &Self) {
          return Self.issueStep([&](GenericQueueTy &Native) {
            return Native.fill(To, Copy, Size);
          });
        };
      });
}

} // namespace

Error fillMemory(Runtime &Owner, Queue *Line, void *To,
                 ArrayRef<uint8_t> Pattern, size_t Size) {
  if (Line && (Size == 0 || Line->Fault.get()))
    return Line->Fault.check();
  if (Size == 0)
    return Error::success();
  Expected<Location> Target =
      Location::of(Owner, To, Size, nullptr, "destination");
  if (!Target)
    return Target.takeError();
  if (Line)
    return submitFill(*Line, *Target, Pattern, Size);
  if (!Target->Pool)
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "{0} is not an allocation of this library, so a queue "
                     "must say which device fills it",
                     To);
  return runBlockingNear(*Target, Target->Pool->Dev, [&](Queue &Own) {
    return submitFill(Own, *Target, Pattern, Size);
  });
}

Error prefetchMemory(Queue &Line, const void *Address, size_t Size,
                     bool ToHost) {
  Device &Dev = Line.Dev;
  std::optional<Block> Ours = Dev.runtime().Addresses.find(Address);
  bool CannotApply = Ours && (Ours->Pool->Kind != OL_ALLOC_TYPE_MANAGED ||
                              !Ours->Pool->Dev.sharesDriverWith(Dev) ||
                              !Ours->holds(Address, Size));
  if (!Address || Size == 0 || CannotApply || Dev.Info.SharesHostMemory)
    return Error::success();
  return Line.submit([=](GenericQueueTy &Native) {
    return Native.prefetch(Address, Size, ToHost);
  });
}

} // namespace offload
