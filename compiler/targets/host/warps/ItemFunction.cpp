// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "targets/host/warps/Stages.h"

#include "neutral/Barriers.h"
#include "neutral/Exits.h"
#include "neutral/Maths.h"
#include "neutral/legalize/Legalize.h"
#include "targets/host/Group.h"

#include "llvm/Analysis/Utils/Local.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace offload::compiler::host {
namespace {

using namespace host_runtime;

/// How much inlining may add to a kernel.
constexpr size_t MaxInlinedSize = 50000;

/// Gives false if the kernel itself was all.
bool inlineCallees(CallInst &OfKernel) {
  // Each call, with the functions that were inlined on the way to it.
  SmallVector<std::pair<CallBase *, SmallVector<Function *, 4>>> Open = {
      {&OfKernel, {}}};
  size_t Added = 0;
  while (!Open.empty()) {
    auto [Call, Path] = Open.pop_back_val();
    Function *Callee = Call->getCalledFunction();
    if (!Callee || Callee->isDeclaration())
      continue;
    if (is_contained(Path, Callee) ||
        (!Path.empty() &&
         (Added += Callee->getInstructionCount()) > MaxInlinedSize))
      return false;
    InlineFunctionInfo Info;
    Path.push_back(Callee);
    if (InlineFunction(*Call, Info).isSuccess())
      for (CallBase *Inner : Info.InlinedCallSites)
        Open.emplace_back(Inner, Path);
  }
  return Added != 0;
}

void promiseUnchanged(Argument &Pointer, size_t Size) {
  Pointer.addAttrs(AttrBuilder(Pointer.getContext())
                       .addAttribute(Attribute::NoAlias)
                       .addDereferenceableAttr(Size));
}

bool isOperation(Value *V, Op Which) {
  match(V, m_ZExt(m_Value(V)));
  return operationOf(*V) == Which;
}

/// The position in the grid of its group's first work-item.
bool isFirstX(Value &V, uint32_t RequiredWidth) {
  Value *Left = nullptr, *Right = nullptr;
  if (match(&V, m_Shl(m_Value(Left), m_SpecificInt(Log2_32(RequiredWidth)))))
    return isPowerOf2_32(RequiredWidth) && isOperation(Left, Op::GroupIdX);
  if (!match(&V, m_Mul(m_Value(Left), m_Value(Right))))
    return false;
  if (!isOperation(Left, Op::GroupIdX))
    std::swap(Left, Right);
  return isOperation(Left, Op::GroupIdX) &&
         (isOperation(Right, Op::GroupSizeX) ||
          (RequiredWidth != 0 && match(Right, m_SpecificInt(RequiredWidth))));
}

/// For each value of which it is not 0: by how many groups' widths it would
/// grow if the work-item counted as one of the group before.
using Imbalances = DenseMap<Value *, int>;

/// Fails if such a value is used for anything but a sum.
std::optional<Imbalances> imbalancesIn(Function &Item, uint32_t RequiredWidth) {
  Imbalances Found;
  const BlockOrder Order(Item);
  for (BasicBlock *Block : Order.Blocks)
    for (Instruction &I : *Block) {
      int Own = 0;
      if (isOperation(&I, Op::ItemIdX))
        Own = 1;
      else if (isFirstX(I, RequiredWidth))
        Own = -1;
      else if (match(&I, m_AddLike(m_Value(), m_Value())))
        Own = Found.lookup(I.getOperand(0)) + Found.lookup(I.getOperand(1));
      if (Own != 0)
        Found[&I] = Own;
    }
  for (Instruction &I : instructions(Item))
    for (User *Each : I.users())
      if (isOperation(&I, Op::GroupIdX)
              ? !isOperation(Each, Op::GroupIdX) &&
                    !isFirstX(*Each, RequiredWidth)
              : Found.contains(&I) && !isOperation(Each, Op::ItemIdX) &&
                    !match(Each, m_AddLike(m_Value(), m_Value())))
        return std::nullopt;
  return Found;
}

/// The optimiser has found what holds only for an x within the group.
void forgetBoundOfX(Function &Item, uint32_t RequiredWidth) {
  const Imbalances Unbalanced = *imbalancesIn(Item, RequiredWidth);
  for (BinaryOperator *Sum : allOf<BinaryOperator>(Item))
    if (any_of(Sum->operands(),
               [&](Value *V) { return Unbalanced.contains(V); })) {
      Sum->replaceAllUsesWith(
          IRBuilder<>(Sum).CreateAdd(Sum->getOperand(0), Sum->getOperand(1)));
    }
}

void lowerItemIds(Function &Item, Layout Kind, unsigned Width) {
  IRBuilder<> B(&Item.getEntryBlock(), Item.getEntryBlock().begin());
  const auto Bounded = [&](WarpParam Which, uint32_t Limit) {
    Argument *Param = Item.getArg(Which);
    Param->addAttrs(AttrBuilder(B.getContext())
                        .addRangeAttr({APInt(32, 0), APInt(32, Limit)}));
    return Param;
  };
  const uint32_t Length = host_abi::MaxGroupSize *
                          (Kind == Layout::MergedRows ? MaxGroupsInARow : 1);
  CallInst *Lane = createCall(B, Op::LaneId);
  Lane->addRangeRetAttr({APInt(32, 0), APInt(32, Width)});
  Value *Ids[] = {B.CreateOr(B.CreateShl(Bounded(ColumnParam, Length / Width),
                                         Log2_32(Width)),
                             Lane, "", /*IsDisjoint=*/true),
                  Bounded(YParam, host_abi::MaxGroupSize),
                  Bounded(ZParam, host_abi::MaxGroupSize)};
  if (Kind == Layout::Linear)
    for (unsigned Axis = 0; Axis < 2; ++Axis) {
      Value *Size = createCall(B, along(Op::GroupSizeX, Axis));
      Ids[Axis + 1] = B.CreateUDiv(Ids[Axis], Size);
      Ids[Axis] = B.CreateSub(Ids[Axis], B.CreateMul(Ids[Axis + 1], Size));
    }
  for (auto [Axis, Id] : enumerate(Ids))
    for (CallInst *Call : callsOf(Item, along(Op::ItemIdX, Axis)))
      replace(*Call, Id);
}

/// A variable that each lane starts at its own value, and all change alike,
/// becomes that start and a shared offset. So its lanes keep their distance.
void separateProgress(PHINode &Variable, const Loop &L,
                      const Divergence &Lanes) {
  auto *Next = dyn_cast<Instruction>(
      Variable.getIncomingValueForBlock(L.getLoopLatch()));
  Value *Other = nullptr;
  auto *Walk = dyn_cast_or_null<GetElementPtrInst>(Next);
  const auto IsShared = [&](const Value *V) { return !Lanes.varies(*V); };
  if (!Next || !Lanes.varies(Variable) ||
      (Walk ? Walk->getPointerOperand() != &Variable ||
                  !all_of(Walk->indices(), IsShared)
            : !match(Next, m_CombineOr(
                               m_c_Add(m_Specific(&Variable), m_Value(Other)),
                               m_Sub(m_Specific(&Variable), m_Value(Other)))) ||
                  !IsShared(Other)))
    return;

  IRBuilder<> B(&Variable);
  PHINode *Offset = B.CreatePHI(Walk ? B.getInt64Ty() : Variable.getType(), 2);
  Offset->addIncoming(Constant::getNullValue(Offset->getType()),
                      L.getLoopPreheader());
  B.SetInsertPoint(Next);
  Offset->addIncoming(
      Walk ? B.CreateAdd(Offset,
                         emitGEPOffset(&B, Variable.getDataLayout(), Walk,
                                       /*NoAssumptions=*/true))
           : B.CreateBinOp(cast<BinaryOperator>(Next)->getOpcode(), Offset,
                           Other),
      L.getLoopLatch());
  B.SetInsertPoint(L.getHeader(), L.getHeader()->getFirstInsertionPt());
  Value *First = Variable.getIncomingValueForBlock(L.getLoopPreheader());
  Variable.replaceAllUsesWith(Walk ? B.CreatePtrAdd(First, Offset)
                                   : B.CreateAdd(First, Offset));
}

} // namespace

Function &makeItemFunction(const Kernel &Run, const Backend &Target) {
  IRBuilder<> B(Run.Code->getContext());
  SmallVector<Type *> Params(NumWarpParams, B.getInt32Ty());
  std::fill_n(Params.begin(), ColumnParam, B.getPtrTy());
  Function &Item =
      startFunction(B, Run, Run.Name + ".lane",
                    FunctionType::get(B.getVoidTy(), Params, false));
  Item.setConvergent();
  promiseUnchanged(*Item.getArg(GroupParam), sizeof(Group));
  promiseUnchanged(*Item.getArg(ArgumentsParam), Run.Record.ArgumentsSize);
  CallInst *Call = callWithArguments(B, Run, Item.getArg(ArgumentsParam));
  B.CreateRetVoid();
  const bool HasGrown = inlineCallees(*Call);
  returnAtExits(Item);
  if (HasGrown)
    Target.run(Item,
               "sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>");
  normalizeLoops(Item);
  return Item;
}

bool seesOnlyGridX(Function &Item, uint32_t RequiredWidth) {
  return imbalancesIn(Item, RequiredWidth).has_value();
}

Error specialize(Function &Item, const Kernel &Run, Layout Kind, unsigned Width,
                 const Backend &Target) {
  if (Kind == Layout::MergedRows)
    forgetBoundOfX(Item, Run.Record.RequiredGroupShape[0]);
  lowerItemIds(Item, Kind, Width);
  lowerGroupOperations(Item, PrivateMemory::InFrames,
                       [&](IRBuilder<> &) { return Item.getArg(GroupParam); });
  Target.run(Item, "early-cse,instcombine<no-verify-fixpoint>,simplifycfg");
  if (Error Err = legalize(Item))
    return Err;
  makeBarriersConvergent(Item, Together::InStep);
  Target.run(Item, "lower-switch,dce");
  normalizeLoops(Item);
  if (hasDivergentBarrier(Item, Together::InStep))
    return createStringError("its warps do not stay whole up to its barriers");

  const Divergence Lanes(Item, Together::InStep);
  SmallVector<std::pair<PHINode *, const Loop *>> Variables;
  for (const Loop *L : Lanes.Order.Loops.getLoopsInPreorder())
    for (PHINode &Variable : L->getHeader()->phis())
      Variables.emplace_back(&Variable, L);
  for (auto [Variable, L] : Variables)
    separateProgress(*Variable, *L, Lanes);
  Target.run(Item, "dce");
  return Error::success();
}

} // namespace offload::compiler::host
