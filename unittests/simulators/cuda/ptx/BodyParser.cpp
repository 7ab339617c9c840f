// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ptx/BodyParser.h"

#include "ptx/CodeOrder.h"
#include "ptx/Decoder.h"

namespace fakecuda::ptx {
namespace {

class BodyParser {
public:
  BodyParser(Lexer &In, SymbolTable &Symbols, Program &Module, Function &Parsed)
      : In(In), Symbols(Symbols), Module(Module), Parsed(Parsed),
        FrameEnd(Parsed.FrameSize) {}

  void parse() {
    In.expect("{");
    parseBlock();
    if (!Unresolved.empty())
      In.fail("unknown label '", Unresolved[0].Label, "'");
    Code.push_back({.Code = Opcode::Return});
    Parsed.Code = orderForConvergence(std::move(Code));
  }

private:
  using Labels = std::unordered_map<std::string_view, uint32_t>;
  struct LabelUse {
    std::string_view Label;
    size_t User, Target;
  };

  void parseBlock() {
    const uint32_t OuterEnd = FrameEnd;
    const size_t OuterUses = Unresolved.size();
    Labels Defined;
    Symbols.enterScope();
    while (!In.accept("}"))
      parseStatement(Defined);
    Symbols.leaveScope();
    FrameEnd = OuterEnd;

    size_t Kept = OuterUses;
    for (size_t Index = OuterUses; Index < Unresolved.size(); ++Index) {
      const LabelUse Use = Unresolved[Index];
      if (const auto Found = Defined.find(Use.Label); Found != Defined.end())
        Code[Use.User].Targets[Use.Target] = Found->second;
      else
        Unresolved[Kept++] = Use;
    }
    Unresolved.resize(Kept);
  }

  void parseStatement(Labels &Defined) {
    if (In.peek() == ".loc")
      return In.skipLine();
    Line = In.line();
    const std::string_view Word = In.take();
    if (Word == "{")
      return parseBlock();
    if (Word == ";")
      return;
    if (Word == ".pragma" || Word == ".callprototype" || Word == ".calltargets")
      return In.skipPast(";");
    if (Word.starts_with('.')) {
      parseDeclaration(Word);
    } else if (!In.accept(":")) {
      parseGuardedInstruction(Word);
    } else if (In.accept(".branchtargets")) {
      parseJumpTable(JumpTables[Word] = {});
    } else {
      Defined[Word] = Code.size();
      return;
    }
    In.expect(";");
  }

  void parseJumpTable(std::vector<std::string_view> &Table) {
    do
      Table.push_back(In.take());
    while (In.accept(","));
  }

  void parseDeclaration(std::string_view Space) {
    if (Space == ".reg")
      return parseRegisters(In.take());
    // Inline assembly often leaves out the space before the type.
    if (Space.starts_with(".reg."))
      return parseRegisters(Space.substr(4));
    if (Space == ".shared")
      return Symbols.defineShared(Declaration::parse(In), Module);
    if (Space != ".local" && Space != ".param")
      In.fail("unknown directive '", Space, "'");
    const FrameSlot Slot =
        Symbols.defineInFrame(Declaration::parse(In), Parsed, FrameEnd);
    if (Space == ".local")
      Parsed.LocalSize += Slot.Size;
  }

  void parseRegisters(std::string_view TypeName) {
    const std::optional<ScalarType> Type = typeNamed(TypeName.substr(1));
    if (!Type)
      In.fail("unknown type '", TypeName, "'");
    do {
      const std::string_view Name = In.take();
      const Symbol First = {
          Symbol::Register, {Parsed.NumRegisters}, Type->bytes()};
      uint32_t Count = 1;
      if (In.accept("<")) {
        Count = In.takeNumber();
        Symbols.defineRegisters(Name, First, Count);
        In.expect(">");
      } else {
        Symbols.define(Name, First);
      }
      Parsed.NumRegisters += Count * registersFor(First.Size);
    } while (In.accept(","));
  }

  /// Gives a register that holds the special one.
  uint32_t readSpecial(uint32_t Asked) {
    Code.push_back({.Code = Opcode::ReadSpecial,
                    .Asked = static_cast<Special>(Asked),
                    .Outputs = {Parsed.NumRegisters},
                    .Line = Line});
    return Parsed.NumRegisters++;
  }

  void parseValue(OperandGroup &Group) {
    if (In.atNumber()) {
      const Literal Number = In.takeLiteral();
      Group.push_back({{AlwaysZero, Number.Bits}, Number.FloatWidth});
      return;
    }
    const bool Negated = In.accept("!");
    Symbol Named = Symbols.lookUp(In.take());
    Named.Value.Addend += Negated;
    if (Named.Kind == Symbol::SpecialRegister)
      Named.Value.Number = readSpecial(Named.Index);
    if (Named.Kind == Symbol::SharedVariable)
      Parsed.SharedVariables.insert(Named.Index);
    if (Named.Kind == Symbol::Function) {
      Parsed.Callees.insert(Named.Index);
      Module.Functions[Named.Index].IsAddressTaken = true;
    }
    const bool IsRegister = Named.Kind == Symbol::Register;
    // Decoding replaces this mask, except in an address.
    if (IsRegister && Named.Size == 4)
      Named.Value.Mask = UINT32_MAX;
    Group.push_back({.Value = Named.Value, .IsRegister = IsRegister});
    if (IsRegister && registersFor(Named.Size) == 2)
      Group.push_back({.Value = {Named.Value.Number + 1}, .IsRegister = true});
  }

  OperandGroup parseOperandGroup() {
    OperandGroup Group;
    const bool IsAddress = In.accept("["), IsList = In.accept("{");
    do
      parseValue(Group);
    while (In.accept(IsList ? "," : "|"));
    if (In.accept("+") || In.peek() == "-")
      Group[0].Value.Addend += In.takeNumber();
    if (IsAddress || IsList)
      In.expect(IsList ? "}" : "]");
    return Group;
  }

  Operand parseScalar(ScalarType Type) {
    OperandGroup Group;
    parseValue(Group);
    Group[0].Value.readAs(Type);
    return Group[0].Value;
  }

  Instruction parseCall() {
    const auto SlotOfName = [&] {
      const Symbol Named = Symbols.lookUp(In.take());
      if (Named.Kind != Symbol::FrameVariable)
        In.fail("the simulator passes arguments in .param variables only");
      return FrameSlot{static_cast<uint32_t>(Named.Value.Addend), Named.Size};
    };
    Instruction I = {.Code = Opcode::Call};
    I.Results = parseSlots(In, SlotOfName);
    In.accept(",");
    const Symbol Callee = Symbols.lookUp(In.take());
    if (Callee.Kind == Symbol::Function)
      Parsed.Callees.insert(Callee.Index);
    else
      Parsed.CallsIndirectly = true;
    I.Inputs = {Callee.Value};
    In.accept(",");
    I.Arguments = parseSlots(In, SlotOfName);
    while (In.peek() != ";") // The prototype of an indirect call.
      In.take();
    return I;
  }

  void addTarget(Instruction &I, std::string_view Label) {
    Unresolved.push_back({Label, Code.size(), I.Targets.size()});
    I.Targets.emplace_back();
  }

  Instruction parseBranchByIndex() {
    Instruction I = {.Code = Opcode::BranchByIndex,
                     .Inputs = {parseScalar({32})}};
    In.expect(",");
    const auto Table = JumpTables.find(In.peek());
    if (Table == JumpTables.end())
      In.fail("unknown list of targets '", In.peek(), "'");
    In.take();
    for (const std::string_view Label : Table->second)
      addTarget(I, Label);
    return I;
  }

  Instruction parseInstruction(std::string_view Mnemonic) {
    // Lanes that agree need no promise that they do.
    if (Mnemonic.ends_with(".uni"))
      Mnemonic.remove_suffix(4);
    if (Mnemonic == "call")
      return parseCall();
    if (Mnemonic == "brx.idx")
      return parseBranchByIndex();
    if (Mnemonic == "bra") {
      Instruction I = {.Code = Opcode::Branch};
      addTarget(I, In.take());
      return I;
    }
    std::vector<OperandGroup> Operands;
    if (In.peek() != ";") {
      do
        Operands.push_back(parseOperandGroup());
      while (In.accept(","));
    }
    std::optional<Instruction> Decoded = decode(Mnemonic, Operands);
    if (!Decoded)
      In.fail("the simulator does not know the instruction '", Mnemonic,
              "' with these operands");
    return std::move(*Decoded);
  }

  void parseGuardedInstruction(std::string_view Word) {
    std::optional<Operand> Guard;
    if (Word == "@") {
      Guard = parseScalar({1});
      if (Guard->Number == AlwaysZero)
        In.fail("a guard must be a register");
      Word = In.take();
    }
    Instruction I = parseInstruction(Word);
    I.Guard = Guard.value_or(I.Guard);
    I.Line = Line;
    Code.push_back(std::move(I));
  }

  Lexer &In;
  SymbolTable &Symbols;
  Program &Module;
  Function &Parsed;
  /// The variables of a block that has ended give up their room.
  uint32_t FrameEnd;
  unsigned Line = 0;
  std::vector<Instruction> Code;
  std::vector<LabelUse> Unresolved;
  std::unordered_map<std::string_view, std::vector<std::string_view>>
      JumpTables;
};

} // namespace

void parseBody(Lexer &In, SymbolTable &Symbols, Program &Module,
               Function &Parsed) {
  BodyParser(In, Symbols, Module, Parsed).parse();
}

} // namespace fakecuda::ptx
