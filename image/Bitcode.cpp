// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The layout is that of "LLVM Bitcode File Format" in LLVM's documentation.

#include "image/Bitcode.h"

#include "image/ByteRange.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/LLVMBitCodes.h"

namespace offload {
namespace {

namespace bitc = llvm::bitc;

constexpr StringRef BareMagic = "BC\xC0\xDE", WrapperMagic = "\xDE\xC0\x17\x0B";
constexpr unsigned OutermostIdWidth = 2;
constexpr size_t MaxTripleSize = 128;

struct Wrapper {
  uint32_t Magic, Version, Offset, Size, ProcessorType;
};

struct Block {
  uint64_t Kind;
  uint64_t IdWidth;
  StringRef Body;
};

/// Gives zeros once it has failed.
class BitReader {
public:
  explicit BitReader(StringRef Bytes) : Bytes(Bytes) {}

  bool failed() const { return Failed; }
  StringRef rest() const { return Bytes.substr(Position / 8); }

  uint64_t fixed(uint64_t Width) {
    Failed |= Width > 32 || Position + Width > Bytes.size() * 8;
    uint64_t Value = 0;
    for (unsigned Bit = 0; !Failed && Bit < Width; ++Bit, ++Position)
      Value |= uint64_t(uint8_t(Bytes[Position / 8]) >> Position % 8 & 1)
               << Bit;
    return Value;
  }

  uint64_t variable(unsigned Width) {
    const uint64_t More = uint64_t(1) << (Width - 1);
    uint64_t Value = 0;
    for (unsigned Shift = 0; Shift < 64; Shift += Width - 1) {
      uint64_t Chunk = fixed(Width);
      Value |= (Chunk & ~More) << Shift;
      if ((Chunk & More) == 0)
        return Value;
    }
    Failed = true;
    return 0;
  }

  /// Steps over the block whose ENTER_SUBBLOCK was just read.
  Block block() {
    uint64_t Kind = variable(bitc::BlockIDWidth);
    uint64_t IdWidth = variable(bitc::CodeLenWidth);
    Position = llvm::alignTo(Position, 32);
    uint64_t Size = fixed(bitc::BlockSizeWidth) * 4;
    std::optional<StringRef> Body = sliceAt(Bytes, Position / 8, Size);
    Failed |= !Body;
    Position += Failed ? 0 : Size * 8;
    return {Kind, IdWidth, Body.value_or("")};
  }

private:
  StringRef Bytes;
  uint64_t Position = 0;
  bool Failed = false;
};

/// LLVM writes it before the module's first abbreviation. Empty if there is
/// none.
std::string tripleIn(const Block &Module) {
  BitReader Bits(Module.Body);
  while (!Bits.failed()) {
    uint64_t Id = Bits.fixed(Module.IdWidth);
    if (Id == bitc::ENTER_SUBBLOCK) {
      Bits.block();
      continue;
    }
    if (Id != bitc::UNABBREV_RECORD)
      break;
    bool IsTriple = Bits.variable(6) == bitc::MODULE_CODE_TRIPLE;
    std::string Text;
    for (uint64_t Left = Bits.variable(6); Left > 0 && !Bits.failed(); --Left)
      if (char Next = char(Bits.variable(6)); Text.size() < MaxTripleSize)
        Text += llvm::isPrint(Next) ? Next : '?';
    if (IsTriple && !Bits.failed())
      return Text;
  }
  return "";
}

Error damagedBitcode(const char *What) {
  return badImage("the bitcode is cut off or damaged: {0}", What);
}

} // namespace

bool Bitcode::recognizes(StringRef Bytes) {
  return Bytes.starts_with(BareMagic) || Bytes.starts_with(WrapperMagic);
}

Expected<Bitcode> Bitcode::read(StringRef Bytes) {
  if (auto Header = readAt<Wrapper>(Bytes, 0);
      Header && Bytes.starts_with(WrapperMagic))
    Bytes = sliceAt(Bytes, Header->Offset, Header->Size).value_or("");
  if (!Bytes.starts_with(BareMagic))
    return damagedBitcode("its wrapper holds none");

  BitReader Bits(Bytes.drop_front(BareMagic.size()));
  std::string Triple;
  bool HasStrings = false;
  while (!Bits.rest().ltrim('\0').empty()) {
    bool IsBlock = Bits.fixed(OutermostIdWidth) == bitc::ENTER_SUBBLOCK;
    Block Next = Bits.block();
    if (!IsBlock || Bits.failed())
      return damagedBitcode("a block does not fit");
    if (Next.Kind == bitc::MODULE_BLOCK_ID)
      Triple = tripleIn(Next);
    HasStrings |= Next.Kind == bitc::STRTAB_BLOCK_ID;
  }
  if (!HasStrings)
    return damagedBitcode("it has no string table");
  if (Triple.empty())
    return badImage("the bitcode names no target");
  return Bitcode{Bytes.drop_back(Bits.rest().size()), std::move(Triple)};
}

} // namespace offload
