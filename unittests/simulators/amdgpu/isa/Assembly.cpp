// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "isa/Assembly.h"

#include "Complaints.h"
#include "Topology.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <dlfcn.h>
#include <llvm-c/Disassembler.h>
#include <mutex>

namespace fake_kfd {
namespace {

/// Of gfx942 the interpreter knows what the library's own kernels need.
std::string processor() {
  const unsigned Version = gfxVersion();
  if (Version < Gfx90a)
    return "gfx90" + std::to_string(Version % 10);
  return Version == Gfx90a ? "gfx90a" : "gfx942";
}

/// Opened late and privately: most processes that preload the simulator run no
/// kernel, and some hold another LLVM.
class Disassembler {
public:
  Disassembler() {
    for (const char *Part : {"TargetInfo", "TargetMC", "Disassembler"})
      find<void()>(std::string("LLVMInitializeAMDGPU") + Part)();
    Context = find<decltype(LLVMCreateDisasmCPU)>("LLVMCreateDisasmCPU")(
        "amdgcn-amd-amdhsa", processor().c_str(), nullptr, 0, nullptr, nullptr);
  }

  size_t read(std::span<const char> Code, std::span<char> Text) {
    const std::lock_guard Held(Lock);
    return Read(Context,
                reinterpret_cast<uint8_t *>(const_cast<char *>(Code.data())),
                Code.size(), 0, Text.data(), Text.size());
  }

private:
  template <typename Fn> Fn *find(const std::string &Name) {
    void *Found = Library ? dlsym(Library, Name.c_str()) : nullptr;
    if (!Found)
      stop("cannot get " + Name + " from " FAKE_KFD_LLVM);
    return reinterpret_cast<Fn *>(Found);
  }

  void *Library = dlopen(FAKE_KFD_LLVM, RTLD_LAZY | RTLD_LOCAL);
  decltype(LLVMDisasmInstruction) *Read =
      find<decltype(LLVMDisasmInstruction)>("LLVMDisasmInstruction");
  LLVMDisasmContextRef Context;
  std::mutex Lock;
};

bool unwrap(std::string_view &Text, std::string_view Before,
            std::string_view After) {
  if (!Text.starts_with(Before) || !Text.ends_with(After))
    return false;
  Text = Text.substr(Before.size(), Text.size() - Before.size() - After.size());
  return true;
}

std::optional<Operand> parseRegister(std::string_view Text) {
  constexpr std::pair<std::string_view, uint16_t> Pairs[] = {
      {"vcc", Vcc}, {"exec", Exec}, {"flat_scratch", 102}};
  for (auto [Name, Index] : Pairs)
    if (std::string_view Rest = Text; unwrap(Rest, Name, ""))
      return Operand{Operand::Scalar, static_cast<uint8_t>(1 + Rest.empty()),
                     static_cast<uint16_t>(Index + (Rest == "_hi"))};
  if (Text == "m0")
    return Operand{Operand::Scalar, 1, M0};
  if (Text == "src_scc")
    return Operand{Operand::Scalar, 1, Scc};

  const char File = Text[0];
  Text.remove_prefix(1);
  unwrap(Text, "[", "]");
  if ((File != 's' && File != 'v' && File != 'a') || Text.empty() ||
      Text.find_first_not_of("0123456789:") != std::string_view::npos)
    return std::nullopt;
  const int First = std::stoi(std::string(Text));
  const int Last = std::stoi(std::string(Text.substr(Text.find(':') + 1)));
  return Operand{
      File == 's' ? Operand::Scalar : Operand::Vector,
      static_cast<uint8_t>(Last - First + 1),
      static_cast<uint16_t>(First + (File == 'a' ? FirstAccumulator : 0))};
}

uint64_t parseNumber(const std::string &Text, Type As) {
  if (Text.find('.') == std::string::npos) {
    const uint64_t Value = std::strtoull(Text.c_str(), nullptr, 0);
    // A literal is the upper half of a double.
    const bool IsHalf = Text.starts_with("0x") && Value >> 32 == 0;
    return As == Type::F64 && IsHalf ? Value << 32 : Value;
  }
  double Value = 0;
  std::from_chars(Text.data(), Text.data() + Text.size(), Value);
  if (As == Type::F16 || As == Type::F16x2)
    return std::bit_cast<uint16_t>(static_cast<_Float16>(Value));
  return bitsOf(As) == 64 ? std::bit_cast<uint64_t>(Value)
                          : std::bit_cast<uint32_t>(static_cast<float>(Value));
}

std::optional<Operand> parseOperand(std::string_view Text, Type As) {
  const auto IsNumber = [&] {
    return std::isdigit(Text[Text.starts_with('-')]) != 0;
  };
  const bool Negated =
      unwrap(Text, "neg(", ")") || (!IsNumber() && unwrap(Text, "-", ""));
  const bool Absolute = unwrap(Text, "|", "|");
  const bool ExtendsSign = unwrap(Text, "sext(", ")");
  unwrap(Text, "lit(", ")");
  std::optional<Operand> Found = Operand{Operand::Constant};
  if (IsNumber())
    Found->Value = parseNumber(std::string(Text), As);
  else if (Text == "src_shared_base")
    Found->Value = GroupAperture;
  else if (Text == "src_private_base")
    Found->Value = PrivateAperture;
  else if (Text != "off")
    Found = parseRegister(Text);
  if (Found) {
    Found->Negated = Negated;
    Found->Absolute = Absolute;
    Found->ExtendsSign = ExtendsSign;
  }
  return Found;
}

/// Takes a word. What stands in parentheses is part of it.
std::string takeWord(std::string_view &Text) {
  Text.remove_prefix(std::min(Text.find_first_not_of(" \t"), Text.size()));
  size_t Length = 0;
  for (int Depth = 0;
       Length < Text.size() && (Depth > 0 || Text[Length] != ' '); ++Length)
    Depth += (Text[Length] == '(') - (Text[Length] == ')');
  std::string Word(Text.substr(0, Length));
  Text.remove_prefix(Length);
  return Word;
}

/// Some immediates are printed as their fields, and are easier read as bits.
void replaceFields(std::string &Word, std::string_view Name,
                   std::span<const char> Code) {
  uint16_t Immediate = 0;
  std::memcpy(&Immediate, Code.data(), sizeof(Immediate));
  if (Name == "s_set_gpr_idx_on")
    Immediate >>= 8;
  for (const char *Form : {"hwreg(", "gpr_idx(", "swizzle("})
    if (const size_t Start = Word.find(Form); Start != std::string::npos)
      Word.replace(Start, std::string::npos, std::to_string(Immediate));
}

} // namespace

Assembly Assembly::of(std::span<const char> Code) {
  static auto &Reader = *new Disassembler;
  char Text[256] = {};
  Assembly Found;
  Found.Size = Reader.read(Code, Text);
  Found.Text = Text + (Text[0] == '\t');
  std::string_view Rest = Text;
  Found.Name = takeWord(Rest);
  Found.ShiftsLanes = Found.Name.ends_with("_dpp");
  for (const char *Encoding : {"_e32", "_e64", "_sdwa", "_dpp"})
    if (Found.Name.ends_with(Encoding))
      Found.Name.erase(Found.Name.rfind('_'));

  bool IsOperand = true;
  for (std::string Word; !(Word = takeWord(Rest)).empty();) {
    const bool MoreFollow = Word.ends_with(',');
    if (MoreFollow)
      Word.pop_back();
    if (Word.ends_with(')'))
      replaceFields(Word, Found.Name, Code);
    if (const size_t Colon = std::min(Word.find(':'), Word.size()); IsOperand)
      Found.Operands.push_back(Word);
    else
      Found.Modifiers[Word.substr(0, Colon)] =
          Word.substr(std::min(Colon + 1, Word.size()));
    IsOperand = MoreFollow;
  }
  return Found;
}

Operand Assembly::takeOperand(Type As) {
  std::optional<Operand> Found;
  if (hasOperandsLeft())
    Found = parseOperand(Operands[NumTaken++], As);
  IsKnown &= Found.has_value();
  return Found.value_or(Operand());
}

std::optional<std::string> Assembly::take(const std::string &Modifier) {
  const auto Taken = Modifiers.extract(Modifier);
  return Taken ? std::optional(Taken.mapped()) : std::nullopt;
}

long Assembly::takeNumber(const std::string &Modifier) {
  return std::strtol(take(Modifier).value_or("0").c_str(), nullptr, 0);
}

std::optional<unsigned> Assembly::takeBits(const std::string &Modifier) {
  const std::optional<std::string> List = take(Modifier);
  if (!List)
    return std::nullopt;
  unsigned Bits = 0;
  for (size_t At = 1; At < List->size(); At += 2)
    Bits |= ((*List)[At] == '1') << At / 2;
  return Bits;
}

} // namespace fake_kfd
