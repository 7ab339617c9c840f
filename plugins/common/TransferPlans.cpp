// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "common/TransferPlans.h"

#include "llvm/Support/MathExtras.h"

#include <numeric>

namespace offload {
namespace {

/// What a work-item stores at once.
constexpr size_t WordSize = 16;
constexpr uint32_t GroupSize = FillTy::MaxPattern;
/// Every GPU takes this many along each axis. StridedCopy.c loops over the
/// rest.
constexpr uint64_t MaxGroups = 65535;

/// Enough to keep the memory busy: a few times what the GPU holds at once.
size_t mostItems(const DeviceInfoTy &Info) {
  return 4 * Info.ResidentWarps * Info.Lanes;
}

uint32_t groupsFor(size_t Items) {
  return llvm::divideCeil(std::max<size_t>(Items, 1), GroupSize);
}

constexpr size_t SmallInline = 256, SmallOverTheBus = 4 << 10,
                 SmallWithinDevice = 1 << 20;

bool areWords(const MemoryEndTy &End, const ExtentTy &Extent, size_t Most) {
  return Extent.isOneRow() && Extent.Width <= Most &&
         (uintptr_t(End.Address) | Extent.Width) % sizeof(uint32_t) == 0;
}

template <typename... Ts>
Error launchWith(LaunchFn Launch, ol_dimensions_t Counts, ol_dimensions_t Shape,
                 Ts... Values) {
  void *const Args[] = {static_cast<void *>(&Values)...};
  const size_t Sizes[] = {sizeof(Ts)...};
  LaunchTy Planned = {nullptr, Counts,        Shape, 0,
                      false,   sizeof...(Ts), Args,  Sizes};
  return Launch(Planned);
}

} // namespace

Error planFill(const DeviceInfoTy &Info, const FillTy &Fill, LaunchFn Launch) {
  const size_t Period = Fill.PatternSize, Done = Fill.Pattern ? 0 : Period;
  void *To = Fill.To.at({.X = Done}).Address;
  const size_t Size = Fill.Extent.Width - Done;
  // Whole warps, so that each stores whole cache lines.
  const size_t WordsPerPeriod = Period / std::gcd(Period, WordSize);
  const size_t Step = std::lcm(WordsPerPeriod, size_t(Info.Lanes));
  const size_t Items = mostItems(Info);
  const size_t Stride = std::min<size_t>(
      Size / WordSize,
      Step <= Items ? llvm::alignDown(Items, Step) : WordsPerPeriod);
  std::array<uint8_t, FillTy::MaxPattern> Padded = {};
  if (Fill.Pattern)
    std::copy_n(Fill.Pattern, Period, Padded.begin());
  // A plugin takes as many arguments as its kernel has.
  return launchWith(Launch, {groupsFor(Stride), 1, 1}, {GroupSize, 1, 1}, To,
                    Size, Period, Stride, Padded);
}

Error planCopy(const DeviceInfoTy &Info, const CopyTy &Copy, LaunchFn Launch) {
  const size_t Size = Copy.Extent.Width;
  const uint32_t Groups = groupsFor(std::min(Size / WordSize, mostItems(Info)));
  return launchWith(Launch, {Groups, 1, 1}, {GroupSize, 1, 1}, Copy.To.Address,
                    Copy.From.Address, Size, size_t(Groups) * GroupSize);
}

size_t unitOf(const CopyTy &Copy) {
  size_t Bits = WordSize | Copy.Extent.Width;
  for (const MemoryEndTy &End : {Copy.To, Copy.From})
    Bits |= uintptr_t(End.Address) | End.Pitches.Row | End.Pitches.Slice;
  return Bits & -Bits;
}

Error planStridedCopy(const CopyTy &Copy, LaunchFn Launch) {
  const uint32_t Shift = llvm::countr_zero(unitOf(Copy));
  const ExtentTy Units = {Copy.Extent.Width >> Shift, Copy.Extent.Height,
                          Copy.Extent.Depth};
  const struct {
    PitchesTy To, From;
    ExtentTy Units;
    /// The logarithm of a unit's size.
    uint32_t UnitShift;
  } Layout = {Copy.To.Pitches, Copy.From.Pitches, Units, Shift};
  const uint32_t Along =
      llvm::bit_ceil(std::min<uint64_t>(Units.Width, GroupSize));
  const uint32_t Across = GroupSize / Along;
  auto Groups = [](uint64_t Items, uint64_t PerGroup) {
    return uint32_t(std::min(llvm::divideCeil(Items, PerGroup), MaxGroups));
  };
  return launchWith(Launch,
                    {Groups(Units.Height, Across), Groups(Units.Width, Along),
                     Groups(Units.Depth, 1)},
                    {Along, Across, 1}, Copy.To.Address, Copy.From.Address,
                    Layout);
}

bool isSmall(const DeviceInfoTy &Info, const FillTy &Fill) {
  return Info.ForBatches.Fill && sizeof(uint64_t) % Fill.PatternSize == 0 &&
         areWords(Fill.To, Fill.Extent, SmallWithinDevice);
}

bool isSmall(const DeviceInfoTy &Info, const CopyTy &Copy) {
  const auto &[To, From, Extent, IsInline] = Copy;
  if (IsInline)
    return Info.ForBatches.Store && areWords(To, Extent, SmallInline);
  const size_t Most =
      To.Device && From.Device ? SmallWithinDevice : SmallOverTheBus;
  return Info.ForBatches.Copy && areWords(To, Extent, Most) &&
         areWords(From, Extent, Most);
}

template <typename... Ts>
static Error launchSmall(GenericKernelTy *Kernel, const ExtentTy &Extent,
                         LaunchFn Launch, Ts... Values) {
  const uint32_t Words = Extent.Width / sizeof(uint32_t);
  return launchWith(
      [&](LaunchTy &Planned) {
        Planned.Kernel = Kernel;
        return Launch(Planned);
      },
      {groupsFor(Words), 1, 1}, {GroupSize, 1, 1}, Values..., Words);
}

Error planSmall(const DeviceInfoTy &Info, const FillTy &Fill, LaunchFn Launch) {
  std::array<uint8_t, sizeof(uint64_t)> Repeated = {};
  for (auto [Index, Byte] : llvm::enumerate(Repeated))
    Byte = Fill.Pattern[Index % Fill.PatternSize];
  return launchSmall(Info.ForBatches.Fill, Fill.Extent, Launch, Fill.To.Address,
                     Repeated);
}

Error planSmall(const DeviceInfoTy &Info, const CopyTy &Copy, LaunchFn Launch) {
  if (!Copy.IsInline)
    return launchSmall(Info.ForBatches.Copy, Copy.Extent, Launch,
                       Copy.To.Address, Copy.From.Address);
  std::array<char, SmallInline> Bytes = {};
  std::copy_n(static_cast<const char *>(Copy.From.Address), Copy.Extent.Width,
              Bytes.begin());
  return launchSmall(Info.ForBatches.Store, Copy.Extent, Launch,
                     Copy.To.Address, Bytes);
}

Error repeatByDoubling(const FillTy &Fill, size_t Period, CopyFn Copy) {
  const size_t Size = Fill.Extent.Width;
  for (size_t Done = Period; Done < Size; Done *= 2)
    if (Error Err = Copy(
            {Fill.To.at({.X = Done}), Fill.To, {std::min(Done, Size - Done)}}))
      return Err;
  return Error::success();
}

Error repeatFirstRow(const FillTy &Fill, bool TakesZeroPitches, CopyFn Copy) {
  const auto [Width, Height, Depth] = Fill.Extent;
  MemoryEndTy From = Fill.To;
  if (TakesZeroPitches)
    From.Pitches = {};
  auto Next = [&](size_t Done, size_t All) {
    return TakesZeroPitches ? All - Done : std::min(Done, All - Done);
  };
  for (size_t Y = 1; Y < Height; Y += Next(Y, Height))
    if (Error Err = Copy(simplified(
            {Fill.To.at({.Y = Y}), From, {Width, Next(Y, Height), 1}})))
      return Err;
  for (size_t Z = 1; Z < Depth; Z += Next(Z, Depth))
    if (Error Err = Copy(simplified(
            {Fill.To.at({.Z = Z}), From, {Width, Height, Next(Z, Depth)}})))
      return Err;
  return Error::success();
}

} // namespace offload
