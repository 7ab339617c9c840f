// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Lanes.h"

#include "llvm/Support/MathExtras.h"

#include <bit>
#include <cstring>
#include <set>
#include <spirv/unified1/OpenCL.std.h>

namespace fakeze {
namespace {

using namespace spv;
using offload::spirv::Instruction;

constexpr unsigned NumLanes = 32;
/// What a shuffle from a lane that takes no part gives.
constexpr uint64_t Junk = 0xA5A5A5A5A5A5A5A5;

using Value = std::array<uint64_t, 4>;

/// The operands have \p Bits bits. Gives nothing for any other instruction.
std::optional<uint64_t> compute(Op Opcode, uint64_t A, uint64_t B,
                                unsigned Bits) {
  const int64_t SignedA = llvm::SignExtend64(A, Bits);
  const int64_t SignedB = llvm::SignExtend64(B, Bits);
  // clang-format off
  switch (Opcode) {
  case OpUConvert: return A;
  case OpSConvert: return SignedA;
  case OpIAdd: return A + B;
  case OpISub: return A - B;
  case OpIMul: return A * B;
  case OpUDiv: return B != 0 ? A / B : Junk;
  case OpUMod: return B != 0 ? A % B : Junk;
  case OpShiftLeftLogical: return B < Bits ? A << B : Junk;
  case OpShiftRightLogical: return B < Bits ? A >> B : Junk;
  case OpShiftRightArithmetic: return B < Bits ? SignedA >> B : Junk;
  case OpBitwiseAnd: case OpLogicalAnd: return A & B;
  case OpBitwiseOr: case OpLogicalOr: return A | B;
  case OpBitwiseXor: case OpLogicalNotEqual: return A ^ B;
  case OpBitCount: return std::popcount(A);
  case OpIEqual: case OpLogicalEqual: return A == B;
  case OpINotEqual: return A != B;
  case OpULessThan: return A < B;
  case OpULessThanEqual: return A <= B;
  case OpUGreaterThan: return A > B;
  case OpUGreaterThanEqual: return A >= B;
  case OpSLessThan: return SignedA < SignedB;
  case OpSLessThanEqual: return SignedA <= SignedB;
  case OpSGreaterThan: return SignedA > SignedB;
  case OpSGreaterThanEqual: return SignedA >= SignedB;
  default: return std::nullopt;
  }
  // clang-format on
}

std::vector<uint32_t> successorsOf(const Instruction &Last) {
  if (Last.Opcode == OpBranch)
    return {Last[0]};
  if (Last.Opcode == OpBranchConditional)
    return {Last[1], Last[2]};
  return {};
}

} // namespace

class LaneKernel::Subgroup {
public:
  explicit Subgroup(const LaneKernel &Code) : Code(Code) {}

  /// Runs the lanes of \p Mask until they reach \p End or return.
  void run(uint32_t Block, uint32_t Mask, uint32_t End) {
    while (Block != End && Block != 0) {
      const std::vector<Instruction> &Body = Code.Blocks.at(Block);
      runPhis(Body, Mask);
      for (const Instruction &I : llvm::drop_end(Body))
        forLanes(Mask, [&](unsigned Lane) { step(I, Lane, Mask); });

      const Instruction &Last = Body.back();
      const std::vector<uint32_t> Targets = successorsOf(Last);
      uint32_t Second = 0;
      forLanes(Mask, [&](unsigned Lane) {
        CameFrom[Lane] = Block;
        Second |= uint32_t(Targets.size() == 2 && !get(Last[0], Lane)[0])
                  << Lane;
      });
      if (Targets.empty())
        return;
      if (Second == 0 || Second == Mask) {
        Block = Targets[Second != 0];
        continue;
      }
      Block = Code.Joins.at(Block);
      run(Targets[0], Mask & ~Second, Block);
      run(Targets[1], Second, Block);
    }
  }

  std::map<uint32_t, std::array<Value, NumLanes>> Values;
  std::map<BuiltIn, std::array<Value, NumLanes>> Inputs;

private:
  template <typename BodyFn> static void forLanes(uint32_t Mask, BodyFn Body) {
    for (; Mask != 0; Mask &= Mask - 1)
      Body(std::countr_zero(Mask));
  }

  Value get(uint32_t Id, unsigned Lane) {
    const auto Known = Code.Constants.find(Id);
    return Known != Code.Constants.end() ? Value{Known->second}
                                         : Values[Id][Lane];
  }

  /// The bytes of each element of a value.
  size_t widthOf(uint32_t Id) const {
    const auto Type = Code.Types.type(Code.TypeOf.at(Id));
    return *(Type.Definition.Opcode == OpTypeVector
                 ? Code.Types.type(Type.Definition[1])
                 : Type)
                .Size;
  }

  /// They all read before any of them writes.
  void runPhis(const std::vector<Instruction> &Body, uint32_t Mask) {
    forLanes(Mask, [&](unsigned Lane) {
      std::map<uint32_t, Value> Chosen;
      for (const Instruction &I : Body)
        for (size_t At = 2; I.Opcode == OpPhi && I[At] != 0; At += 2)
          if (I[At + 1] == CameFrom[Lane])
            Chosen[I[1]] = get(I[At], Lane);
      for (const auto &[Id, Incoming] : Chosen)
        Values[Id][Lane] = Incoming;
    });
  }

  Value evaluate(const Instruction &I, unsigned Lane, uint32_t Mask) {
    const auto Operand = [&](size_t Index) { return get(I[Index], Lane); };
    Value Result = {};
    switch (I.Opcode) {
    case OpLoad:
      if (const auto Input = Code.BuiltIns.find(I[2]);
          Input != Code.BuiltIns.end())
        return Inputs.at(Input->second)[Lane];
      for (size_t Width = widthOf(I[1]), At = 0;
           At * Width < *Code.Types.type(I[0]).Size; ++At)
        std::memcpy(&Result.at(At),
                    reinterpret_cast<char *>(Operand(2)[0]) + At * Width,
                    Width);
      return Result;
    case OpBitcast: {
      char Bytes[sizeof(Value)] = {};
      for (size_t At = 0; At < Result.size(); ++At)
        std::memcpy(Bytes + At * widthOf(I[2]), &Operand(2)[At], widthOf(I[2]));
      for (size_t At = 0; At < Result.size(); ++At)
        std::memcpy(&Result[At], Bytes + At * widthOf(I[1]), widthOf(I[1]));
      return Result;
    }
    case OpPtrAccessChain:
    case OpInBoundsPtrAccessChain:
      return {Operand(2)[0] +
              llvm::SignExtend64(Operand(3)[0], 8 * widthOf(I[3])) *
                  *Code.Types.type(Code.Types.type(I[0]).Definition[2]).Size};
    case OpCompositeExtract:
      return {Operand(2).at(I[3])};
    case OpVectorShuffle:
      for (const auto &[At, Picked] : llvm::enumerate(I.from(4))) {
        const uint32_t Count =
            Code.Types.type(Code.TypeOf.at(I[2])).Definition[2];
        Result.at(At) = Operand(Picked < Count ? 2 : 3).at(Picked % Count);
      }
      return Result;
    case OpSelect:
      return Operand(Operand(2)[0] ? 3 : 4);
    case OpExtInst:
      if (I[3] == OpenCLLIB::Clz)
        return {8 * widthOf(I[4]) - std::bit_width(Operand(4)[0])};
      return {std::min<uint64_t>(std::countr_zero(Operand(4)[0]),
                                 8 * widthOf(I[4]))};
    case OpGroupNonUniformBallot:
      forLanes(Mask, [&](unsigned Other) {
        Result[0] |= get(I[3], Other)[0] << Other;
      });
      return Result;
    case OpGroupNonUniformShuffle: {
      const uint64_t Source = Operand(4)[0];
      return Source < NumLanes && (Mask >> Source & 1) ? get(I[3], Source)
                                                       : Value{Junk};
    }
    default:
      for (size_t At = 0; At < Result.size(); ++At)
        Result[At] = *compute(I.Opcode, Operand(2)[At], Operand(3)[At],
                              8 * widthOf(I[2]));
      return Result;
    }
  }

  void step(const Instruction &I, unsigned Lane, uint32_t Mask) {
    if (I.Opcode == OpStore) {
      const size_t Width = widthOf(I[1]);
      for (size_t At = 0;
           At * Width < *Code.Types.type(Code.TypeOf.at(I[1])).Size; ++At)
        std::memcpy(reinterpret_cast<char *>(get(I[0], Lane)[0]) + At * Width,
                    &get(I[1], Lane).at(At), Width);
    } else if (I.Opcode != OpPhi) {
      Value Result = evaluate(I, Lane, Mask);
      for (uint64_t &Element : Result)
        Element &= llvm::maskTrailingOnes<uint64_t>(8 * widthOf(I[1]));
      Values[I[1]][Lane] = Result;
    }
  }

  const LaneKernel &Code;
  std::array<uint32_t, NumLanes> CameFrom = {};
};

bool LaneKernel::canRun() const {
  static const std::set<Op> Known = {
      OpLoad,   OpStore,         OpBitcast,          OpPtrAccessChain,
      OpSelect, OpVectorShuffle, OpCompositeExtract, OpInBoundsPtrAccessChain,
      OpPhi,    OpBranch,        OpReturn,           OpBranchConditional};
  bool UsesLanes = false;
  for (const auto &[Label, Body] : Blocks)
    for (const Instruction &I : Body)
      if (I.Opcode == OpGroupNonUniformBallot ||
          I.Opcode == OpGroupNonUniformShuffle)
        UsesLanes = true;
      else if (!Known.contains(I.Opcode) && !compute(I.Opcode, 0, 0, 8) &&
               (I.Opcode != OpExtInst ||
                (I[3] != OpenCLLIB::Ctz && I[3] != OpenCLLIB::Clz)))
        return false;
  return UsesLanes;
}

/// The nearest block that every path from a block leads through.
void LaneKernel::findJoins() {
  const auto Labels = llvm::make_first_range(Blocks);
  std::map<uint32_t, std::set<uint32_t>> Through;
  for (const uint32_t Label : Labels)
    Through[Label] = {Labels.begin(), Labels.end()};
  for (bool Changed = true; std::exchange(Changed, false);)
    for (const auto &[Label, Body] : Blocks) {
      const std::vector<uint32_t> Next = successorsOf(Body.back());
      Changed |=
          std::erase_if(Through[Label], [&](uint32_t Other) {
            return Other != Label &&
                   (Next.empty() || !Through[Next.front()].contains(Other) ||
                    !Through[Next.back()].contains(Other));
          }) != 0;
    }
  for (const auto &[Label, Later] : Through) {
    const auto Nearest = llvm::find_if(Later, [&](uint32_t Other) {
      return Through[Other].size() + 1 == Later.size();
    });
    Joins[Label] = Nearest == Later.end() ? 0 : *Nearest;
  }
}

bool LaneKernel::mayBeIn(std::string_view Code) {
  const uint32_t Declaration[] = {2 << WordCountShift | OpCapability,
                                  CapabilityGroupNonUniformBallot};
  return Code.find(reinterpret_cast<const char *>(Declaration), 0,
                   sizeof(Declaration)) != std::string_view::npos;
}

std::shared_ptr<LaneKernel> LaneKernel::read(std::string_view Code,
                                             std::string_view Name,
                                             const Program &Built) {
  auto Made = std::make_shared<LaneKernel>();
  llvm::ArrayRef Words(reinterpret_cast<const uint32_t *>(Code.data()),
                       Code.size() / sizeof(uint32_t));
  uint32_t Wanted = 0, Function = 0, Block = 0;
  bool HasOtherData = false;
  for (Words = Words.drop_front(5); !Words.empty();) {
    const size_t Length = Words[0] >> WordCountShift;
    const Instruction I = {Op(Words[0] & OpCodeMask),
                           Words.slice(1, Length - 1)};
    Words = Words.drop_front(Length);
    Made->Types.add(I, false);
    if (Made->Types.type(I[0]).Size &&
        (I.Opcode == OpUndef || I.Opcode == OpExtInst ||
         I.Opcode > OpTypeForwardPointer))
      Made->TypeOf[I[1]] = I[0];
    if (I.Opcode == OpEntryPoint && I.stringAt(2) == llvm::StringRef(Name))
      Wanted = I[1];
    else if (I.Opcode == OpDecorate && I[1] == DecorationBuiltIn)
      Made->BuiltIns[I[0]] = BuiltIn(I[2]);
    else if (I.Opcode == OpFunction)
      Function = I[1];
    else if (I.Opcode == OpConstant || I.Opcode == OpConstantTrue)
      Made->Constants[I[1]] = Made->Types.integer(I[1]).value_or(1);
    else if (Function == 0 || Function != Wanted || I.Opcode == OpFunctionEnd)
      continue;
    else if (I.Opcode == OpFunctionParameter)
      Made->Params.push_back(I[1]);
    else if (I.Opcode == OpLabel)
      Block = I[0];
    else
      Made->Blocks[Block].push_back(I);
    if (Made->Entry == 0)
      Made->Entry = Block;
    // Group-local memory and structs.
    if (const Instruction Type = Made->Types.type(I[0]).Definition;
        Function != 0 && Function == Wanted && Type.Opcode == OpTypePointer)
      HasOtherData |= Type[1] != StorageClassCrossWorkgroup;
  }
  if (HasOtherData || !Made->canRun())
    return nullptr;
  for (const Program::Variable &Each : Built.Variables)
    Made->Constants[Each.Id] = uintptr_t(Each.Address);
  Made->findJoins();
  return Made;
}

void LaneKernel::run(const std::vector<Argument> &Arguments, Shape Groups,
                     Shape Group) const {
  const auto Spread = [](size_t Index, Shape Of) {
    return Value{Index % Of[0], Index / Of[0] % Of[1], Index / Of[0] / Of[1]};
  };
  const size_t GroupSize = Group[0] * Group[1] * Group[2];
  for (size_t Id = 0; Id < Groups[0] * Groups[1] * Groups[2]; ++Id)
    for (size_t First = 0; First < GroupSize; First += NumLanes) {
      const size_t Count = std::min<size_t>(NumLanes, GroupSize - First);
      Subgroup Lanes(*this);
      for (size_t Lane = 0; Lane < Count; ++Lane) {
        for (const auto &[Param, Given] : llvm::zip(Params, Arguments))
          std::memcpy(Lanes.Values[Param][Lane].data(), Given.Bytes.data(),
                      std::min(Given.Bytes.size(), sizeof(uint64_t)));
        for (const auto &[Name, Input] :
             {std::pair(BuiltInLocalInvocationId, Spread(First + Lane, Group)),
              {BuiltInWorkgroupId, Spread(Id, Groups)},
              {BuiltInWorkgroupSize, {Group[0], Group[1], Group[2]}},
              {BuiltInNumWorkgroups, {Groups[0], Groups[1], Groups[2]}},
              {BuiltInSubgroupSize, {Count}},
              {BuiltInSubgroupLocalInvocationId, {Lane}}})
          Lanes.Inputs[Name][Lane] = Input;
      }
      Lanes.run(Entry, llvm::maskTrailingOnes<uint32_t>(Count), 0);
    }
}

} // namespace fakeze
