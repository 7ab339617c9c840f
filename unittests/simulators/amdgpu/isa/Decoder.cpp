// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "isa/Decoder.h"

#include "Complaints.h"
#include "isa/Families.h"
#include "isa/Wave.h"

namespace fake_kfd {
namespace {

void decodeControl(Assembly &Text, Instruction &I) {
  if (Text.Name == "s_waitcnt" ||
      Text.Text == "s_sendmsg sendmsg(MSG_INTERRUPT)") {
    Text.Operands.clear();
    Text.Modifiers.clear();
  }
  I.Memory.Offsets[0] = Text.takeNumber("offset");
  for (Operand &Source : I.Sources)
    if (Text.hasOperandsLeft())
      Source =
          Text.takeOperand(Text.Name.ends_with("64") ? Type::B64 : Type::B32);
}

/// False unless every part of the text is understood.
bool decode(Assembly &Text, Instruction &I) {
  if ((I.Run = findControl(Text.Name)))
    decodeControl(Text, I);
  else if (!decodeMemory(Text, I))
    decodeArithmetic(Text, I);
  return I.Run && Text.isUnderstood();
}

} // namespace

std::string disassemble(const Instruction &I, MemoryView &Memory) {
  const char *Code = Memory.find(I.Address, I.Size);
  return Code ? Assembly::of({Code, I.Size}).Text : hex(I.Address);
}

const Instruction *CodeCache::at(uint64_t Address, MemoryView &Memory) {
  if (const auto Known = Decoded.find(Address); Known != Decoded.end())
    return &Known->second;
  const size_t Size = Memory.find(Address, 8) ? 8 : 4;
  const char *Code = Memory.find(Address, Size);
  if (!Code)
    return nullptr;
  Assembly Text = Assembly::of({Code, Size});
  if (Text.Size == 0)
    stop("the code at " + hex(Address) + " is no gfx90a instruction");
  Instruction I = {.Address = Address,
                   .Size = static_cast<uint32_t>(Text.Size)};
  if (!decode(Text, I))
    stop("the interpreter lacks the instruction '" + Text.Text + "'");
  return &(Decoded[Address] = I);
}

} // namespace fake_kfd
