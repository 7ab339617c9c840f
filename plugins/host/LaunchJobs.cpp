// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Launches of the three kinds of kernel.

#include "host/HostProgram.h"
#include "host/Job.h"
#include "host/StackOverflow.h"
#include "support/WorkerPool.h"

#include "llvm/Support/Alignment.h"

#include <cstring>

namespace offload::host {
namespace {

uint64_t volumeOf(const ol_dimensions_t &Shape) {
  return uint64_t(Shape.x) * Shape.y * Shape.z;
}

Error overflowed(const HostImage::Kernel &Kernel) {
  return makeError(OL_ERRC_OUT_OF_RESOURCES,
                   "kernel '{0}' overflowed its stack of {1} MiB", Kernel.Name,
                   ThreadStackSize >> 20);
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
    Footprint += Arguments.size();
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
    host_abi::Outcome Result = {};
    if (Description.HasSmallStack)
      Result = Entry(&Work);
    else if (!runWithinStack([&] { Result = Entry(&Work); }))
      return overflowed(Description);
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
      : Job(1, Kind::Workers), Description(Kernel.Description),
        Function(reinterpret_cast<void (*)(void **)>(Kernel.Code)) {
    ArrayRef<size_t> Sizes(Launch.ArgSizes, Launch.NumArgs);
    size_t Room = 0;
    for (size_t Size : Sizes)
      Room += Size + alignmentFor(Size).value();
    Values.resize(Room);
    Footprint += Room;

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
    if (runWithinStack([&] { Function(Pointers.data()); },
                       reinterpret_cast<void *>(Function)))
      return Error::success();
    return overflowed(Description);
  }

  const HostImage::Kernel &Description;
  void (*const Function)(void **);
  llvm::SmallVector<char, 128> Values;
  llvm::SmallVector<void *, 8> Pointers;
};

constexpr size_t FewWords = 16;
constexpr size_t MaxWords = 1024;

template <size_t> using WordParam = uintptr_t;

/// The caller removes a function's arguments, so surplus ones do no harm.
template <size_t... Index>
void callWithWords(void *Code, const LaunchTy &Launch,
                   std::index_sequence<Index...>) {
  uintptr_t Words[sizeof...(Index)] = {};
  for (size_t I = 0; I < Launch.NumArgs; ++I)
    std::memcpy(&Words[I], Launch.Args[I], sizeof(uintptr_t));
  reinterpret_cast<void (*)(WordParam<Index>...)>(Code)(Words[Index]...);
}

} // namespace

Error runOpenMPRegion(const LaunchTy &Launch) {
  void *Code = static_cast<HostKernelTy *>(Launch.Kernel)->Code;
  if (Launch.NumArgs > MaxWords ||
      llvm::any_of(ArrayRef(Launch.ArgSizes, Launch.NumArgs),
                   [](size_t Size) { return Size != sizeof(uintptr_t); }))
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "an OpenMP region takes at most {0} arguments, each of "
                     "the size of a pointer",
                     MaxWords);
  if (Launch.NumArgs <= FewWords)
    callWithWords(Code, Launch, std::make_index_sequence<FewWords>());
  else
    callWithWords(Code, Launch, std::make_index_sequence<MaxWords>());
  return Error::success();
}

std::shared_ptr<Job> makeLaunch(const LaunchTy &Launch) {
  const auto &Kernel = *static_cast<HostKernelTy *>(Launch.Kernel);
  if (!Kernel.Description.HasSmallStack)
    catchStackOverflows();
  if (Kernel.Info.Params)
    return std::make_shared<GridLaunch>(Kernel, Launch);
  return std::make_shared<PlainLaunch>(Kernel, Launch);
}

} // namespace offload::host
