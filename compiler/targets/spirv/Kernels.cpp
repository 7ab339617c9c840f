// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Gives kernels the form that Level Zero launches.

#include "image/SPIRVKernelABI.h"
#include "neutral/AddressSpaces.h"
#include "neutral/Exits.h"
#include "neutral/legalize/Legalize.h"
#include "targets/spirv/Stages.h"

#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace offload::compiler::spirv {
namespace {

/// A group-local variable without a definition.
bool isDynamicMemory(const Value *V) {
  const auto *Variable = dyn_cast<GlobalVariable>(V);
  return Variable && Variable->isDeclaration() &&
         Variable->getAddressSpace() == Local;
}

SmallVector<Instruction *> trapsIn(Function &F) {
  return to_vector(
      make_pointer_range(make_filter_range(instructions(F), isTrap)));
}

void returnIf(Value *Condition, Instruction &Before) {
  returnInstead(
      *SplitBlockAndInsertIfThen(Condition, &Before, /*Unreachable=*/true));
}

/// Work that the driver already has cannot be recalled, so after a trap the
/// program's kernels end at once, and so does one that waits.
void endAfterTrap(Function &Kernel, GlobalVariable &Trapped) {
  IRBuilder<> B(Kernel.getContext());
  for (CallInst *Yield : callsOf(Kernel, Op::Yield)) {
    B.SetInsertPoint(Yield);
    returnIf(B.CreateIsNotNull(B.CreateLoad(B.getInt32Ty(), &Trapped, true)),
             *Yield);
  }
  B.SetInsertPointPastAllocas(&Kernel);
  Value *Seen = B.CreateLoad(B.getInt32Ty(), &Trapped);
  // The group decides as one, so that its barriers stay simple.
  if (any_of(instructions(Kernel), isBarrier))
    Seen = createCall(B, Op::BarrierSum, Seen);
  Value *Ends = B.CreateIsNotNull(Seen);
  returnIf(Ends, *B.GetInsertPoint());
}

/// \p Trapped is null if no kernel of the module traps.
void finishKernel(Function &Old, GlobalVariable *Trapped) {
  IRBuilder<> B(Old.getContext());
  SmallVector<Use *> DynamicUses;
  for (Instruction &I : instructions(Old))
    append_range(DynamicUses, make_pointer_range(make_filter_range(
                                  I.operands(), isDynamicMemory)));
  const SmallVector<Instruction *> Traps = trapsIn(Old);
  SmallVector<Type *> Further;
  if (!DynamicUses.empty())
    Further.push_back(B.getPtrTy(Local));
  if (!Traps.empty())
    Further.push_back(B.getPtrTy(Global));
  Function &Kernel = placeParameters(
      Old, Private,
      [](const Type &T) { return isLegal(T) && !T.isIntegerTy(1); }, Further);

  Argument *Added = Kernel.arg_end() - Further.size();
  if (!DynamicUses.empty()) {
    // An atomic operation on a byte uses the whole word.
    Align Alignment(4);
    for (Use *Each : DynamicUses) {
      Alignment = std::max(
          Alignment, Each->get()->getPointerAlignment(Kernel.getDataLayout()));
      Each->set(Added);
    }
    Added->addAttr(Attribute::getWithAlignment(B.getContext(), Alignment));
    Added++->setName(offload::spirv::DynamicMemoryParam);
  }
  if (!Traps.empty())
    Added->setName(offload::spirv::TrapParam);

  for (Instruction *Trap : Traps) {
    B.SetInsertPoint(Trap);
    B.CreateStore(B.getInt32(1), Trapped, true);
    B.CreateStore(B.getInt32(1), Added, true);
    replace(*Trap, createCall(B, Op::Exit));
  }
  returnAtExits(Kernel);
  if (Trapped)
    endAfterTrap(Kernel, *Trapped);
}

} // namespace

void finishKernels(Module &M) {
  SmallVector<Constant *> Dynamic;
  for (GlobalVariable &Variable : M.globals())
    if (isDynamicMemory(&Variable))
      Dynamic.push_back(&Variable);
  convertUsersOfConstantsToInstructions(Dynamic);

  GlobalVariable *Trapped = nullptr;
  if (any_of(M, [](Function &F) { return !trapsIn(F).empty(); })) {
    Constant *Zero = ConstantInt::get(Type::getInt32Ty(M.getContext()), 0);
    Trapped = new GlobalVariable(M, Zero->getType(), false,
                                 GlobalValue::InternalLinkage, Zero,
                                 "__offload_trapped");
  }
  for (Function *Kernel : kernelsOf(M))
    finishKernel(*Kernel, Trapped);
}

} // namespace offload::compiler::spirv
