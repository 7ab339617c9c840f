// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads a module's variables and the heads of its functions.

#include "ptx/BodyParser.h"
#include "ptx/CallGraph.h"

#include <cstring>

namespace fakecuda::ptx {
namespace {

struct SystemCallInfo {
  std::string_view Name;
  SystemCall Service;
  size_t NumParameters;
};
constexpr SystemCallInfo SystemCalls[] = {
    {"vprintf", SystemCall::Print, 2},
    {"__assertfail", SystemCall::FailAssertion, 5},
    {"malloc", SystemCall::Allocate, 1},
    {"free", SystemCall::Free, 1}};

class Parser {
public:
  Parser(std::string_view Text, const AllocateVariableFn &Allocate)
      : In(Text), Allocate(Allocate), Symbols(In) {}

  Program parseModule() {
    parseHeader();
    while (!In.peek().empty())
      parseTopLevel();
    link();
    sumUpKernels(Module);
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
    if (Word == ".pragma")
      return In.skipPast(";");
    if (Word == ".entry" || Word == ".func")
      return parseFunction(Word == ".entry");
    if (Word == ".global" || Word == ".const")
      parseGlobal(Word == ".const");
    else if (Word == ".shared")
      Symbols.defineShared(Declaration::parse(In), Module);
    else if (Word == ".alias")
      parseAlias();
    else
      In.fail("unknown directive '", Word, "'");
    In.expect(";");
  }

  uint64_t parseAddress() {
    const bool Generic = In.accept("generic") && In.accept("(");
    const Symbol Named = Symbols.lookUp(In.take());
    uint64_t Address = Named.Value.Addend;
    if (Named.Kind == Symbol::Function)
      Module.Functions[Named.Index].IsAddressTaken = true;
    if (Generic && Named.Kind == Symbol::SharedVariable)
      Address += GenericOffset;
    if (Generic)
      In.expect(")");
    return In.accept("+") || In.atNumber() ? Address + In.takeNumber()
                                           : Address;
  }

  uint64_t parseInitialValue(ScalarType Type) {
    if (!In.atNumber())
      return parseAddress();
    const uint64_t Number = In.takeLiteral().bitsAs(Type);
    if (Number == 0 || !In.accept("("))
      return Number;
    // A mask picks one byte of an address in a packed structure.
    const uint64_t Address = parseAddress();
    In.expect(")");
    return (Address & Number) >> std::countr_zero(Number);
  }

  void parseGlobal(bool IsConstant) {
    const Declaration Variable = Declaration::parse(In);
    const Region Storage = Allocate(std::max(Variable.size(), 1U));
    std::memset(Storage.Bytes, 0, Storage.Size);
    Module.Variables[std::string(Variable.Name)] = Storage;
    if (IsConstant)
      Module.Constants.push_back(Storage);
    Symbols.define(Variable.Name,
                   {Symbol::Constant, {AlwaysZero, Storage.Address}});
    if (!In.accept("="))
      return;
    const bool IsList = In.accept("{");
    const size_t Size = Variable.Type.bytes();
    for (uint32_t Index = 0; In.peek() != "}"; ++Index) {
      const uint64_t Value = parseInitialValue(Variable.Type);
      if (Index == Variable.Count)
        In.fail("too many values for '", Variable.Name, "'");
      std::memcpy(Storage.Bytes + Index * Size, &Value,
                  std::min(Size, sizeof(Value)));
      if (!In.accept(","))
        break;
    }
    if (IsList)
      In.expect("}");
  }

  Function &parseFunctionName() {
    const Symbol Named = Symbols.lookUp(In.peek());
    if (Named.Kind != Symbol::Function)
      In.fail("'", In.peek(), "' is not a function");
    In.take();
    return Module.Functions[Named.Index];
  }

  void parseAlias() {
    Function &Alias = parseFunctionName();
    In.expect(",");
    const bool IsAddressTaken = Alias.IsAddressTaken;
    Alias = parseFunctionName();
    Alias.IsAddressTaken = IsAddressTaken;
  }

  FrameSlot parseParameter(Function &Owner, uint32_t &End) {
    In.expect(".param");
    const Declaration Variable = Declaration::parse(In);
    if (Owner.IsKernel) {
      const FrameSlot Slot = Variable.placeAt(End);
      Symbols.define(
          Variable.Name,
          {Symbol::Constant, {AlwaysZero, ParameterWindow + Slot.Offset}});
      return Slot;
    }
    if (Variable.Count != 0)
      return Symbols.defineInFrame(Variable, Owner, End);
    Symbols.define(Variable.Name, {Symbol::Constant, {VariadicAddress}});
    return {0, 0};
  }

  std::vector<FrameSlot> parseParameters(Function &Owner, uint32_t &End) {
    return parseSlots(In, [&] { return parseParameter(Owner, End); });
  }

  void parseTuning(Function &Tuned) {
    while (In.peek().starts_with('.')) {
      const std::string_view Word = In.take();
      std::array<uint32_t, 3> Shape = {1, 1, 1};
      for (unsigned Axis = 0; Axis < 3 && In.atNumber(); ++Axis) {
        Shape[Axis] = In.takeNumber();
        In.accept(",");
      }
      if (Word == ".maxntid" || Word == ".reqntid")
        Tuned.MaxThreads = Shape[0] * Shape[1] * Shape[2];
      if (Word == ".reqntid")
        Tuned.RequiredShape = Shape;
    }
  }

  uint32_t declareFunction(std::string_view Name) {
    const uint32_t Next = Module.Functions.size();
    const Symbol Known = Symbols.declareInModule(
        Name, {.Kind = Symbol::Function,
               .Value = {AlwaysZero, FunctionWindow + Next * FunctionStride},
               .Index = Next});
    if (Known.Index == Next)
      Module.Functions.emplace_back();
    if (Known.Kind != Symbol::Function ||
        Module.Functions[Known.Index].isDefined())
      In.fail("'", Name, "' is defined twice");
    return Known.Index;
  }

  void parseFunction(bool IsKernel) {
    Function Parsed = {.IsKernel = IsKernel};
    uint32_t End = 0;
    Symbols.enterScope();
    Parsed.Results = parseParameters(Parsed, End);
    Parsed.Name = In.peek();
    const uint32_t Index = declareFunction(In.take());
    Parsed.Parameters = parseParameters(Parsed, End);
    parseTuning(Parsed);
    if (!In.accept(";"))
      parseBody(In, Symbols, Module, Parsed);
    Symbols.leaveScope();
    Parsed.IsAddressTaken = Module.Functions[Index].IsAddressTaken;
    Module.Functions[Index] = std::move(Parsed);
  }

  void link() {
    for (Function &F : Module.Functions)
      for (const auto &[Name, Service, NumParameters] : SystemCalls)
        if (!F.isDefined() && F.Name == Name &&
            F.Parameters.size() == NumParameters)
          F.Service = Service;
    for (const Function &F : Module.Functions)
      for (const uint32_t Callee : F.Callees)
        if (!Module.Functions[Callee].isDefined())
          In.fail("unresolved function '", Module.Functions[Callee].Name, "'");
  }

  Lexer In;
  const AllocateVariableFn &Allocate;
  SymbolTable Symbols;
  Program Module;
};

} // namespace

Program parse(std::string_view Text, const AllocateVariableFn &Allocate) {
  return Parser(Text, Allocate).parseModule();
}

} // namespace fakecuda::ptx
