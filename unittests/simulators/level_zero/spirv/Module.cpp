// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Module.h"

#include <algorithm>
#include <cstdio>
#include <spirv-tools/libspirv.h>

namespace fakeze::spirv {

using namespace spv;

void lack(const std::string &What) {
  const std::string Log = "the interpreter lacks " + What;
  std::fprintf(stderr, "fake Level Zero: %s\n", Log.c_str());
  throw BuildFailure{Log};
}

void lackInstruction(const std::string &Name) {
  lack("the instruction '" + Name + "'");
}

void lackInstruction(Op Opcode) {
  lackInstruction(std::string("Op") + spvOpcodeString(Opcode));
}

uint32_t Instruction::operator[](size_t Index) const {
  if (Index >= Operands.size())
    throw BuildFailure{"an instruction has too few operands"};
  return Operands[Index];
}

Instruction Instruction::withoutFirst(size_t Count) const {
  Instruction Rest = *this;
  Rest.Operands = Operands.subspan(std::min(Count, Operands.size()));
  return Rest;
}

std::string_view Instruction::stringAt(size_t Index) const {
  return reinterpret_cast<const char *>(&Operands[Index]);
}

uint64_t Instruction::numberAt(size_t Index, unsigned Bits) const {
  const uint64_t High = Bits > 32 ? (*this)[Index + 1] : 0;
  return (High << 32 | (*this)[Index]) & lowBits(Bits);
}

Module::Module(std::span<const uint32_t> Words) {
  split(Words);
  for (const Instruction &I : Instructions)
    if (I.Result != 0)
      Definitions.at(I.Result) = &I;
  const Instruction *Next = Instructions.data();
  while (Next != Instructions.data() + Instructions.size())
    if (Next->Opcode == OpFunction)
      Next = readFunction(Next);
    else
      declare(*Next++);
}

void Module::split(std::span<const uint32_t> Words) {
  constexpr size_t BoundWord = 3, HeaderWords = 5;
  static constexpr Instruction Missing;
  Definitions.assign(Words[BoundWord], &Missing);
  for (size_t At = HeaderWords; At < Words.size();
       At += Words[At] >> WordCountShift) {
    Instruction I = {
        .Opcode = Op(Words[At] & OpCodeMask),
        .Operands = Words.subspan(At + 1, (Words[At] >> WordCountShift) - 1),
        .Offset = uint32_t(At * sizeof(uint32_t))};
    bool HasResult = false, HasType = false;
    HasResultAndType(I.Opcode, &HasResult, &HasType);
    I.ResultType = HasType ? I[0] : 0;
    I.Result = HasResult ? I[HasType] : 0;
    I = I.withoutFirst(HasType + HasResult);
    if (I.Opcode == OpExtInstImport)
      InstructionSets[I.Result] = I.stringAt(0);
    if (!isCommentary(I))
      Instructions.push_back(I);
  }
}

bool Module::isCommentary(const Instruction &I) const {
  static constexpr Op Kinds[] = {
      OpNop,       OpSource,         OpSourceContinued, OpSourceExtension,
      OpName,      OpMemberName,     OpString,          OpModuleProcessed,
      OpLine,      OpNoLine,         OpDecorateString,  OpMemberDecorateString,
      OpLoopMerge, OpSelectionMerge, OpMemberDecorate,  OpGroupMemberDecorate};
  if (I.Opcode != OpExtInst)
    return std::ranges::count(Kinds, I.Opcode) != 0;
  const std::string_view Set = InstructionSets.at(I[0]);
  return Set.starts_with("NonSemantic.") || Set == "OpenCL.DebugInfo.100" ||
         Set == "DebugInfo";
}

void Module::declare(const Instruction &I) {
  switch (I.Opcode) {
  case OpEntryPoint:
    EntryPoints.push_back({std::string(I.stringAt(2)), I[1]});
    return;
  case OpExecutionMode:
    return setMode(I);
  case OpDecorate:
  case OpDecorateId:
    Decorators.emplace(I[0], &I);
    return decorate(I[0], I);
  case OpGroupDecorate:
    for (auto [Each, End] = Decorators.equal_range(I[0]); Each != End; ++Each)
      for (const Id Target : I.Operands.subspan(1))
        decorate(Target, *Each->second);
    return;
  case OpTypeForwardPointer:
    Types[I[0]] = Type::pointer(StorageClass(I[1]), nullptr);
    return;
  case OpVariable:
    if ((I[0] == StorageClassCrossWorkgroup ||
         I[0] == StorageClassUniformConstant) &&
        !decorations(I.Result).ImportName && !decorations(I.Result).BuiltIn)
      GlobalVariables.push_back(I.Result);
    return;
  case OpCapability:
  case OpExtension:
  case OpExtInstImport:
  case OpMemoryModel:
  case OpExecutionModeId:
  case OpDecorationGroup:
    return;
  default:
    // Constants are translated when a kernel uses them.
    if (I.ResultType == 0)
      Types[I.Result] = makeType(I);
  }
}

void Module::decorate(Id Target, const Instruction &How) {
  Decorations &Own = Decorated[Target];
  // clang-format off
  switch (How[1]) {
  case DecorationAlignment: Own.Alignment = How[2]; break;
  case DecorationAlignmentId: Own.AlignmentId = How[2]; break;
  case DecorationBuiltIn: Own.BuiltIn = BuiltIn(How[2]); break;
  case DecorationFPRoundingMode: Own.Rounding = FPRoundingMode(How[2]); break;
  case DecorationFPFastMathMode: Own.FastMath = How[2]; break;
  case DecorationSaturatedConversion: Own.Saturates = true; break;
  case DecorationNoSignedWrap: Own.NoSignedWrap = true; break;
  case DecorationNoUnsignedWrap: Own.NoUnsignedWrap = true; break;
  case DecorationCPacked: Own.IsPacked = true; break;
  // clang-format on
  case DecorationFuncParamAttr:
    Own.IsByValue |= How[2] == FunctionParameterAttributeByVal;
    break;
  case DecorationLinkageAttributes:
    if (How.Operands.back() == LinkageTypeImport)
      Own.ImportName = How.stringAt(2);
    break;
  default:
    break;
  }
}

void Module::setMode(const Instruction &I) {
  if (I[1] == ExecutionModeDenormFlushToZero ||
      I[1] == ExecutionModeRoundingModeRTZ)
    lack("execution modes that change how numbers round");
  for (EntryPoint &Each : EntryPoints)
    if (Each.Body == I[0] && I[1] == ExecutionModeSubgroupSize)
      Each.SubgroupSize = I[2];
}

Type Module::makeType(const Instruction &I) const {
  switch (I.Opcode) {
  case OpTypeVoid:
  case OpTypeOpaque:
  case OpTypeFunction:
    return {};
  case OpTypeBool:
    return Type::scalar(I.Opcode, 1);
  case OpTypeInt:
  case OpTypeFloat:
    return Type::scalar(I.Opcode, I[0]);
  case OpTypePointer:
    return Type::pointer(StorageClass(I[0]), &type(I[1]));
  case OpTypeVector:
    return Type::vector(type(I[0]), I[1]);
  case OpTypeArray:
    return Type::array(type(I[0]), requiredLiteral(I[1]));
  case OpTypeStruct: {
    std::vector<const Type *> Members;
    for (const Id Member : I.Operands)
      Members.push_back(&type(Member));
    return Type::structure(Members, decorations(I.Result).IsPacked);
  }
  default:
    lackInstruction(I.Opcode);
  }
}

const Instruction *Module::readFunction(const Instruction *Start) {
  Function &Made = Functions[Start->Result];
  const Instruction *Next = Start + 1;
  while (Next->Opcode == OpFunctionParameter)
    ++Next;
  Made.Parameters = {Start + 1, Next};
  while (Next->Opcode != OpFunctionEnd) {
    const Instruction *Label = Next++;
    while (Next->Opcode != OpLabel && Next->Opcode != OpFunctionEnd)
      ++Next;
    Made.Blocks.emplace_back(Label, Next);
  }
  return Next + 1;
}

const Decorations &Module::decorations(Id Of) const {
  static constexpr Decorations None;
  const auto Found = Decorated.find(Of);
  return Found == Decorated.end() ? None : Found->second;
}

std::optional<uint64_t> Module::literal(Id Of) const {
  // Nothing is specialised, so a specialisation constant has its default.
  switch (const Instruction &I = definition(Of); I.Opcode) {
  case OpConstant:
  case OpSpecConstant:
    return I.numberAt(0, type(I.ResultType).Bits);
  case OpConstantTrue:
  case OpSpecConstantTrue:
    return 1;
  case OpConstantFalse:
  case OpSpecConstantFalse:
    return 0;
  case OpConstantNull:
    return type(I.ResultType).isScalar() ? std::optional<uint64_t>(0)
                                         : std::nullopt;
  default:
    return std::nullopt;
  }
}

uint64_t Module::requiredLiteral(Id Of) const {
  if (const std::optional<uint64_t> Known = literal(Of))
    return *Known;
  lack("lengths, scopes and members that are computed");
}

uint64_t Module::alignmentOf(Id Pointer) const {
  const Decorations &Own = decorations(Pointer);
  const uint64_t Alignment =
      Own.AlignmentId != 0
          ? requiredLiteral(Own.AlignmentId)
          : Own.Alignment.value_or(typeOf(Pointer).Element->Alignment);
  if (!std::has_single_bit(Alignment))
    throw BuildFailure{"the alignment of %" + std::to_string(Pointer) +
                       " is not a power of two"};
  return Alignment;
}

} // namespace fakeze::spirv
