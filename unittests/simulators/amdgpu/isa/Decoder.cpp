// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "isa/Decoder.h"

#include "Complaints.h"
#include "isa/Assembly.h"
#include "isa/Wave.h"

namespace fake_kfd {
namespace {

bool cutPrefix(std::string &Name, std::string_view Prefix) {
  if (!Name.starts_with(Prefix))
    return false;
  Name.erase(0, Prefix.size());
  return true;
}

bool cutOut(std::string &Name, std::string_view Part) {
  const size_t At = Name.find(Part);
  if (At != std::string::npos)
    Name.erase(At, Part.size());
  return At != std::string::npos;
}

class Decoder {
public:
  Decoder(Assembly &Text, Instruction &I) : Text(Text), I(I) {}

  /// False unless every part of the text is understood.
  bool decode() {
    std::string Name = Text.Name;
    // Caches are not modelled.
    const bool Returns = Text.take("glc").has_value();
    Text.take("slc");
    Text.take("scc");
    if (const RunFn Control = findControl(Name))
      decodeControl(Control);
    else if (Name.starts_with("s_load_dword"))
      decodeScalarLoad();
    else if (cutPrefix(Name, "global_"))
      decodeGlobal(Name, Access::Global, Returns);
    else if (cutPrefix(Name, "flat_"))
      decodeGlobal(Name, Access::Flat, Returns);
    else if (cutPrefix(Name, "buffer_"))
      decodeScratch(Name);
    else if (cutPrefix(Name, "ds_"))
      decodeGroup(Name);
    else if (Name.starts_with("s_"))
      decodeScalar(Name);
    else
      decodeVector(Name);
    return I.Run && IsKnown && Next == Text.Operands.size() &&
           Text.Modifiers.empty();
  }

private:
  Operand operand(Type As = Type::B32) {
    std::optional<Operand> Found;
    if (Next < Text.Operands.size())
      Found = parseOperand(Text.Operands[Next++], As);
    IsKnown &= Found.has_value();
    return Found.value_or(Operand());
  }

  void decodeControl(RunFn Control) {
    I.Run = Control;
    if (Text.Name == "s_waitcnt") {
      Text.Operands.clear();
      Text.Modifiers.clear();
    }
    I.Memory.Offsets[0] = Text.takeNumber("offset");
    for (Operand &Source : I.Sources)
      if (Next < Text.Operands.size())
        Source = operand();
  }

  void takeSources(bool FlagsAreWritten) {
    const Operation &Op = *I.Computes;
    for (unsigned N = 0; N < 4 && Op.Sources[N] != Type::None; ++N)
      if (Op.Quirk == Operation::Accumulates &&
          (N == 3 || Op.Sources[N + 1] == Type::None))
        I.Sources[N] = I.Result;
      else if (FlagsAreWritten || Op.Sources[N] != Type::Flag)
        I.Sources[N] = operand(Op.Sources[N]);
  }

  void decodeScalar(std::string Name) {
    const bool SavesExec = cutOut(Name, "_saveexec");
    if (!(I.Computes = findOperation(Name)))
      return;
    I.Run = SavesExec ? runSaveExec : runScalar;
    if (I.Computes->Result != Type::None)
      I.Result = operand();
    if (SavesExec)
      I.Sources[0] = operand(Type::B64);
    else
      takeSources(false);
    if (Name.starts_with("s_cmpk_") && Name.ends_with("_i32"))
      I.Sources[1].Value = static_cast<int16_t>(I.Sources[1].Value);
  }

  void takeSelection(const char *Modifier, Operand &Of) {
    std::string Part = Text.take(Modifier).value_or("DWORD");
    if (Part == "DWORD")
      return;
    Of.Width = Part.starts_with("BYTE") ? 8 : 16;
    Of.Shift = (Part.back() - '0') * Of.Width;
  }

  void decodeVector(std::string Name) {
    const bool IsPacked = Name.starts_with("v_pk_") && cutOut(Name, "_pk");
    if (!(I.Computes = findOperation(Name)))
      return;
    if (Text.take("clamp")) {
      I.Clamps = I.Computes->Result >= Type::F16;
      if (!I.Clamps && !(I.Computes = findOperation(Name + "_clamp")))
        return;
    }
    if (const long Factor = Text.takeNumber("mul"))
      I.Scale = Factor;
    if (Text.take("div"))
      I.Scale = 0.5F;
    if (I.Computes->Result != Type::None)
      I.Result = operand();
    if (I.Computes->GivesFlag)
      I.FlagResult = operand();
    takeSources(true);
    if (IsPacked)
      takePackedModifiers();
    else
      takePartModifiers();
  }

  void takePackedModifiers() {
    I.Run = runPacked;
    if (Next < Text.Operands.size())
      I.Sources[1] = operand();
    I.TakesHigh[0] = Text.takeBits("op_sel").value_or(0);
    I.TakesHigh[1] = Text.takeBits("op_sel_hi").value_or(7);
    I.Negates[0] = Text.takeBits("neg_lo").value_or(0);
    I.Negates[1] = Text.takeBits("neg_hi").value_or(0);
  }

  void takePartModifiers() {
    I.Run = runVector;
    const unsigned HighHalves = Text.takeBits("op_sel").value_or(0);
    const unsigned NumSources = Text.Operands.size() - 1;
    for (unsigned N = 0; N < NumSources; ++N)
      if ((HighHalves >> N & 1) != 0)
        I.Sources[N].Shift = I.Sources[N].Width = 16;
    if (I.Computes->Quirk == Operation::KeepsHigh &&
        bitsOf(I.Computes->Result) == 16) {
      I.PreservesRest = true;
      I.Result.Width = 16;
      I.Result.Shift = (HighHalves >> NumSources & 1) * 16;
    }
    takeSelection("dst_sel", I.Result);
    takeSelection("src0_sel", I.Sources[0]);
    takeSelection("src1_sel", I.Sources[1]);
    const std::optional<std::string> Rest = Text.take("dst_unused");
    I.PreservesRest |= Rest == "UNUSED_PRESERVE";
    IsKnown &= Rest != "UNUSED_SEXT";
  }

  void decodeScalarLoad() {
    I.Run = runScalarLoad;
    I.Result = operand();
    I.Sources[0] = operand();
    I.Sources[1] = operand();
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
    IsKnown = false;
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
      if (IsDouble || cutOut(Name, "_f32"))
        Name.insert(0, "f");
      const bool IsWide = cutOut(Name, "_x2") || IsDouble;
      takeUpdate(Name, IsWide);
    } else {
      Returns = cutPrefix(Name, "load_");
      I.Run = Returns ? runLoad : runStore;
      IsKnown &= Returns || cutPrefix(Name, "store_");
      takeElement(Name);
    }
    if (Returns)
      I.Result = operand();
    I.Sources[0] = operand();
    if (I.Run != runLoad)
      I.Sources[2] = operand();
    if (In == Access::Global)
      I.Sources[1] = operand();
    if (Name == "cmpswap") {
      I.Sources[2].Words /= 2;
      I.Sources[3] = I.Sources[2];
      I.Sources[3].Index += I.Sources[2].Words;
    }
  }

  /// The compiler uses buffers only for private memory.
  void decodeScratch(std::string Name) {
    I.Memory.In = Access::Private;
    I.Memory.Offsets[0] = Text.takeNumber("offset");
    Text.take("offen");
    const bool Loads = cutPrefix(Name, "load_");
    I.Run = Loads ? runLoad : runStore;
    IsKnown &= Loads || cutPrefix(Name, "store_");
    takeElement(Name);
    (Loads ? I.Result : I.Sources[2]) = operand();
    I.Sources[0] = operand();
    operand();
    I.Sources[1] = operand();
  }

  void decodeGroup(std::string Name) {
    I.Memory.In = Access::Group;
    I.Memory.Offsets[0] = Text.takeNumber("offset");
    const bool Loads = cutPrefix(Name, "read");
    if (!Loads && !cutPrefix(Name, "write"))
      return decodeGroupAtomic(Name);
    I.Run = Loads ? runLoad : runStore;
    I.Memory.IsPair = cutPrefix(Name, "2");
    const int Stride = cutPrefix(Name, "st64") ? 64 : 1;
    takeElement(Name.substr(1));
    if (I.Memory.IsPair) {
      I.Memory.Offsets[0] = Text.takeNumber("offset0") * Stride * I.Memory.Size;
      I.Memory.Offsets[1] = Text.takeNumber("offset1") * Stride * I.Memory.Size;
    }
    if (Loads)
      I.Result = operand();
    I.Sources[0] = operand();
    for (unsigned N = 0; !Loads && N <= I.Memory.IsPair; ++N)
      I.Sources[2 + N] = operand();
  }

  /// Such as max_rtn_i32, which elsewhere is smax.
  void decodeGroupAtomic(std::string Name) {
    if (cutOut(Name, "_rtn"))
      I.Result = operand();
    I.Sources[0] = operand();
    const bool IsWide = Name.ends_with("64");
    const char Kind = Name[Name.rfind('_') + 1];
    Name = Name.substr(0, Name.rfind('_'));
    if (Name == "cmpst") {
      Name = "cmpswap";
      I.Sources[3] = operand();
    } else if (Name == "wrxchg") {
      Name = "swap";
    } else if (Kind == 'f' || Name == "min" || Name == "max") {
      Name.insert(0, 1, Kind == 'i' ? 's' : Kind);
    }
    I.Sources[2] = operand();
    takeUpdate(Name, IsWide);
  }

  Assembly &Text;
  Instruction &I;
  size_t Next = 0;
  bool IsKnown = true;
};

} // namespace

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
  if (!Decoder(Text, I).decode())
    stop("the interpreter lacks the instruction '" + Text.Text + "'");
  return &(Decoded[Address] = I);
}

} // namespace fake_kfd
