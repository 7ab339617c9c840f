// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads a module's declarations and functions, and resolves their names.

#include "ptx/Decoder.h"
#include "ptx/Layout.h"
#include "ptx/Lexer.h"

#include <algorithm>
#include <cstring>

namespace fakecuda::ptx {
namespace {

struct Symbol {
  Operand Value;
  uint32_t Size = 0;
};
using Scope = std::map<std::string, Symbol, std::less<>>;

struct Declaration {
  std::string_view Name;
  uint32_t Alignment = 0, ElementSize = 0, Count = 1;

  uint32_t size() const { return ElementSize * Count; }
  FrameSlot placeAt(uint32_t &End) const {
    const uint32_t Step = std::max({Alignment, ElementSize, 1U});
    const uint32_t Offset = (End + Step - 1) / Step * Step;
    End = Offset + size();
    return {Offset, size()};
  }
};

Scope predefinedSymbols() {
  Scope Names = {
      {"%laneid", {{Operand::Register, LaneId}}},
      {"%warpid", {{Operand::Register, WarpId}}},
      {"%dynamic_smem_size", {{Operand::Register, DynamicSharedSize}}},
      {"_", {{Operand::Register, Discarded}}},
      {"WARP_SZ", {{Operand::Immediate, WarpSize}}}};
  for (auto [Name, First] : {std::pair("%tid.", ThreadId),
                             {"%ntid.", BlockShape},
                             {"%ctaid.", BlockId},
                             {"%nctaid.", GridShape}})
    for (unsigned Axis = 0; Axis < 3; ++Axis)
      Names[concat(Name, "xyz"[Axis])] = {{Operand::Register, First + Axis}};
  return Names;
}

class Parser {
public:
  Parser(std::string_view Text, const AllocateVariableFn &Allocate)
      : In(Text), Allocate(Allocate), Scopes({predefinedSymbols()}) {}

  Program parseModule() {
    parseHeader();
    while (!In.peek().empty())
      parseTopLevel();
    for (const Function &F : Module.Functions)
      for (uint32_t Callee : F.Callees)
        if (!Module.Functions[Callee].IsDefined)
          In.fail("unresolved function '", Module.Functions[Callee].Name, "'");
    layOutFrames(Module);
    return std::move(Module);
  }

private:
  void parseHeader() {
    In.expect(".version");
    const std::string_view Version = In.take();
    if (Version.size() != 3)
      In.fail("'", Version, "' is not a version");
    Module.Version = (Version[0] - '0') * 10 + Version[2] - '0';
    In.expect(".target");
    const std::string_view Target = In.take();
    if (!Target.starts_with("sm_"))
      In.fail("'", Target, "' is not a target");
    Module.Architecture =
        std::strtoul(std::string(Target.substr(3)).c_str(), nullptr, 10);
    while (In.accept(","))
      In.take();
    In.expect(".address_size");
    In.expect("64");
  }

  void parseTopLevel() {
    if (In.peek() == ".file")
      return In.skipLine();
    const std::string_view Word = In.take();
    if (Word == ".visible" || Word == ".weak" || Word == ".extern" ||
        Word == ".common")
      return;
    if (Word == ".section")
      return In.skipPast("}");
    if (Word == ".entry" || Word == ".func")
      return parseFunction(Word == ".entry");
    if (Word == ".global" || Word == ".const")
      return parseGlobal();
    if (Word == ".shared")
      return parseShared();
    In.fail("unknown directive '", Word, "'");
  }

  const Symbol &lookUp(std::string_view Name) const {
    for (size_t Depth = Scopes.size(); Depth-- > 0;)
      if (auto Found = Scopes[Depth].find(Name); Found != Scopes[Depth].end())
        return Found->second;
    In.fail("unknown symbol '", Name, "'");
  }

  void define(std::string_view Name, Symbol Meaning) {
    Scopes.back()[std::string(Name)] = Meaning;
  }

  Declaration parseDeclaration() {
    Declaration Result;
    bool DescribesPointee = false;
    while (In.peek().starts_with('.')) {
      const std::string_view Word = In.take();
      DescribesPointee |= Word == ".ptr";
      if (Word == ".align") {
        const uint32_t Alignment = In.takeNumber();
        if (!DescribesPointee)
          Result.Alignment = Alignment;
      } else if (auto Type = typeNamed(Word.substr(1))) {
        Result.ElementSize = Type->bytes();
      } else if (!DescribesPointee) {
        In.fail("unknown type '", Word, "'");
      }
    }
    Result.Name = In.take();
    while (In.accept("[")) {
      Result.Count *= In.peek() == "]" ? 0 : In.takeNumber();
      In.expect("]");
    }
    return Result;
  }

  uint64_t parseConstant() {
    if (In.atNumber())
      return In.takeNumber();
    const bool Generic = In.accept("generic") && In.accept("(");
    const uint64_t Address = lookUp(In.take()).Value.Value;
    if (Generic)
      In.expect(")");
    return In.accept("+") ? Address + In.takeNumber() : Address;
  }

  void parseGlobal() {
    const Declaration Variable = parseDeclaration();
    const Region Storage = Allocate(std::max(Variable.size(), 1U));
    std::memset(Storage.Bytes, 0, Storage.Size);
    Module.Variables[std::string(Variable.Name)] = Storage;
    define(Variable.Name, {{Operand::Immediate, Storage.Address}});
    if (In.accept("=")) {
      const bool IsList = In.accept("{");
      uint32_t Index = 0;
      do {
        const uint64_t Value = parseConstant();
        if (Index == Variable.Count)
          In.fail("too many values for '", Variable.Name, "'");
        std::memcpy(Storage.Bytes + Index++ * Variable.ElementSize, &Value,
                    Variable.ElementSize);
      } while (In.accept(","));
      if (IsList)
        In.expect("}");
    }
    In.expect(";");
  }

  void parseShared() {
    const Declaration Variable = parseDeclaration();
    In.expect(";");
    const size_t Index = Variable.Count ? Module.SharedSizes.size() : 0;
    if (Index != 0)
      Module.SharedSizes.push_back(Variable.size());
    define(Variable.Name,
           {{Operand::Immediate, SharedWindow + Index * SharedStride}});
  }

  FrameSlot parseFrameVariable() {
    const Declaration Variable = parseDeclaration();
    const FrameSlot Slot = Variable.placeAt(Current.FrameSize);
    define(Variable.Name, {{Operand::FrameOffset, Slot.Offset}, Slot.Size});
    return Slot;
  }

  FrameSlot parseKernelParameter(uint32_t &End) {
    const Declaration Variable = parseDeclaration();
    const FrameSlot Slot = Variable.placeAt(End);
    define(Variable.Name,
           {{Operand::Immediate, ParameterWindow + Slot.Offset}});
    return Slot;
  }

  template <typename Fn> std::vector<FrameSlot> parseSlots(Fn ParseOne) {
    std::vector<FrameSlot> Slots;
    if (!In.accept("(") || In.accept(")"))
      return Slots;
    do
      Slots.push_back(ParseOne());
    while (In.accept(","));
    In.expect(")");
    return Slots;
  }

  std::vector<FrameSlot> parseParameters() {
    uint32_t End = 0;
    return parseSlots([&] {
      In.expect(".param");
      return Current.IsKernel ? parseKernelParameter(End)
                              : parseFrameVariable();
    });
  }

  void parseTuning() {
    while (In.peek().starts_with('.')) {
      const std::string_view Word = In.take();
      std::array<uint32_t, 3> Shape = {1, 1, 1};
      for (unsigned Axis = 0; Axis < 3 && In.atNumber(); ++Axis) {
        Shape[Axis] = In.takeNumber();
        In.accept(",");
      }
      if (Word == ".maxntid" || Word == ".reqntid")
        Current.MaxThreads = Shape[0] * Shape[1] * Shape[2];
      if (Word == ".reqntid")
        Current.RequiredShape = Shape;
    }
  }

  void parseFunction(bool IsKernel) {
    Current = {.IsKernel = IsKernel};
    Scopes.emplace_back();
    Current.Results = parseParameters();
    Current.Name = In.take();
    const Symbol Address = {
        {Operand::Immediate, FunctionWindow + Module.Functions.size()}};
    auto [Entry, IsNew] = Scopes.front().emplace(Current.Name, Address);
    const uint64_t Index = Entry->second.Value.Value - FunctionWindow;
    if (IsNew)
      Module.Functions.emplace_back();
    if (Index >= Module.Functions.size() || Module.Functions[Index].IsDefined)
      In.fail("'", Current.Name, "' is defined twice");
    Current.Parameters = parseParameters();
    parseTuning();
    if (!In.accept(";"))
      parseBody();
    Scopes.pop_back();
    Module.Functions[Index] = std::move(Current);
  }

  void parseBody() {
    Current.IsDefined = true;
    Current.Begin = Module.Code.size();
    In.expect("{");
    parseBlock();
    Module.Code.push_back({.Code = Opcode::Return});
    Current.End = Module.Code.size();
    for (auto [Branch, Label] : Branches) {
      if (!Labels.contains(Label))
        In.fail("unknown label '", Label, "'");
      Module.Code[Branch].Offset = Labels[Label];
    }
    Branches.clear();
    Labels.clear();
  }

  void parseBlock() {
    Scopes.emplace_back();
    while (!In.accept("}"))
      parseStatement();
    Scopes.pop_back();
  }

  void parseRegisters() {
    while (In.peek().starts_with('.'))
      In.take();
    const auto Add = [&](std::string_view Name) {
      define(Name, {{Operand::Register,
                     NumSpecialRegisters + Current.NumRegisters++}});
    };
    do {
      const std::string Name(In.take());
      if (!In.accept("<")) {
        Add(Name);
        continue;
      }
      for (uint64_t Index = In.takeNumber(); Index-- > 0;)
        Add(Name + std::to_string(Index));
      In.expect(">");
    } while (In.accept(","));
    In.expect(";");
  }

  void parseStatement() {
    if (In.peek() == ".loc")
      return In.skipLine();
    const unsigned Line = In.line();
    std::string_view Word = In.take();
    if (Word == "{")
      return parseBlock();
    if (Word == ".reg")
      return parseRegisters();
    if (Word == ".shared")
      return parseShared();
    if (Word == ".pragma" || Word == ".callprototype")
      return In.skipPast(";");
    if (Word == ".local" || Word == ".param") {
      parseFrameVariable();
      return In.expect(";");
    }
    if (In.accept(":")) {
      Labels[Word] = Module.Code.size();
      return;
    }

    Operand Guard = {Operand::Immediate, 1};
    bool GuardValue = true;
    if (Word == "@") {
      GuardValue = !In.accept("!");
      Guard = parseValue();
      Word = In.take();
    }
    Instruction I = parseInstruction(Word);
    In.expect(";");
    I.Guard = Guard;
    I.GuardValue = GuardValue;
    I.Line = Line;
    Module.Code.push_back(std::move(I));
  }

  Operand parseValue() {
    if (In.atNumber())
      return {Operand::Immediate, In.takeNumber()};
    const Operand Value = lookUp(In.take()).Value;
    if (Value.Kind != Operand::Immediate)
      return Value;
    if (Value.Value - SharedWindow < WindowSize)
      Current.SharedVariables.insert((Value.Value - SharedWindow) /
                                     SharedStride);
    if (Value.Value - FunctionWindow < WindowSize)
      Current.Callees.insert(Value.Value - FunctionWindow);
    return Value;
  }

  OperandGroup parseOperandGroup() {
    OperandGroup Group;
    const bool IsAddress = In.accept("["), IsList = In.accept("{");
    do
      Group.Values.push_back(parseValue());
    while (In.accept(IsList ? "," : "|"));
    const uint64_t Addend = In.accept("+") ? In.takeNumber() : 0;
    if (IsAddress)
      Group.Displacement = Addend;
    else if (Group.Values[0].Kind != Operand::Register)
      Group.Values[0].Value += Addend;
    if (IsAddress || IsList)
      In.expect(IsList ? "}" : "]");
    return Group;
  }

  Instruction parseCall() {
    const auto SlotOfName = [&] {
      const Symbol &Found = lookUp(In.take());
      if (Found.Value.Kind != Operand::FrameOffset)
        In.fail("the simulator passes arguments in .param variables only");
      return FrameSlot{static_cast<uint32_t>(Found.Value.Value), Found.Size};
    };
    Instruction I = {.Code = Opcode::Call};
    I.Results = parseSlots(SlotOfName);
    In.accept(",");
    I.Inputs = {parseValue()};
    In.accept(",");
    I.Arguments = parseSlots(SlotOfName);
    while (In.peek() != ";") // The prototype of an indirect call.
      In.take();
    return I;
  }

  Instruction parseInstruction(std::string_view Mnemonic) {
    if (Mnemonic == "call" || Mnemonic == "call.uni")
      return parseCall();
    if (Mnemonic == "bra" || Mnemonic == "bra.uni") {
      Branches.emplace_back(Module.Code.size(), In.take());
      return {.Code = Opcode::Branch};
    }
    std::vector<OperandGroup> Operands;
    if (In.peek() != ";") {
      do {
        if (In.accept("%globaltimer") || In.accept("%clock64") ||
            In.accept("%clock"))
          return {.Code = Opcode::Clock, .Outputs = Operands.at(0).Values};
        Operands.push_back(parseOperandGroup());
      } while (In.accept(","));
    }
    std::optional<Instruction> Decoded = decode(Mnemonic, Operands);
    if (!Decoded)
      In.fail("the simulator does not know the instruction '", Mnemonic,
              "' with these operands");
    return std::move(*Decoded);
  }

  Lexer In;
  const AllocateVariableFn &Allocate;
  Program Module;
  std::vector<Scope> Scopes;
  Function Current;
  std::map<std::string_view, uint32_t> Labels;
  std::vector<std::pair<uint32_t, std::string_view>> Branches;
};

} // namespace

Program parse(std::string_view Text, const AllocateVariableFn &Allocate) {
  return Parser(Text, Allocate).parseModule();
}

} // namespace fakecuda::ptx
