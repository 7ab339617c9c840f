// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "targets/amdgpu/Workarounds.h"

#include "neutral/Atomics.h"
#include "neutral/BFloat.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/Support/KnownBits.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace offload::compiler::amdgpu {
namespace {

enum class Effects { None, Some };

Value *assemble(IRBuilderBase &B, Type *Result, StringRef Text,
                StringRef Constraints, Effects Has,
                ArrayRef<Value *> Args = {}) {
  const auto Types =
      map_to_vector(Args, [](Value *Arg) { return Arg->getType(); });
  return B.CreateCall(InlineAsm::get(FunctionType::get(Result, Types, false),
                                     Text, Constraints, Has == Effects::Some),
                      Args);
}

Value *hiddenZero(IRBuilderBase &B) {
  return assemble(B, B.getInt32Ty(), "s_mov_b32 $0, 0", "=s", Effects::None);
}

/// LLVM divides in floating point if the operands look to have at most 24 bits.
/// That is off by one for some of 23 or 24.
void hideShortDividends(Function &F) {
  constexpr unsigned SafeBits = 22;
  for (BinaryOperator *Division : allOf<BinaryOperator>(F)) {
    Value *Dividend = Division->getOperand(0);
    Value *Divisor = Division->getOperand(1);
    if (!Division->isIntDivRem() || isa<Constant>(Divisor))
      continue;
    const bool IsSigned = isSignedDivision(*Division);
    const DataLayout &Layout = F.getDataLayout();
    if ((IsSigned ? ComputeMaxSignificantBits(Dividend, Layout)
                  : computeKnownBits(Dividend, Layout).countMaxActiveBits()) <=
        SafeBits)
      continue;
    IRBuilder<> B(Division);
    Type *Word = Dividend->getType()->getWithNewBitWidth(
        std::max(Dividend->getType()->getScalarSizeInBits(), 32u));
    Value *Zero =
        B.CreateIntCast(hiddenZero(B), Word->getScalarType(), IsSigned);
    if (auto *Vector = dyn_cast<VectorType>(Word))
      Zero = B.CreateVectorSplat(Vector->getElementCount(), Zero);
    Value *Result = B.CreateBinOp(
        Division->getOpcode(),
        B.CreateOr(B.CreateIntCast(Dividend, Word, IsSigned), Zero),
        B.CreateIntCast(Divisor, Word, IsSigned));
    replace(*Division, B.CreateTrunc(Result, Division->getType()));
  }
}

/// The structurizer moves a phi's value out of the block that it comes from,
/// and then lets it reach paths that avoid the block. It leaves alone a value
/// that is made one block earlier.
void distanceValuesFromPhis(Function &F) {
  for (BranchInst *Branch : allOf<BranchInst>(F)) {
    BasicBlock *From = Branch->getParent();
    const auto IsMadeHere = [&](PHINode &Phi) {
      auto *Made = dyn_cast<Instruction>(Phi.getIncomingValueForBlock(From));
      return Made && Made->getParent() == From;
    };
    if (Branch->isUnconditional() &&
        any_of(Branch->getSuccessor(0)->phis(), IsMadeHere))
      From->splitBasicBlock(Branch);
  }
}

constexpr StringRef HiddenPhi = "offload.phi";

/// The structurizer joins a chain of phis into one, and then builds that once
/// for each link, which takes cubic time. So many phis pass it as variables.
void hideManyPhis(Function &F) {
  constexpr size_t Many = 256;
  const SmallVector<PHINode *> Phis = allOf<PHINode>(F);
  if (Phis.size() < Many)
    return;
  const DominatorTree Dominators(F);
  for (PHINode *Phi : Phis) {
    const DomTreeNode *Node = Dominators[Phi->getParent()];
    if (!Node)
      continue;
    IRBuilder<> B(Node->getIDom()->getBlock()->getTerminator());
    AllocaInst *Variable = addVariable(B, Phi->getType());
    Variable->setMetadata(HiddenPhi, MDNode::get(F.getContext(), {}));
    // Or the new paths would keep it alive around each loop.
    B.CreateStore(PoisonValue::get(Phi->getType()), Variable);
    for (auto [Given, From] : zip_equal(Phi->incoming_values(), Phi->blocks()))
      IRBuilder<>(From->getTerminator()).CreateStore(Given, Variable);
    B.SetInsertPoint(Phi->getParent()->getFirstInsertionPt());
    replace(*Phi, B.CreateLoad(Phi->getType(), Variable));
  }
}

void prepareForStructurizer(Function &F) {
  hideManyPhis(F);
  distanceValuesFromPhis(F);
}

void restorePhis(Function &F) {
  SmallVector<AllocaInst *> Variables = allOf<AllocaInst>(F);
  erase_if(Variables, [](const AllocaInst *Each) {
    return !Each->hasMetadata(HiddenPhi);
  });
  DominatorTree Dominators(F);
  PromoteMemToReg(Variables, Dominators);
  // Each copy that the structurizer has made of a chain would take a register.
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
    EliminateDuplicatePHINodes(Block);
}

/// LLVM mixes up a wave's bytes with a lane's for variables of dynamic size,
/// and lets the lanes that leave a scope first free those of the others. Here
/// each lane has its own top of the stack, and the wave's register only rises
/// until the function returns. It counts \p Scale for each byte of a lane.
void allocateByLane(Function &F, unsigned Scale) {
  constexpr Align StackAlignment = Align::Constant<16>();
  SmallVector<Instruction *> Steps = allOf(F);
  erase_if(Steps, [](Instruction *I) {
    if (auto *Variable = dyn_cast<AllocaInst>(I))
      return Variable->isStaticAlloca();
    auto *Call = dyn_cast<IntrinsicInst>(I);
    return !Call ||
           !is_contained({Intrinsic::stacksave, Intrinsic::stackrestore},
                         Call->getIntrinsicID());
  });
  if (Steps.empty())
    return;

  IRBuilder<> B(&F.getEntryBlock(), F.getEntryBlock().begin());
  Type *Word = B.getInt32Ty();
  // With this, LLVM restores the register and asks the runtime for a stack.
  Value *Empty = B.CreateAlloca(B.getInt8Ty(), hiddenZero(B));
  Value *Start =
      assemble(B, Word, "s_mov_b32 $0, s32", "=s,v", Effects::Some, Empty);
  Value *Top = addVariable(B, Word);
  B.CreateStore(B.CreateUDiv(Start, B.getInt32(Scale)), Top);
  const auto RoundUp = [&](Value *Offset, Align To) {
    return B.CreateAnd(B.CreateAdd(Offset, B.getInt32(To.value() - 1)),
                       B.getInt32(~static_cast<uint32_t>(To.value() - 1)));
  };

  for (Instruction *Step : Steps) {
    B.SetInsertPoint(Step);
    if (Step->getType()->isVoidTy()) {
      B.CreateStore(B.CreatePtrToInt(Step->getOperand(0), Word), Top);
      Step->eraseFromParent();
      continue;
    }
    Value *Address = B.CreateLoad(Word, Top);
    if (auto *Variable = dyn_cast<AllocaInst>(Step)) {
      Address = RoundUp(Address, Variable->getAlign());
      Value *Size =
          B.CreateMul(B.CreateZExtOrTrunc(Variable->getArraySize(), Word),
                      B.getInt32(F.getDataLayout().getTypeAllocSize(
                          Variable->getAllocatedType())));
      Value *End = RoundUp(B.CreateAdd(Address, Size), StackAlignment);
      B.CreateStore(End, Top);
      Value *Highest = B.CreateIntrinsic(
          Intrinsic::amdgcn_wave_reduce_umax, Word,
          {B.CreateMul(End, B.getInt32(Scale)), B.getInt32(0)});
      assemble(B, B.getVoidTy(), "s_max_u32 s32, s32, $0", "s,~{scc},~{memory}",
               Effects::Some, Highest);
      for (User *Marker : make_early_inc_range(Variable->users()))
        if (isa<LifetimeIntrinsic>(Marker))
          cast<Instruction>(Marker)->eraseFromParent();
    }
    replace(*Step, B.CreateIntToPtr(Address, Step->getType()));
  }
}

/// A GPU has no atomics on private memory, and LLVM sees to that only for some
/// of 64 bits. It would expand narrow updates too, but overlooks one that adds
/// 0.
void guardAtomics(Function &F) {
  spareOwnMemory(F, [](IRBuilderBase &B, Value *Address) -> Value * {
    return B.CreateIntrinsic(Intrinsic::amdgcn_is_private, Address);
  });
  for (AtomicRMWInst *Update : allOf<AtomicRMWInst>(F))
    if (F.getDataLayout().getTypeStoreSize(Update->getType()) < 4)
      expandUpdate(*Update);
}

/// For three words of a constant behind a flat pointer, LLVM picks a scalar
/// load that only gfx12 has.
void typeGlobalLoads(Function &F) {
  for (LoadInst *Load : allOf<LoadInst>(F)) {
    if (Load->getPointerAddressSpace() != Flat || !Load->isSimple())
      continue;
    SmallVector<const Value *> Objects;
    getUnderlyingObjects(Load->getPointerOperand(), Objects, nullptr, 0);
    if (!all_of(Objects, [](const Value *Object) {
          return is_contained({Global, ReadOnly}, spaceOf(Object));
        }))
      continue;
    IRBuilder<> B(Load);
    Load->setOperand(0, B.CreateAddrSpaceCast(Load->getPointerOperand(),
                                              B.getPtrTy(Global)));
  }
}

/// An or, and an instruction with the same operands that LLVM does not fold.
using Disguise = std::pair<unsigned, unsigned>;

ArrayRef<Disguise> disguisesIn(const TargetInstrInfo &Instructions) {
  const auto Named = [&](StringRef Name) {
    return *find_if(seq(Instructions.getNumOpcodes()), [&](unsigned Opcode) {
      return Instructions.getName(Opcode) == Name;
    });
  };
  static const Disguise All[] = {
      {Named("S_OR_B32"), Named("S_MAX_U32")},
      {Named("V_OR_B32_e32"), Named("V_MAX_U32_e32")},
      {Named("V_OR_B32_e64"), Named("V_MAX_U32_e64")}};
  return All;
}

/// If an operand turns out to be all ones, LLVM folds an or to the other one.
template <bool Hides> void swapOrs(MachineFunction &F) {
  constexpr auto IsDisguised = MachineInstr::TAsmComments;
  const TargetInstrInfo &Instructions = *F.getSubtarget().getInstrInfo();
  for (MachineBasicBlock &Block : F)
    for (MachineInstr &I : Block)
      for (auto [Or, Other] : disguisesIn(Instructions))
        if (Hides && I.getOpcode() == Or) {
          I.setDesc(Instructions.get(Other));
          I.setAsmPrinterFlag(IsDisguised);
        } else if (!Hides && I.getOpcode() == Other &&
                   I.getAsmPrinterFlag(IsDisguised)) {
          I.setDesc(Instructions.get(Or));
          I.clearAsmPrinterFlag(IsDisguised);
        }
}

} // namespace

Expected<std::string> emitObject(Module &M, const Backend &Target,
                                 unsigned Lanes) {
  for (Function &F : M) {
    F.removeFnAttr(Attribute::OptimizeNone);
    roundBFloatOnce(F);
    guardAtomics(F);
    typeGlobalLoads(F);
    allocateByLane(F, Target.has("architected-flat-scratch") ? 1 : Lanes);
  }
  return Target.emit(
      M, CodeGenFileType::ObjectFile,
      {{.Pass = "AMDGPU IR optimizations", .Before = hideShortDividends},
       {.Pass = "Structurize control flow", .Before = prepareForStructurizer},
       {.Pass = "AMDGPU Annotate Uniform Values", .Before = restorePhis},
       {.Pass = "SI Fold Operands",
        .BeforeOnMachine = swapOrs<true>,
        .AfterOnMachine = swapOrs<false>},
       // It lets the sign of a shifted 16-bit number into the bits above.
       {.Pass = "SI Peephole SDWA", .IsLeftOut = true}});
}

} // namespace offload::compiler::amdgpu
