// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Fills, and the hints about where managed memory should be.

#include "core/Context.h"
#include "core/Runtime.h"
#include "core/Transfers.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

namespace offload {
namespace {

using Kind = Location::Kind;

/// Only the first row is filled with the pattern. The others are its copies.
struct NativeFill {
  OFFLOAD_HOT NativeFill(const Location &Target, const Device &Dev,
                         const ExtentTy &Whole)
      : To(Target.asEndFor(Dev)), Extent(Whole) {
    if (PitchesTy Same = To.Pitches; !Extent.isOneRow())
      simplify(Extent, To.Pitches, Same);
  }

  Error issue(GenericQueueTy &Native, ArrayRef<uint8_t> Pattern) const {
    return finish(Native, Native.fill(To, Pattern, Extent.Width));
  }
  Error finish(GenericQueueTy &Native, Error FirstRow) const {
    if (FirstRow || LLVM_LIKELY(Extent.isOneRow()))
      return FirstRow;
    return Native.repeatRow(To, Extent);
  }

  StridedEndTy To;
  ExtentTy Extent;
};

using PatternCopy = std::shared_ptr<llvm::WritableMemoryBuffer>;

Expected<PatternCopy> copyPattern(ArrayRef<uint8_t> Pattern) {
  auto Copy = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(Pattern.size());
  if (!Copy)
    return makeError(OL_ERRC_OUT_OF_RESOURCES,
                     "there is no memory to copy a pattern of {0} bytes",
                     Pattern.size());
  llvm::copy(Pattern, Copy->getBufferStart());
  return Copy;
}

/// Uploads the pattern to the start of the range, and repeats it from there.
Error submitLongFill(Queue &Line, const NativeFill &Fill,
                     ArrayRef<uint8_t> Pattern) {
  Expected<PatternCopy> Copy = copyPattern(Pattern);
  if (!Copy)
    return Copy.takeError();
  return Line.submitCopyStep(
      [Fill, Copy = std::move(*Copy)](Queue &Self) -> Expected<StepResult> {
        size_t Period = Copy->getBufferSize();
        if (Error Err = Self.Resources.Lanes.upload(
                Self, {Fill.To, Copy->getBufferStart(), {}, {Period}}))
          return Err;
        return Self.issueStep([&](GenericQueueTy &Native) {
          return Fill.finish(Native,
                             Native.repeat(Fill.To, Period, Fill.Extent.Width));
        });
      },
      true);
}

OFFLOAD_HOT Error checkCanFill(Queue &Line, Location &Target,
                               const ExtentTy &Extent) {
  Device &Dev = Line.Dev;
  if (Error Err = Target.ask(Dev, Extent.span(Target.Pitches)))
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
  return Error::success();
}

OFFLOAD_HOT Error submitFill(Queue &Line, Location &Target,
                             const FillRequest &Request) {
  if (Error Err = checkCanFill(Line, Target, Request.Extent))
    return Err;
  NativeFill Fill(Target, Line.Dev, Request.Extent);
  ArrayRef<uint8_t> Pattern = Request.Pattern;
  if (Pattern.size() > GenericQueueTy::MaxFillPattern)
    return submitLongFill(Line, Fill, Pattern);
  return Line.submit(
      [&](GenericQueueTy &Native) { return Fill.issue(Native, Pattern); },
      [&] {
        return [Fill, Copy = llvm::to_vector<16>(Pattern)](Queue &Self) {
          return Self.issueStep(
              [&](GenericQueueTy &Native) { return Fill.issue(Native, Copy); });
        };
      });
}

Error checkAndSubmitFill(Runtime &Owner, Queue *Line,
                         const FillRequest &Request) {
  if (Line && Line->Fault.get())
    return Line->Fault.check();
  Expected<Location> Target =
      Location::of(Owner, Request.To, Request.Extent, "destination");
  if (!Target)
    return Target.takeError();
  if (LLVM_LIKELY(Line))
    return submitFill(*Line, *Target, Request);
  if (!Target->Pool)
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "{0} is not an allocation of this library, so a queue "
                     "must say which device fills it",
                     Request.To.Address);
  return Owner.observeBlocking({"fill", nullptr, Request.Extent.bytes()}, [&] {
    return runBlockingNear(*Target, Target->Pool->Dev, [&](Queue &Own) {
      return submitFill(Own, *Target, Request);
    });
  });
}

[[gnu::noinline]] Expected<Operation> describeFill(Runtime &Owner, Queue &Line,
                                                   FillRequest Request) {
  Expected<Location> Target =
      Location::of(Owner, Request.To, Request.Extent, "destination");
  if (!Target)
    return Target.takeError();
  if (Error Err = checkCanFill(Line, *Target, Request.Extent))
    return Err;
  Expected<PatternCopy> Copy = copyPattern(Request.Pattern);
  if (!Copy)
    return Copy.takeError();
  Request.Pattern =
      llvm::arrayRefFromStringRef((*Copy)->MemoryBuffer::getBuffer());

  Operation Work = {{"fill", nullptr, Request.Extent.bytes()},
                    [&Owner, Request, Alive = *Copy](Queue &On) {
                      return checkAndSubmitFill(Owner, &On, Request);
                    },
                    nullptr,
                    {Request.To.Address}};
  if (Target->isFixed() &&
      Request.Pattern.size() <= GenericQueueTy::MaxFillPattern)
    Work.Issue = [Fill = NativeFill(*Target, Line.Dev, Request.Extent),
                  Pattern = Request.Pattern,
                  Alive = *Copy](GenericQueueTy &Native) {
      return Fill.issue(Native, Pattern);
    };
  return Work;
}

} // namespace

Error fillMemory(Runtime &Owner, Queue *Line, const FillRequest &Request) {
  if (Request.Extent.isEmpty())
    return Line ? Line->Fault.check() : Error::success();
  if (Line && LLVM_UNLIKELY(Line->Detour.isActive()))
    return Line->Detour.submit(*Line, describeFill(Owner, *Line, Request));
  return checkAndSubmitFill(Owner, Line, Request);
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
  auto Submit = [=](Queue &On) {
    return On.submit([=](GenericQueueTy &Native) {
      return Native.prefetch(Address, Size, ToHost);
    });
  };
  if (LLVM_LIKELY(!Line.Detour.isActive()))
    return Submit(Line);
  return Line.Detour.submit(
      Line, Operation{{"prefetch", nullptr, Size}, Submit, nullptr, {Address}});
}

} // namespace offload
