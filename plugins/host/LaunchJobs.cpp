// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Launches of the two kinds of kernel.

#include "host/HostProgram.h"
#include "host/Job.h"

#include "llvm/Support/Alignment.h"

#include <cstring>

namespace offload::host {
namespace {

uint64_t volumeOf(const ol_dimensions_t &Shape) {
  return uint64_t(Shape.x) * Shape.y * Shape.z;
}

class GridLaunch final : public Job {
public:
  GridLaunch(const HostKernelTy &Kernel, const LaunchTy &Launch)
      : Job(volumeOf(Launch.GroupCounts), Launch.Cooperative ? Kind::Cooperative
                                          : Kernel.Description.HasSmallStack
                                              ? Kind::AnyThread
                                              : Kind::Workers),
        Description(Kernel.Description),
        Entry(reinterpret_cast<host_abi::EntryFn>(Kernel.Code)),
        Counts(Launch.GroupCounts), Shape(Launch.GroupShape),
        DynamicSize(Launch.DynamicGroupMemory),
        Arguments(Description.ArgumentsSize) {
    for (auto [Index, Param] : llvm::enumerate(*Kernel.Info.Params))
      std::copy_n(static_cast<const char *>(Launch.Args[Index]), Param.Size,
                  Arguments.data() + Param.Offset);
  }

private:
  Error run(uint64_t First, uint64_t End, Scratch &Memory) override {
    // A masked access is slow if an unused lane lies before the mapping.
    constexpr size_t StaticOffset = host_abi::MemoryAlignment;
    size_t DynamicOffset =
        llvm::alignTo(StaticOffset + Description.Info.StaticGroupMemory,
                      host_abi::MemoryAlignment);
    size_t ItemOffset =
        llvm::alignTo(DynamicOffset + DynamicSize, host_abi::MemoryAlignment);
    Expected<char *> Base = Memory.reserve(
        ItemOffset + volumeOf(Shape) * Description.MemoryPerItem);
    if (!Base)
      return withContext(Base.takeError(), "running kernel '{0}'",
                         Description.Name);

    host_abi::Batch Work = {.Size = sizeof(Work),
                            .GroupCounts = {Counts.x, Counts.y, Counts.z},
                            .GroupShape = {Shape.x, Shape.y, Shape.z},
                            .DynamicMemorySize = DynamicSize,
                            .FirstGroup = First,
                            .EndGroup = End,
                            .Arguments = Arguments.data(),
                            .StaticMemory = *Base + StaticOffset,
                            .DynamicMemory = *Base + DynamicOffset,
                            .ItemMemory = *Base + ItemOffset,
                            .LaunchFailed = &Failed};
    host_abi::Outcome Result = Entry(&Work);
    if (Result == host_abi::Outcome::Finished)
      return Error::success();
    if (Result == host_abi::Outcome::Deadlocked)
      return makeError(OL_ERRC_UNKNOWN,
                       "kernel '{0}' deadlocked: the mask of a lane operation "
                       "names a lane that does not take part",
                       Description.Name);
    if (Result == host_abi::Outcome::OutOfMemory)
      return makeError(OL_ERRC_OUT_OF_RESOURCES,
                       "kernel '{0}' found no memory for the variables of its "
                       "waiting work-items",
                       Description.Name);
    return makeError(OL_ERRC_UNKNOWN, "kernel '{0}' trapped", Description.Name);
  }

  const HostImage::Kernel &Description;
  const host_abi::EntryFn Entry;
  const ol_dimensions_t Counts;
  const ol_dimensions_t Shape;
  const uint32_t DynamicSize;
  llvm::SmallVector<char, 64> Arguments;
};

class PlainLaunch final : public Job {
public:
  PlainLaunch(const HostKernelTy &Kernel, const LaunchTy &Launch)
      : Job(1, Kind::Workers),
        Function(reinterpret_cast<void (*)(void **)>(Kernel.Code)) {
    ArrayRef<size_t> Sizes(Launch.ArgSizes, Launch.NumArgs);
    size_t Room = 0;
    for (size_t Size : Sizes)
      Room += Size + alignmentFor(Size).value();
    Values.resize(Room);

    uintptr_t Next = uintptr_t(Values.data());
    for (auto [Index, Size] : llvm::enumerate(Sizes)) {
      Next = llvm::alignTo(Next, alignmentFor(Size));
      char *Value = reinterpret_cast<char *>(Next);
      std::copy_n(static_cast<const char *>(Launch.Args[Index]), Size, Value);
      Pointers.push_back(Value);
      Next += Size;
    }
  }

private:
  /// A type's alignment divides its size.
  static llvm::Align alignmentFor(size_t Size) {
    return llvm::commonAlignment(llvm::Align(4096), Size);
  }

  Error run(uint64_t, uint64_t, Scratch &) override {
    Function(Pointers.data());
    return Error::success();
  }

  void (*const Function)(void **);
  llvm::SmallVector<char, 128> Values;
  llvm::SmallVector<void *, 8> Pointers;
};

} // namespace

std::shared_ptr<Job> makeLaunch(const HostKernelTy &Kernel,
                                const LaunchTy &Launch) {
  if (Kernel.Info.Params)
    return std::make_shared<GridLaunch>(Kernel, Launch);
  return std::make_shared<PlainLaunch>(Kernel, Launch);
}

} // namespace offload::host
