// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "isa/Families.h"
#include "isa/Wave.h"

namespace fake_kfd {
namespace {

class MemoryDecoder {
public:
  MemoryDecoder(Assembly &Text, Instruction &I) : Text(Text), I(I) {}

  bool decode() {
    std::string Name = Text.Name;
    // Caches are not modelled. An atomic with this bit returns a value.
    I.Memory.IsCoherent = Text.take("glc").has_value();
    Text.take("slc");
    Text.take("scc");
    if (Name.starts_with("s_load_dword"))
      decodeScalarLoad();
    else if (cutPrefix(Name, "global_"))
      decodeGlobal(Name, Access::Global, I.Memory.IsCoherent);
    else if (cutPrefix(Name, "flat_"))
      decodeGlobal(Name, Access::Flat, I.Memory.IsCoherent);
    else if (cutPrefix(Name, "buffer_"))
      decodePrivate(Name, Access::Buffer);
    else if (cutPrefix(Name, "scratch_"))
      decodePrivate(Name, Access::Private);
    else if (cutPrefix(Name, "ds_"))
      decodeGroup(Name);
    else
      return false;
    return true;
  }

private:
  void decodeScalarLoad() {
    I.Run = runScalarLoad;
    I.Result = Text.takeOperand();
    I.Sources[0] = Text.takeOperand();
    I.Sources[1] = Text.takeOperand();
    I.Memory.Offsets[0] = Text.takeNumber("offset");
  }

  void takeElement(std::string Name) {
    if (cutOut(Name, "_d16"))
      I.Memory.Half = cutOut(Name, "_hi");
    // Negative for those that extend the sign.
    constexpr std::pair<std::string_view, int> Sizes[] = {
        {"byte", 1},     {"ubyte", 1},    {"sbyte", -1}, {"short", 2},
        {"ushort", 2},   {"sshort", -2},  {"dword", 4},  {"dwordx2", 8},
        {"dwordx3", 12}, {"dwordx4", 16}, {"b8", 1},     {"u8", 1},
        {"i8", -1},      {"b16", 2},      {"u16", 2},    {"i16", -2},
        {"b32", 4},      {"b64", 8},      {"b96", 12},   {"b128", 16}};
    for (auto [Known, Size] : Sizes)
      if (Known == Name) {
        I.Memory.Size = std::abs(Size);
        I.Memory.IsSigned = Size < 0;
        return;
      }
    Text.IsKnown = false;
  }

  void takeUpdate(const std::string &Name, bool IsWide) {
    I.Memory.Size = IsWide ? 8 : 4;
    I.Memory.Update = findUpdate(Name, I.Memory.Size);
    I.Run = I.Memory.Update ? runAtomic : nullptr;
  }

  void decodeGlobal(std::string Name, Access::Space In, bool Returns) {
    I.Memory.In = In;
    I.Memory.Offsets[0] = Text.takeNumber("offset");
    if (cutPrefix(Name, "atomic_")) {
      const bool IsDouble = cutOut(Name, "_f64");
      if (IsDouble)
        Name.insert(0, "f");
      const bool IsWide = cutOut(Name, "_x2") || IsDouble;
      takeUpdate(Name, IsWide);
    } else {
      Returns = cutPrefix(Name, "load_");
      I.Run = Returns ? runLoad : runStore;
      Text.IsKnown &= Returns || cutPrefix(Name, "store_");
      takeElement(Name);
    }
    if (Returns)
      I.Result = Text.takeOperand();
    I.Sources[0] = Text.takeOperand();
    if (I.Run != runLoad)
      I.Sources[2] = Text.takeOperand();
    if (In == Access::Global)
      I.Sources[1] = Text.takeOperand();
    if (Name == "cmpswap") {
      I.Sources[2].Words /= 2;
      I.Sources[3] = I.Sources[2];
      I.Sources[3].Index += I.Sources[2].Words;
    }
  }

  void decodePrivate(std::string Name, Access::Space In) {
    I.Memory.In = In;
    I.Memory.Offsets[0] = Text.takeNumber("offset");
    Text.take("offen");
    const bool Loads = cutPrefix(Name, "load_");
    I.Run = Loads ? runLoad : runStore;
    Text.IsKnown &= Loads || cutPrefix(Name, "store_");
    takeElement(Name);
    if (Loads)
      I.Result = Text.takeOperand();
    else if (In == Access::Buffer)
      I.Sources[2] = Text.takeOperand();
    I.Sources[0] = Text.takeOperand();
    if (In == Access::Buffer) {
      const uint16_t LastWord = Text.takeOperand().Index + 3;
      I.Sources[3] = {Operand::Scalar, 1, LastWord};
    } else if (!Loads) {
      I.Sources[2] = Text.takeOperand();
    }
    I.Sources[1] = Text.takeOperand();
  }

  /// \p Form is what follows the verb in a name such as ds_read2st64_b32.
  void takePair(std::string_view Form) {
    I.Memory.IsPair = Form.starts_with('2');
    if (!I.Memory.IsPair)
      return;
    const int Stride = (Form.starts_with("2st64") ? 64 : 1) * I.Memory.Size;
    I.Memory.Offsets[0] = Text.takeNumber("offset0") * Stride;
    I.Memory.Offsets[1] = Text.takeNumber("offset1") * Stride;
  }

  void decodeGroup(std::string Name) {
    I.Memory.In = Access::Group;
    I.Memory.Offsets[0] = Text.takeNumber("offset");
    const bool Loads = cutPrefix(Name, "read");
    if (!Loads && !cutPrefix(Name, "write"))
      return decodeGroupAtomic(Name);
    I.Run = Loads ? runLoad : runStore;
    takeElement(Name.substr(Name.find('_') + 1));
    takePair(Name);
    if (Loads)
      I.Result = Text.takeOperand();
    I.Sources[0] = Text.takeOperand();
    for (unsigned N = 0; !Loads && N <= I.Memory.IsPair; ++N)
      I.Sources[2 + N] = Text.takeOperand();
  }

  /// Such as max_rtn_i32, which elsewhere is smax.
  void decodeGroupAtomic(std::string Name) {
    if (cutOut(Name, "_rtn"))
      I.Result = Text.takeOperand();
    I.Sources[0] = Text.takeOperand();
    I.Sources[2] = Text.takeOperand();
    if (Text.hasOperandsLeft())
      I.Sources[3] = Text.takeOperand();
    const bool IsWide = Name.ends_with("64");
    const char Kind = Name[Name.rfind('_') + 1];
    Name = Name.substr(0, Name.rfind('_'));
    if (cutPrefix(Name, "wrxchg")) {
      takeUpdate("swap", IsWide);
      return takePair(Name);
    }
    if (Kind == 'f' || Name == "min" || Name == "max")
      Name.insert(0, 1, Kind == 'i' ? 's' : Kind);
    takeUpdate(Name, IsWide);
  }

  Assembly &Text;
  Instruction &I;
};

} // namespace

bool decodeMemory(Assembly &Text, Instruction &I) {
  return MemoryDecoder(Text, I).decode();
}

} // namespace fake_kfd
