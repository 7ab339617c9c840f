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

class MemoryJob : public Job {
protected:
  MemoryJob(size_t Size, size_t Stretch)
      : Job(std::max<size_t>(llvm::divideCeil(Size, Stretch), 1),
            Kind::AnyThread),
        Size(Size), Stretch(Stretch) {}

  virtual void write(size_t Offset, size_t Length) = 0;

private:
  Error run(uint64_t First, uint64_t End, Scratch &) override {
    write(First * Stretch, std::min(End * Stretch, Size) - First * Stretch);
    return Error::success();
  }

  const size_t Size;
  const size_t Stretch;
};

class Copy final : public MemoryJob {
public:
  Copy(void *To, const void *From, size_t Size, size_t Stretch)
      : MemoryJob(Size, Stretch), To(static_cast<char *>(To)),
        From(static_cast<const char *>(From)) {}

private:
  void write(size_t Offset, size_t Length) override {
    std::memmove(To + Offset, From + Offset, Length);
  }

  char *const To;
  const char *const From;
};

class Fill final : public MemoryJob {
public:
  Fill(void *To, ArrayRef<uint8_t> Pattern, size_t Size)
      : MemoryJob(Size, llvm::alignTo(StretchSize, Pattern.size())),
        To(static_cast<char *>(To)), Pattern(Pattern) {}

private:
  void write(size_t Offset, size_t Length) override {
    fillMemory(To + Offset, Pattern, Length);
  }

  char *const To;
  const llvm::SmallVector<uint8_t, 16> Pattern;
};

class StridedCopy final : public Job {
public:
  StridedCopy(const StridedEndTy &To, const StridedEndTy &From,
              const Pieces &Parts)
      : Job(Parts.size(), Kind::AnyThread), To(To), From(From), Parts(Parts) {}

private:
  Error run(uint64_t First, uint64_t End, Scratch &) override {
    for (uint64_t Index = First; Index < End; ++Index) {
      Pieces::Piece Part = Parts[Index];
      copyRows(static_cast<char *>(To.at(Part).Address), To.Pitches,
               static_cast<char *>(From.at(Part).Address), From.Pitches,
               Part.Extent);
    }
    return Error::success();
  }

  const StridedEndTy To;
  const StridedEndTy From;
  const Pieces Parts;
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

std::shared_ptr<Job> makeCopy(void *To, const void *From, size_t Size) {
  bool Overlaps =
      llvm::AbsoluteDifference(uintptr_t(To), uintptr_t(From)) < Size;
  return std::make_shared<Copy>(To, From, Size, Overlaps ? Size : StretchSize);
}

std::shared_ptr<Job> makeStridedCopy(const StridedEndTy &To,
                                     const StridedEndTy &From,
                                     const ExtentTy &Extent) {
  // A narrow row costs a whole cache line.
  constexpr size_t CacheLine = 64;
  size_t Stretch = StretchSize / CacheLine * std::min(Extent.Width, CacheLine);
  return std::make_shared<StridedCopy>(To, From, Pieces(Extent, Stretch));
}

std::shared_ptr<Job> makeFill(void *To, ArrayRef<uint8_t> Pattern,
                              size_t Size) {
  return std::make_shared<Fill>(To, Pattern, Size);
}

} // namespace offload::host
