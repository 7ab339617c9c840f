// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes the neutral operations, intrinsics, maths and atomics.

#include "neutral/Atomics.h"
#include "neutral/Maths.h"
#include "targets/spirv/CodeWriter.h"
#include "targets/spirv/Stages.h"

#include <spirv/unified1/OpenCL.std.h>

using namespace llvm;

namespace offload::compiler::spirv {
namespace {

template <typename KeyTy, typename ValueTy, size_t Count>
std::optional<ValueTy> lookUp(const std::pair<KeyTy, ValueTy> (&Table)[Count],
                              std::type_identity_t<KeyTy> Key) {
  for (const auto &[Known, Value] : Table)
    if (Known == Key)
      return Value;
  return std::nullopt;
}

using namespace OpenCLLIB;

constexpr std::pair<StringRef, Entrypoints> MathsFunctions[] = {
    {"acos", Acos},
    {"acosh", Acosh},
    {"asin", Asin},
    {"asinh", Asinh},
    {"atan", Atan},
    {"atan2", Atan2},
    {"atanh", Atanh},
    {"cbrt", Cbrt},
    {"ceil", Ceil},
    {"copysign", Copysign},
    {"cos", Cos},
    {"cosh", Cosh},
    {"erf", Erf},
    {"erfc", Erfc},
    {"exp", Exp},
    {"exp10", Exp10},
    {"exp2", Exp2},
    {"expm1", Expm1},
    {"fabs", Fabs},
    {"fdim", Fdim},
    {"floor", Floor},
    {"fma", Fma},
    {"fmax", Fmax},
    {"fmin", Fmin},
    {"fmod", Fmod},
    {"frexp", Frexp},
    {"hypot", Hypot},
    {"ilogb", Ilogb},
    {"ldexp", Ldexp},
    {"lgamma", Lgamma},
    {"log", Log},
    {"log10", Log10},
    {"log1p", Log1p},
    {"log2", OpenCLLIB::Log2},
    {"logb", Logb},
    {"modf", Modf},
    {"nextafter", Nextafter},
    {"pow", Pow},
    {"remainder", Remainder},
    {"remquo", Remquo},
    {"rint", Rint},
    {"sin", Sin},
    {"sinh", Sinh},
    {"sqrt", Sqrt},
    {"tan", Tan},
    {"tanh", Tanh},
    {"tgamma", Tgamma},
    {"trunc", Trunc}};

constexpr std::pair<Intrinsic::ID, Entrypoints> Intrinsics[] = {
    {Intrinsic::abs, SAbs},          {Intrinsic::ceil, Ceil},
    {Intrinsic::copysign, Copysign}, {Intrinsic::ctlz, Clz},
    {Intrinsic::ctpop, Popcount},    {Intrinsic::cttz, Ctz},
    {Intrinsic::fabs, Fabs},         {Intrinsic::floor, Floor},
    {Intrinsic::fma, Fma},           {Intrinsic::fmuladd, Fma},
    {Intrinsic::maxnum, Fmax},       {Intrinsic::minnum, Fmin},
    {Intrinsic::powi, Pown},         {Intrinsic::rint, Rint},
    {Intrinsic::smax, SMax},         {Intrinsic::smin, SMin},
    {Intrinsic::sqrt, Sqrt},         {Intrinsic::trunc, Trunc},
    {Intrinsic::umax, UMax},         {Intrinsic::umin, UMin}};

constexpr std::pair<AtomicRMWInst::BinOp, spv::Op> Updates[] = {
    {AtomicRMWInst::Xchg, spv::OpAtomicExchange},
    {AtomicRMWInst::Add, spv::OpAtomicIAdd},
    {AtomicRMWInst::Sub, spv::OpAtomicISub},
    {AtomicRMWInst::And, spv::OpAtomicAnd},
    {AtomicRMWInst::Or, spv::OpAtomicOr},
    {AtomicRMWInst::Xor, spv::OpAtomicXor},
    {AtomicRMWInst::Max, spv::OpAtomicSMax},
    {AtomicRMWInst::Min, spv::OpAtomicSMin},
    {AtomicRMWInst::UMax, spv::OpAtomicUMax},
    {AtomicRMWInst::UMin, spv::OpAtomicUMin},
    {AtomicRMWInst::FAdd, spv::OpAtomicFAddEXT},
    {AtomicRMWInst::FSub, spv::OpAtomicFAddEXT},
    {AtomicRMWInst::FMax, spv::OpAtomicFMaxEXT},
    {AtomicRMWInst::FMin, spv::OpAtomicFMinEXT}};

void requireFloatUpdate(Assembler &A, spv::Op Update, bool IsDouble) {
  if (Update == spv::OpAtomicFAddEXT)
    A.require(IsDouble ? spv::CapabilityAtomicFloat64AddEXT
                       : spv::CapabilityAtomicFloat32AddEXT,
              "SPV_EXT_shader_atomic_float_add");
  else
    A.require(IsDouble ? spv::CapabilityAtomicFloat64MinMaxEXT
                       : spv::CapabilityAtomicFloat32MinMaxEXT,
              "SPV_EXT_shader_atomic_float_min_max");
}

spv::Scope scopeOf(const Instruction &Atomic) {
  const SyncScope::ID Scope = *getAtomicSyncScopeID(&Atomic);
  if (Scope == SyncScope::System)
    return spv::ScopeCrossDevice;
  return Scope == SyncScope::SingleThread ||
                 Atomic.getContext().getSyncScopeName(Scope) == GroupScope
             ? spv::ScopeWorkgroup
             : spv::ScopeDevice;
}

/// An ordering orders only the kinds of memory that are named with it.
uint32_t semanticsOf(AtomicOrdering Ordering) {
  static constexpr std::pair<AtomicOrdering, uint32_t> Masks[] = {
      {AtomicOrdering::Acquire, spv::MemorySemanticsAcquireMask},
      {AtomicOrdering::Release, spv::MemorySemanticsReleaseMask},
      {AtomicOrdering::AcquireRelease, spv::MemorySemanticsAcquireReleaseMask},
      {AtomicOrdering::SequentiallyConsistent,
       spv::MemorySemanticsSequentiallyConsistentMask}};
  const std::optional<uint32_t> Mask = lookUp(Masks, Ordering);
  return Mask ? *Mask | spv::MemorySemanticsWorkgroupMemoryMask |
                    spv::MemorySemanticsCrossWorkgroupMemoryMask
              : 0;
}

} // namespace

bool isNative(const AtomicRMWInst &Update) {
  return lookUp(Updates, Update.getOperation()) &&
         !Update.getType()->isVectorTy();
}

Id CodeWriter::builtIn(spv::BuiltIn Which) {
  const Id Type = Which == spv::BuiltInSubgroupLocalInvocationId
                      ? A.integerType(32)
                      : A.type(spv::OpTypeVector, {A.integerType(64), 3});
  Id &Variable = Shared.BuiltIn[Which];
  if (!Variable) {
    const Id Pointer = A.pointerType(spv::StorageClassInput, Type);
    Variable = A.newId();
    A.add(Assembler::Declarations, spv::OpVariable,
          {Pointer, Variable, spv::StorageClassInput});
    A.decorate(Variable, spv::DecorationBuiltIn, Which);
    A.decorate(Variable, spv::DecorationConstant);
  }
  Interface.insert(Variable);
  return emit(spv::OpLoad, Type, {Variable});
}

Id CodeWriter::ballot(Id Vote) {
  A.require(spv::CapabilityGroupNonUniformBallot);
  const Id All = emit(spv::OpGroupNonUniformBallot,
                      A.type(spv::OpTypeVector, {A.integerType(32), 4}),
                      {word(spv::ScopeSubgroup), Vote});
  const Id First = emit(spv::OpCompositeExtract, A.integerType(32), {All, 0});
  return emit(spv::OpUConvert, A.integerType(64), {First});
}

Id CodeWriter::writeOperation(CallInst &Call, Op Which) {
  const auto Arg = [&](unsigned Index) {
    return idOf(Call.getArgOperand(Index));
  };
  if (Which <= Op::GroupCountZ) {
    // In the order of Op.
    static constexpr spv::BuiltIn Coordinates[] = {
        spv::BuiltInLocalInvocationId, spv::BuiltInWorkgroupSize,
        spv::BuiltInWorkgroupId, spv::BuiltInNumWorkgroups};
    const Id Wide =
        emit(spv::OpCompositeExtract, A.integerType(64),
             {builtIn(Coordinates[unsigned(Which) / 3]), unsigned(Which) % 3});
    return emit(spv::OpUConvert, Call.getType(), {Wide});
  }
  UsesLanes |=
      hasMask(Which) || Which == Op::LaneId || Which == Op::ActiveLanes;
  const auto Semantics = [&] {
    return word(semanticsOf(AtomicOrdering::AcquireRelease));
  };
  switch (Which) {
  case Op::LaneId:
    return builtIn(spv::BuiltInSubgroupLocalInvocationId);
  case Op::IsLocal:
  case Op::IsPrivate: {
    const spv::StorageClass Storage =
        storageClassOf(Which == Op::IsLocal ? Local : Private);
    const Id Type = A.pointerType(Storage, A.integerType(8));
    const Id Cast =
        emit(spv::OpGenericCastToPtrExplicit, Type, {Arg(0), Storage});
    const Id Generic =
        emit(spv::OpPtrCastToGeneric, Call.getArgOperand(0)->getType(), {Cast});
    return emit(spv::OpINotEqual, Call.getType(),
                {emit(spv::OpConvertPtrToU, A.integerType(64), {Generic}),
                 A.integer(64, 0)});
  }
  case Op::ActiveLanes:
    return ballot(A.integer(1, true));
  case Op::Ballot:
    return emit(spv::OpBitwiseAnd, Call.getType(), {Arg(0), ballot(Arg(1))});
  case Op::Shuffle:
    A.require(spv::CapabilityGroupNonUniformShuffle);
    return emit(spv::OpGroupNonUniformShuffle, Call.getType(),
                {word(spv::ScopeSubgroup), Arg(1), Arg(2)});
  case Op::SyncLanes:
    // A control barrier would need all of the lanes, and they run in step.
    emit(spv::OpMemoryBarrier, {word(spv::ScopeSubgroup), Semantics()});
    return 0;
  case Op::Barrier:
  case Op::BarrierSum:
    emit(spv::OpControlBarrier,
         {word(spv::ScopeWorkgroup), word(spv::ScopeWorkgroup), Semantics()});
    if (Which == Op::Barrier)
      return 0;
    A.require(spv::CapabilityGroups);
    return emit(spv::OpGroupIAdd, Call.getType(),
                {word(spv::ScopeWorkgroup), spv::GroupOperationReduce, Arg(0)});
  default:
    // Only a yield is left, which a GPU does without.
    return 0;
  }
}

std::optional<Id> CodeWriter::writeCall(CallInst &Call) {
  if (const std::optional<Op> Which = operationOf(Call))
    return writeOperation(Call, *Which);
  if (auto *Copy = dyn_cast<MemCpyInst>(&Call)) {
    const Align Alignment =
        std::min({Copy->getDestAlign().valueOrOne(),
                  Copy->getSourceAlign().valueOrOne(), Align(16)});
    if (Copy->getLength() !=
        Constant::getNullValue(Copy->getLength()->getType()))
      emit(spv::OpCopyMemorySized,
           {idOf(Copy->getRawDest()), idOf(Copy->getRawSource()),
            idOf(Copy->getLength()), spv::MemoryAccessAlignedMask,
            uint32_t(Alignment.value())});
    return 0;
  }

  const Intrinsic::ID Known = Call.getIntrinsicID();
  const std::optional<MathsFunction> Maths =
      mathsFunctionOf(*Call.getCalledFunction());
  const std::optional<Entrypoints> Entry =
      Maths ? lookUp(MathsFunctions, Maths->Name) : lookUp(Intrinsics, Known);
  if (!Entry)
    return std::nullopt;
  Words Operands = {Assembler::OpenCL, *Entry};
  // A truth value only says which results are undefined.
  for (Value *Arg : Call.args())
    if (Arg->getType()->isPointerTy())
      Operands.push_back(pointerTo(
          Entry == Modf ? A.typeOf(Call.getType()) : A.integerType(32), Arg));
    else if (!Arg->getType()->isIntegerTy(1))
      Operands.push_back(idOf(Arg));
  return emit(spv::OpExtInst, Call.getType(), Operands);
}

Id CodeWriter::writeAtomic(Instruction &I) {
  const Words Rules = {word(scopeOf(I)), word(semanticsOf(orderingOf(I)))};
  if (isa<FenceInst>(I)) {
    emit(spv::OpMemoryBarrier, Rules);
    return 0;
  }
  Type *T = I.getAccessType();
  if (T->isIntegerTy(64))
    A.require(spv::CapabilityInt64Atomics);
  Words Operands = Words{pointerTo(A.typeOf(T), addressOf(I))} + Rules;
  if (isa<LoadInst>(I))
    return emit(spv::OpAtomicLoad, T, Operands);
  if (auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I)) {
    append_values(Operands, word(semanticsOf(Swap->getFailureOrdering())),
                  idOf(Swap->getNewValOperand()),
                  idOf(Swap->getCompareOperand()));
    return emit(spv::OpAtomicCompareExchange, T, Operands);
  }
  if (auto *Update = dyn_cast<AtomicRMWInst>(&I)) {
    const spv::Op Opcode = *lookUp(Updates, Update->getOperation());
    Id Operand = idOf(Update->getValOperand());
    if (T->isFloatingPointTy())
      requireFloatUpdate(A, Opcode, T->isDoubleTy());
    if (Update->getOperation() == AtomicRMWInst::FSub)
      Operand = emit(spv::OpFNegate, T, {Operand});
    return emit(Opcode, T, Operands + Operand);
  }
  emit(spv::OpAtomicStore, Operands + idOf(I.getOperand(0)));
  return 0;
}

} // namespace offload::compiler::spirv
