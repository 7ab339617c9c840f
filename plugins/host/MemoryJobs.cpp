// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Copies and fills.

#include "host/Job.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <cstring>

namespace offload::host {
namespace {

/// Long enough to be worth waking a thread for.
constexpr size_t StretchSize = 1 << 20;
/// Short enough to stay in the first-level cache as the source of a fill.
constexpr size_t FillSourceSize = 8 << 10;

class CopyJob final : public Job {
public:
  CopyJob(const CopyTy &Copy, const Pieces &Parts)
      : Job(Parts.size(), Kind::AnyThread), To(Copy.To), From(Copy.From),
        Parts(Parts) {
    if (!Copy.IsInline)
      return;
    Kept.append(static_cast<char *>(From.Address),
                static_cast<char *>(From.Address) + Copy.Extent.Width);
    From.Address = Kept.data();
    Footprint += Kept.size();
  }

private:
  Error run(uint64_t First, uint64_t End, Scratch &) override {
    for (uint64_t Index = First; Index < End; ++Index) {
      Pieces::Piece Part = Parts[Index];
      // One long copy can bypass the caches.
      while (Part.Extent.isOneRow() && Index + 1 < End &&
             Parts[Index + 1].X != 0)
        Part.Extent.Width += Parts[++Index].Extent.Width;
      copyRows(static_cast<char *>(To.at(Part).Address), To.Pitches,
               static_cast<char *>(From.at(Part).Address), From.Pitches,
               Part.Extent);
    }
    return Error::success();
  }

  const MemoryEndTy To;
  MemoryEndTy From;
  const Pieces Parts;
  llvm::SmallVector<char, 16> Kept;
};

class FillJob final : public Job {
public:
  FillJob(const FillTy &Fill, size_t Stretch)
      : Job(llvm::divideCeil(Fill.Extent.Width, Stretch), Kind::AnyThread),
        To(static_cast<char *>(Fill.To.Address)), Size(Fill.Extent.Width),
        Stretch(Stretch), Pattern(ArrayRef(Fill.Pattern, Fill.PatternSize)) {}

private:
  Error run(uint64_t First, uint64_t End, Scratch &) override {
    fillMemory(To + First * Stretch, Pattern,
               std::min(End * Stretch, Size) - First * Stretch);
    return Error::success();
  }

  char *const To;
  const size_t Size, Stretch;
  const llvm::SmallVector<uint8_t, 16> Pattern;
};

} // namespace

void fillMemory(void *To, ArrayRef<uint8_t> Pattern, size_t Size) {
  if (llvm::all_equal(Pattern)) {
    std::memset(To, Pattern.front(), Size);
    return;
  }
  char *Start = static_cast<char *>(To);
  size_t Source = std::min(Pattern.size(), Size);
  std::memcpy(Start, Pattern.data(), Source);
  for (size_t Done = Source; Done < Size;) {
    size_t Length = std::min(Source, Size - Done);
    std::memcpy(Start + Done, Start, Length);
    Done += Length;
    if (Source < FillSourceSize)
      Source = Done;
  }
}

std::shared_ptr<Job> makeCopy(const CopyTy &Copy) {
  // A narrow row costs a whole cache line.
  constexpr size_t CacheLine = 64;
  size_t Stretch =
      StretchSize / CacheLine * std::min(Copy.Extent.Width, CacheLine);
  return std::make_shared<CopyJob>(Copy, Pieces(Copy.Extent, Stretch));
}

std::shared_ptr<Job> makeFill(const FillTy &Fill) {
  return std::make_shared<FillJob>(
      Fill, llvm::alignTo(StretchSize, Fill.PatternSize));
}

} // namespace offload::host
