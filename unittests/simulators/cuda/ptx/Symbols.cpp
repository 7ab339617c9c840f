// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ptx/Symbols.h"

#include "Limits.h"

#include <charconv>

namespace fakecuda::ptx {
namespace {

constexpr std::pair<std::array<std::string_view, 3>, Special> SpecialVectors[] =
    {{{"%tid.x", "%tid.y", "%tid.z"}, Special::ThreadId},
     {{"%ntid.x", "%ntid.y", "%ntid.z"}, Special::BlockShape},
     {{"%ctaid.x", "%ctaid.y", "%ctaid.z"}, Special::BlockId},
     {{"%nctaid.x", "%nctaid.y", "%nctaid.z"}, Special::GridShape}};

constexpr std::pair<std::string_view, Special> SpecialScalars[] = {
    {"%laneid", Special::LaneId},
    {"%warpid", Special::WarpId},
    {"%lanemask_lt", Special::LanesBelow},
    {"%lanemask_le", Special::LanesUpTo},
    {"%lanemask_eq", Special::OwnLane},
    {"%lanemask_ge", Special::LanesFrom},
    {"%lanemask_gt", Special::LanesAbove},
    {"%smid", Special::Multiprocessor},
    {"%dynamic_smem_size", Special::DynamicSharedSize},
    {"%total_smem_size", Special::TotalSharedSize},
    {"%clock", Special::Clock},
    {"%clock_hi", Special::ClockHigh},
    {"%clock64", Special::Clock},
    {"%globaltimer", Special::Clock},
    {"%globaltimer_lo", Special::Clock},
    {"%globaltimer_hi", Special::ClockHigh}};

constexpr std::pair<std::string_view, uint64_t> MachineConstants[] = {
    {"WARP_SZ", WarpSize},
    {"%nsmid", limits::Multiprocessors},
    {"%nwarpid", limits::ThreadsPerMultiprocessor / WarpSize}};

} // namespace

Declaration Declaration::parse(Lexer &In) {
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
      Result.Type = *Type;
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

FrameSlot Declaration::placeAt(uint32_t &End) const {
  const uint32_t Offset = alignUp(End, alignment());
  End = Offset + size();
  return {Offset, size()};
}

SymbolTable::SymbolTable(const Lexer &In) : In(In), Scopes(1) {
  const auto DefineSpecial = [&](std::string_view Name, Special First,
                                 uint32_t Axis) {
    define(Name, {.Kind = Symbol::SpecialRegister,
                  .Index = static_cast<uint32_t>(First) + Axis});
  };
  for (const auto &[Names, First] : SpecialVectors)
    for (uint32_t Axis = 0; Axis < 3; ++Axis)
      DefineSpecial(Names[Axis], First, Axis);
  for (const auto &[Name, Meaning] : SpecialScalars)
    DefineSpecial(Name, Meaning, 0);
  for (const auto &[Name, Value] : MachineConstants)
    define(Name, {Symbol::Constant, {AlwaysZero, Value}});
  define("_", {Symbol::Register, {Discarded}, 8});
}

void SymbolTable::define(std::string_view Name, Symbol Meaning) {
  Scopes.back().Names[Name] = Meaning;
}

Symbol SymbolTable::declareInModule(std::string_view Name, Symbol Meaning) {
  return Scopes.front().Names.emplace(Name, Meaning).first->second;
}

void SymbolTable::defineRegisters(std::string_view Prefix, Symbol First,
                                  uint32_t Count) {
  Scopes.back().Ranges[Prefix] = {First, Count};
}

void SymbolTable::defineShared(const Declaration &Variable, Program &Module) {
  const uint32_t Index = Variable.Count ? Module.SharedSizes.size() : 0;
  const uint64_t Address = SharedWindow + Index * SharedStride;
  if (Address >= EndOfWindows)
    In.fail("the simulator has no room for more shared variables");
  if (Index != 0)
    Module.SharedSizes.push_back(Variable.size());
  define(
      Variable.Name,
      {Symbol::SharedVariable, {AlwaysZero, Address}, Variable.size(), Index});
}

FrameSlot SymbolTable::defineInFrame(const Declaration &Variable,
                                     Function &Owner, uint32_t &End) {
  const FrameSlot Slot = Variable.placeAt(End);
  Owner.FrameSize =
      std::max<uint32_t>(Owner.FrameSize, alignUp(End, StackUnit));
  Owner.FrameAlignment = std::max(Owner.FrameAlignment, Variable.alignment());
  define(Variable.Name,
         {Symbol::FrameVariable, {FrameAddress, Slot.Offset}, Slot.Size});
  return Slot;
}

Symbol SymbolTable::lookUp(std::string_view Name) const {
  const size_t Digits = Name.find_last_not_of("0123456789") + 1;
  uint32_t Position = UINT32_MAX;
  std::from_chars(Name.begin() + Digits, Name.end(), Position);
  for (size_t Depth = Scopes.size(); Depth-- > 0;) {
    const auto &[Names, Ranges] = Scopes[Depth];
    if (const auto Found = Names.find(Name); Found != Names.end())
      return Found->second;
    if (const auto Found = Ranges.find(Name.substr(0, Digits));
        Found != Ranges.end() && Position < Found->second.second) {
      Symbol Member = Found->second.first;
      Member.Value.Number += Position * registersFor(Member.Size);
      return Member;
    }
  }
  In.fail("unknown symbol '", Name, "'");
}

} // namespace fakecuda::ptx
