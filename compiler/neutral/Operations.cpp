// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "neutral/Operations.h"

#include "base/Backend.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace offload::compiler {
namespace {

constexpr StringRef OperationPrefix = "__offload_";

enum class Effect {
  None,
  /// Depends on which lanes make the call, or on the time.
  Hidden,
  /// Others may use any memory meanwhile.
  Waits,
};

struct Description {
  StringRef Name;
  /// The result and then the parameters: void, bool, int, long or pointer.
  StringRef Types;
  Effect Does = Effect::None;
  /// The result's range, if Highest is not 0.
  uint32_t Lowest = 0, Highest = 0;
};

constexpr uint32_t MaxItems = 1024;

// In the order of Op.
constexpr Description Descriptions[] = {
    {"item_id_x", "i", Effect::None, 0, MaxItems - 1},
    {"item_id_y", "i", Effect::None, 0, MaxItems - 1},
    {"item_id_z", "i", Effect::None, 0, MaxItems - 1},
    {"group_size_x", "i", Effect::None, 1, MaxItems},
    {"group_size_y", "i", Effect::None, 1, MaxItems},
    {"group_size_z", "i", Effect::None, 1, MaxItems},
    {"group_id_x", "i"},
    {"group_id_y", "i"},
    {"group_id_z", "i"},
    {"group_count_x", "i"},
    {"group_count_y", "i"},
    {"group_count_z", "i"},
    {"lane_count", "i"},
    {"lane_id", "i"},
    {"dynamic_memory_size", "i"},
    {"is_local", "bp"},
    {"is_private", "bp"},
    {"active_lanes", "l", Effect::Hidden},
    {"ballot", "llb", Effect::Hidden},
    {"shuffle", "ilii", Effect::Hidden},
    {"shuffle_or_zero", "ilii", Effect::Hidden},
    {"match", "lll", Effect::Hidden},
    {"sync_lanes", "vl", Effect::Waits},
    {"barrier", "v", Effect::Waits},
    {"barrier_sum", "ii", Effect::Waits},
    {"yield", "v", Effect::Waits},
    {"exit", "v", Effect::Waits},
    {"clock", "l", Effect::Hidden},
    {"keep_scope", "i", Effect::Hidden}};
static_assert(std::size(Descriptions) == size_t(Op::KeepScope) + 1);

FunctionType *typeOf(Op Which, LLVMContext &Context) {
  const auto Types = map_to_vector(
      Descriptions[size_t(Which)].Types, [&](char Letter) -> Type * {
        if (Letter == 'v')
          return Type::getVoidTy(Context);
        if (Letter == 'p')
          return PointerType::get(Context, Flat);
        return Type::getIntNTy(Context, Letter == 'b'   ? 1
                                        : Letter == 'i' ? 32
                                                        : 64);
      });
  return FunctionType::get(Types.front(), ArrayRef(Types).drop_front(), false);
}

void setAttributes(Function &F, Op Which) {
  const Description &Own = Descriptions[size_t(Which)];
  F.setAttributes({});
  F.setDoesNotThrow();
  for (Argument &Param : F.args())
    if (Param.getType()->isIntegerTy(1))
      Param.addAttr(Attribute::ZExt);
  if (Own.Highest != 0)
    F.addRangeRetAttr({APInt(32, Own.Lowest), APInt(32, Own.Highest + 1)});
  if (Which == Op::Exit) {
    F.setDoesNotReturn();
    return;
  }
  F.setWillReturn();
  if (Own.Does == Effect::None) {
    F.setDoesNotAccessMemory();
    F.setSpeculatable();
    F.setNoSync();
    return;
  }
  if (Own.Does == Effect::Hidden)
    F.setOnlyAccessesInaccessibleMemory();
  F.setConvergent();
  F.addFnAttr(Attribute::NoMerge);
}

} // namespace

std::string nameOf(Op Which) {
  return (OperationPrefix + Descriptions[size_t(Which)].Name).str();
}

std::optional<Op> operationOf(const Value &V) {
  static const StringMap<Op> ByName = [] {
    StringMap<Op> All;
    for (const auto &[Index, Each] : enumerate(Descriptions))
      All[Each.Name] = Op(Index);
    return All;
  }();
  const auto *Call = dyn_cast<CallInst>(&V);
  const auto *F = dyn_cast<Function>(Call ? Call->getCalledOperand() : &V);
  StringRef Name = F && !F->isIntrinsic() ? F->getName() : "";
  if (!Name.consume_front(OperationPrefix))
    return std::nullopt;
  const auto Found = ByName.find(Name);
  return Found == ByName.end() ? std::nullopt : std::optional(Found->second);
}

bool isBarrier(const Value &V) {
  const std::optional<Op> Which = operationOf(V);
  return Which == Op::Barrier || Which == Op::BarrierSum;
}

bool isLaneOperation(const Value &V) {
  const std::optional<Op> Which = operationOf(V);
  return Which && hasMask(*Which);
}

bool isTrap(const Value &V) {
  const auto *Call = dyn_cast<IntrinsicInst>(&V);
  return Call && Call->getIntrinsicID() == Intrinsic::trap;
}

Function *find(Module &M, Op Which) { return M.getFunction(nameOf(Which)); }

SmallVector<CallInst *> callsOf(Function &F, Op Which) {
  SmallVector<CallInst *> Calls;
  if (const Function *Callee = find(*F.getParent(), Which))
    copy_if(allOf<CallInst>(F), std::back_inserter(Calls),
            [&](CallInst *Call) { return Call->getCalledOperand() == Callee; });
  return Calls;
}

CallInst *createCall(IRBuilderBase &B, Op Which, ArrayRef<Value *> Args) {
  CallInst *Call = callNamed(
      B, nameOf(Which), typeOf(Which, B.getContext())->getReturnType(), Args);
  if (Function &Callee = *Call->getCalledFunction(); Callee.hasOneUse())
    setAttributes(Callee, Which);
  return Call;
}

Error describeOperations(Module &M) {
  for (Function &F : M) {
    const std::optional<Op> Which = operationOf(F);
    if (!Which)
      continue;
    if (!F.isDeclaration() || F.hasAddressTaken() ||
        F.getFunctionType() != typeOf(*Which, M.getContext()))
      return refuse(F, "the name " + describe(F) + " is the compiler's own");
    setAttributes(F, *Which);
    for (CallInst *Call : callsOf(&F))
      Call->setAttributes({});
  }
  return Error::success();
}

Error defineOperations(Module &M, ArrayRef<unsigned char> Bitcode) {
  if (Error Err = linkNeeded(M, Bitcode))
    return Err;
  for (Function &F : M)
    if (operationOf(F) && !F.isDeclaration())
      F.addFnAttr(Attribute::AlwaysInline);
  runPasses(M, "always-inline,globaldce");
  return Error::success();
}

void setLaneCount(Module &M, unsigned Lanes) {
  for (CallInst *Call : callsOf(find(M, Op::LaneCount)))
    replace(*Call, ConstantInt::get(Call->getType(), Lanes));
  for (CallInst *Call : callsOf(find(M, Op::LaneId)))
    Call->addRangeRetAttr({APInt(32, 0), APInt(32, Lanes)});
  if (Lanes == 32)
    for (Op Which : {Op::ActiveLanes, Op::Ballot, Op::Match})
      for (CallInst *Call : callsOf(find(M, Which)))
        Call->addRangeRetAttr({APInt(64, 0), APInt::getOneBitSet(64, 32)});
}

} // namespace offload::compiler
