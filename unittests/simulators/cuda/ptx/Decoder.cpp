// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ptx/Decoder.h"

#include "ptx/Lexer.h"
#include "ptx/Operations.h"

namespace fakecuda::ptx {
namespace {

using Names = std::set<std::string_view>;

/// Qualifiers that cannot change a result here: hints, scopes, leave to be
/// inexact, and what the operands tell anyway.
const Names Irrelevant = {"aligned", "approx", "ca",  "cg",   "const", "cs",
                          "cta",     "cv",     "ftz", "full", "gl",    "global",
                          "gpu",     "lu",     "nc",  "rn",   "sc",    "sync",
                          "sys",     "to",     "v2",  "v4",   "wb",    "wt"};
const Names Orderings = {"volatile", "relaxed", "acquire", "release",
                         "acq_rel"};
const Names SmallSpaces = {"shared", "local", "param"};

const std::map<std::string_view, Opcode> OperandlessOpcodes = {
    {"ret", Opcode::Return},   {"exit", Opcode::Exit},
    {"trap", Opcode::Trap},    {"fence", Opcode::Fence},
    {"membar", Opcode::Fence}, {"nanosleep", Opcode::Sleep}};

struct ExchangeInfo {
  Exchange Kind;
  size_t NumInputs;
};
const std::map<std::string_view, ExchangeInfo> Exchanges = {
    {"shfl.idx", {Exchange::ShuffleIndex, 4}},
    {"shfl.up", {Exchange::ShuffleUp, 4}},
    {"shfl.down", {Exchange::ShuffleDown, 4}},
    {"shfl.bfly", {Exchange::ShuffleButterfly, 4}},
    {"vote.all", {Exchange::VoteAll, 2}},
    {"vote.any", {Exchange::VoteAny, 2}},
    {"vote.uni", {Exchange::VoteUniform, 2}},
    {"vote.ballot", {Exchange::Ballot, 2}},
    {"match.any", {Exchange::MatchAny, 2}},
    {"match.all", {Exchange::MatchAll, 2}}};

/// Moves the qualifiers that \p I has fields for into it, and gives the rest.
std::string readQualifiers(std::string_view Mnemonic, Instruction &I) {
  std::string Name;
  while (!Mnemonic.empty()) {
    const std::string_view Part = Mnemonic.substr(0, Mnemonic.find('.'));
    Mnemonic.remove_prefix(std::min(Part.size() + 1, Mnemonic.size()));
    if (Name.empty()) {
      Name = Part;
    } else if (auto Type = typeNamed(Part)) {
      I.InputType = *Type;
      if (I.Type.Bits == 0)
        I.Type = *Type;
    } else if (auto Mode = Name == "setp" ? comparisonNamed(Part)
                                          : roundingNamed(Part)) {
      I.Mode = *Mode;
    } else if (Orderings.contains(Part)) {
      I.Ordered = true;
    } else if (SmallSpaces.contains(Part)) {
      I.ShortAddress = true;
    } else if (!Irrelevant.contains(Part)) {
      Name.append(".").append(Part);
    }
  }
  return Name;
}

void takeOperands(const std::vector<OperandGroup> &Operands, bool HasOutput,
                  Instruction &I) {
  for (const OperandGroup &Group : Operands) {
    auto &List = HasOutput && &Group == &Operands[0] ? I.Outputs : I.Inputs;
    List.insert(List.end(), Group.Values.begin(), Group.Values.end());
    I.Offset += Group.Displacement;
  }
}

bool useOperation(std::string_view Name, Instruction &I) {
  auto Found = findOperation(Name, I.Type);
  I.Compute = Found ? Found->Compute : nullptr;
  return Found && Found->NumInputs == I.Inputs.size();
}

bool chooseOpcode(const std::string &Name, Instruction &I) {
  const auto Is = [&](Opcode Code, bool WellFormed) {
    I.Code = Code;
    return WellFormed;
  };
  const size_t NumInputs = I.Inputs.size(), NumOutputs = I.Outputs.size();
  if (auto Found = OperandlessOpcodes.find(Name);
      Found != OperandlessOpcodes.end())
    return Is(Found->second, true);
  if (Name == "bar" || Name == "barrier")
    return Is(Opcode::BlockBarrier, NumInputs == 1);
  if (Name == "bar.warp")
    return Is(Opcode::WarpExchange, NumInputs == 1);
  if (I.Type.Bits == 0)
    return false;

  if (auto Found = Exchanges.find(Name); Found != Exchanges.end()) {
    I.Collective = Found->second.Kind;
    return Is(Opcode::WarpExchange, NumInputs == Found->second.NumInputs);
  }
  if (Name == "ld")
    return Is(Opcode::Load, NumInputs == 1 && I.Type.bytes() > 0);
  if (Name == "st")
    return Is(Opcode::Store, NumInputs > 1 && I.Type.bytes() > 0);
  if (Name.starts_with("atom.") || Name.starts_with("red."))
    return Is(Opcode::Atomic, useOperation(Name.substr(Name.find('.') + 1), I));
  if (Name == "activemask")
    return Is(Opcode::ActiveMask, NumOutputs == 1);
  if (Name == "mov" && NumOutputs > 1)
    return Is(Opcode::Unpack, NumInputs == 1);
  if (Name == "mov" && NumInputs > 1)
    return useOperation(concat("pack", NumInputs), I);
  return NumOutputs == 1 && useOperation(Name, I);
}

} // namespace

std::optional<Instruction> decode(std::string_view Mnemonic,
                                  const std::vector<OperandGroup> &Operands) {
  Instruction I;
  const std::string Name = readQualifiers(Mnemonic, I);
  const bool HasOutput = Name != "st" && Name != "nanosleep" &&
                         !Name.starts_with("red.") && !Name.starts_with("bar");
  takeOperands(Operands, HasOutput, I);
  for (const Operand &Output : I.Outputs)
    if (Output.Kind != Operand::Register)
      return std::nullopt;
  if (!chooseOpcode(Name, I))
    return std::nullopt;
  I.WideAddend = Name == "mad.wide";
  return I;
}

} // namespace fakecuda::ptx
