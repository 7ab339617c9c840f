// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The wide code is written beside the original, which then serves the
// work-items that go on one by one.

#include "host/split/Passes.h"
#include "host/split/Reentry.h"
#include "host/split/WideValues.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

#include <cmath>

using namespace llvm;

namespace offload::compiler {
namespace {

using Way = WideValues::Way;

/// Work-items that run in step could wait for each other for ever, or see each
/// other's private memory.
bool mustRunAlone(const Instruction &I) {
  if (const auto *Call = dyn_cast<CallBase>(&I); Call && !I.isVolatile())
    return !isa<AssumeInst, NoAliasScopeDeclInst, MemIntrinsic>(I) &&
           (!Call->doesNotAccessMemory() ||
            Call->getIntrinsicID() == Intrinsic::threadlocal_address);
  if (isa<AllocaInst>(I))
    return !I.hasMetadata(DummyMetadata);
  return I.isAtomic() || I.isVolatile() || isa<IndirectBrInst>(I);
}

class Widener {
public:
  Widener(Function &F, unsigned Count)
      : F(F), Count(Count), B(F.getContext()), Steps(F, Count),
        Values(B, Steps, Count) {}

  bool isPossible() const {
    return all_of(instructions(F), [&](Instruction &I) {
      return !mustRunAlone(I) &&
             (Steps.of(I) || I.getType()->isVoidTy() ||
              VectorType::isValidElementType(I.getType())) &&
             (Values.wayOf(I) != Way::AsVector || !isa<StoreInst>(I) ||
              VectorType::isValidElementType(getLoadStoreType(&I)));
    });
  }

  /// By a rough count of operations, in which loops weigh more.
  bool pays(const LoopInfo &Loops) const {
    double Alone = 0, Wide = 0;
    for (Instruction &I : instructions(F)) {
      const double Weight = std::pow(8, Loops.getLoopDepth(I.getParent()));
      const bool IsControl = I.isTerminator() || isa<PHINode>(I);
      const Way How = IsControl ? Way::Once : Values.wayOf(I);
      // A loop over the work-items would get most strides from its addressing.
      Alone += Weight * (IsControl || !Steps.of(I) ? Count
                         : Steps.isUniform(I)      ? 1
                                                   : Count / 4);
      Wide += Weight * (How == Way::OneByOne   ? 3 * Count
                        : How == Way::AsVector ? Count / 4
                                               : 1);
    }
    return Wide < Alone;
  }

  bool scatters() const {
    return any_of(instructions(F), [&](Instruction &I) {
      return isa<LoadInst, StoreInst>(I) && Values.wayOf(I) == Way::OneByOne;
    });
  }

  void run() {
    const auto Order = to_vector(ReversePostOrderTraversal<Function *>(&F));
    const auto Returns =
        to_vector(make_filter_range(Order, [](BasicBlock *Block) {
          return isa<ReturnInst>(Block->getTerminator());
        }));
    findPartings(Order);
    const auto Blocks = to_vector(ReversePostOrderTraversal<Function *>(&F));
    const auto UsesOfX =
        to_vector(make_pointer_range(argOf(F, ItemArg::X)->uses()));
    Entries.emplace(F, Resumptions.getArrayRef());

    for (BasicBlock *Block : Blocks)
      WideBlocks[Block] = addBlock();
    for (BasicBlock *Block : Blocks)
      widen(*Block);
    for (auto [Original, Wide] : Phis)
      for (BasicBlock *From : Original->blocks()) {
        B.SetInsertPoint(WideBlocks[From]->getTerminator());
        Value &Incoming = *Original->getIncomingValueForBlock(From);
        const int Known = Wide->getBasicBlockIndex(WideBlocks[From]);
        Wide->addIncoming(Known >= 0            ? Wide->getIncomingValue(Known)
                          : Steps.of(*Original) ? Values.held(Incoming)
                                                : Values.vectorOf(Incoming),
                          WideBlocks[From]);
      }
    goOnOneByOne(Returns, UsesOfX);
    WideBlocks[Blocks.front()]->moveBefore(&F.getEntryBlock());
    for (AllocaInst *Variable : Variables)
      Variable->insertBefore(F.getEntryBlock().begin());
    removeUnreachableBlocks(F);
  }

private:
  BasicBlock *addBlock() { return BasicBlock::Create(F.getContext(), "", &F); }

  bool mayPart(Instruction &I) const {
    Value *Decision = I.isTerminator() ? decisionOf(I) : nullptr;
    return Decision ? !Steps.isUniform(*Decision) : Steps.needsCheck(I);
  }

  /// Starts a block at each instruction where the work-items may part. They can
  /// start afresh if neither an effect nor a loop lies behind them.
  void findPartings(ArrayRef<BasicBlock *> Order) {
    DenseSet<BasicBlock *> EndsFresh;
    SmallVector<std::pair<Instruction *, bool>> Found;
    for (BasicBlock *Block : Order) {
      bool IsFresh = all_of(predecessors(Block), [&](BasicBlock *From) {
        return EndsFresh.contains(From);
      });
      for (Instruction &I : *Block) {
        if (mayPart(I))
          Found.emplace_back(&I, IsFresh);
        IsFresh &= !I.mayWriteToMemory() || Values.wayOf(I) == Way::Dropped;
      }
      if (IsFresh)
        EndsFresh.insert(Block);
    }
    for (auto [I, IsFresh] : Found) {
      // Splitting before keeps a block's terminator in it.
      BasicBlock *Rest = I->getParent();
      Rest->splitBasicBlockBefore(I);
      Partings[I] = IsFresh;
      if (!IsFresh)
        Resuming.push_back(I);
    }
    for (Instruction *I : Resuming)
      Resumptions.insert(I->getParent());
  }

  /// Whether the work-items agree at \p I, which starts its block.
  Value *emitAgreement(Instruction &I) {
    if (!I.isTerminator())
      return Steps.emitCheck(
          B, I, to_vector(map_range(I.operands(), [&](Value *Operand) {
            return Values.held(*Operand);
          })));
    Value *All = Values.vectorOf(*decisionOf(I));
    if (All->getType()->isIntOrIntVectorTy(1)) {
      Value *Bits = B.CreateBitCast(All, B.getIntNTy(Count));
      return B.CreateOr(B.CreateIsNull(Bits),
                        B.CreateIsNull(B.CreateNot(Bits)));
    }
    Value *First = B.CreateExtractElement(All, uint64_t(0));
    return B.CreateAndReduce(
        B.CreateICmpEQ(All, B.CreateVectorSplat(Count, First)));
  }

  /// A block that ends before a parting has only that one as its successor.
  void widenTerminator(Instruction &Exit) {
    BasicBlock *Next = Exit.getParent()->getSingleSuccessor();
    if (auto Parting = Partings.find(Next ? &Next->front() : nullptr);
        Parting != Partings.end()) {
      BasicBlock *Parted = addBlock();
      // The original may be speculative, and its operands poison.
      B.CreateCondBr(B.CreateFreeze(emitAgreement(*Parting->first)),
                     WideBlocks[Next], Parted,
                     MDBuilder(F.getContext()).createLikelyBranchWeights());
      B.SetInsertPoint(Parted);
      if (Parting->second)
        B.CreateRet(B.getInt32(host_runtime::Start));
      else
        saveLiveValues(*Next);
      return;
    }
    Instruction *Wide = Exit.clone();
    for (Use &Operand : Wide->operands())
      if (auto *Target = dyn_cast<BasicBlock>(Operand))
        Operand = WideBlocks[Target];
      else if (Steps.of(*Operand))
        Operand = Values.held(*Operand);
      else
        Operand = B.CreateExtractElement(Values.held(*Operand), uint64_t(0));
    B.Insert(Wide);
  }

  void widen(BasicBlock &Block) {
    B.SetInsertPoint(WideBlocks[&Block]);
    for (Instruction &I : Block) {
      B.SetCurrentDebugLocation(I.getDebugLoc());
      if (auto *Merged = dyn_cast<PHINode>(&I)) {
        Phis.emplace_back(Merged, B.CreatePHI(Values.heldTypeOf(I), 2));
        Values.define(I, *Phis.back().second);
      } else if (isa<AllocaInst>(I)) {
        Variables.push_back(cast<AllocaInst>(I.clone()));
        Values.define(I, *Variables.back());
      } else if (I.isTerminator()) {
        widenTerminator(I);
      } else {
        Values.emit(I);
      }
    }
  }

  /// Memory has no single bits.
  Type *savedTypeOf(Type *T) const {
    const DataLayout &Layout = F.getDataLayout();
    return T->isIntOrIntVectorTy()
               ? T->getWithNewBitWidth(
                     Layout.getTypeAllocSizeInBits(T->getScalarType()))
               : T;
  }

  void saveLiveValues(BasicBlock &Point) {
    for (Instruction *Live : Entries->liveAt(Point)) {
      Value *Held = Values.held(*Live);
      Type *T = savedTypeOf(Held->getType());
      AllocaInst *&Place = Saved[Live];
      if (!Place) {
        Place = new AllocaInst(T, 0, nullptr, Align(16));
        Variables.push_back(Place);
      }
      B.CreateAlignedStore(B.CreateZExtOrBitCast(Held, T), Place, Align(16));
    }
    Exits[&Point] = B.GetInsertBlock();
  }

  Value *restore(Instruction &Live, Value *Lane) {
    const std::optional<int64_t> Stride = Steps.of(Live);
    Type *T = savedTypeOf(Live.getType());
    Value *Place = Stride ? Saved[&Live] : B.CreateGEP(T, Saved[&Live], Lane);
    Value *Found = B.CreateTruncOrBitCast(
        B.CreateAlignedLoad(T, Place, Align(1)), Live.getType());
    return Values.stepped(Found, Stride.value_or(0), Lane);
  }

  void goOnOneByOne(ArrayRef<BasicBlock *> Returns, ArrayRef<Use *> UsesOfX) {
    if (Resumptions.empty())
      return;
    B.SetCurrentDebugLocation(DebugLoc());
    BasicBlock *Header = addBlock(), *Latch = addBlock(), *Done = addBlock();
    B.SetInsertPoint(Header);
    PHINode *Lane = B.CreatePHI(B.getInt32Ty(), 2);
    PHINode *Which = B.CreatePHI(B.getInt32Ty(), 2);
    Value *X = B.CreateAdd(argOf(F, ItemArg::X), Lane);
    for (Use *Each : UsesOfX)
      *Each = X;
    SwitchInst *Dispatch = B.CreateSwitch(Which, Header);
    for (auto [Index, Point] : enumerate(Resumptions)) {
      B.SetInsertPoint(Exits[Point]);
      B.CreateBr(Header);
      Lane->addIncoming(B.getInt32(0), Exits[Point]);
      Which->addIncoming(B.getInt32(Index), Exits[Point]);
      BasicBlock *Entrance = addBlock();
      if (Index == 0)
        Dispatch->setDefaultDest(Entrance);
      else
        Dispatch->addCase(B.getInt32(Index), Entrance);
      B.SetInsertPoint(Entrance);
      for (Instruction *Live : Entries->liveAt(*Point))
        Entries->restore(*Live, *Entrance, *restore(*Live, Lane));
      B.CreateBr(Point);
    }

    B.SetInsertPoint(Latch);
    PHINode *Step = B.CreatePHI(B.getInt32Ty(), Returns.size());
    for (BasicBlock *Block : Returns) {
      Step->addIncoming(Block->getTerminator()->getOperand(0), Block);
      ReplaceInstWithInst(Block->getTerminator(), BranchInst::Create(Latch));
    }
    Value *NextLane = B.CreateAdd(Lane, B.getInt32(1));
    Lane->addIncoming(NextLane, Latch);
    Which->addIncoming(Which, Latch);
    Value *HasTrapped = B.CreateICmpEQ(Step, B.getInt32(host_runtime::Trapped));
    Value *IsLast = B.CreateICmpEQ(NextLane, B.getInt32(Count));
    keepRolled(*B.CreateCondBr(B.CreateOr(HasTrapped, IsLast), Done, Header));
    IRBuilder<>(Done).CreateRet(Step);
    Entries->rewriteUses();
  }

  void keepRolled(Instruction &BackEdge) {
    LLVMContext &Context = F.getContext();
    MDNode *Hints = MDNode::getDistinct(
        Context,
        {nullptr,
         MDNode::get(Context,
                     MDString::get(Context, "llvm.loop.disable_nonforced"))});
    Hints->replaceOperandWith(0, Hints);
    BackEdge.setMetadata(LLVMContext::MD_loop, Hints);
  }

  Function &F;
  const unsigned Count;
  IRBuilder<> B;
  const Strides Steps;
  WideValues Values;
  /// For each, whether the work-items can start afresh.
  DenseMap<Instruction *, bool> Partings;
  SmallVector<Instruction *> Resuming;
  /// The blocks that start with the other partings.
  SetVector<BasicBlock *> Resumptions;
  std::optional<Reentry> Entries;
  DenseMap<BasicBlock *, BasicBlock *> WideBlocks, Exits;
  SmallVector<std::pair<PHINode *, PHINode *>> Phis;
  DenseMap<Instruction *, AllocaInst *> Saved;
  /// For the new first block.
  SmallVector<AllocaInst *> Variables;
};

} // namespace

PreservedAnalyses WidenPass::run(Function &F,
                                 FunctionAnalysisManager &Analyses) {
  Widener Wide(F, Count);
  Outcome = {.Scatters = Wide.scatters()};
  if (!Wide.isPossible() || !Wide.pays(Analyses.getResult<LoopAnalysis>(F)))
    return PreservedAnalyses::all();
  Wide.run();
  Outcome.IsWide = true;
  return PreservedAnalyses::none();
}

} // namespace offload::compiler
