// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Gives kernels the form that Level Zero launches.

#include "SPIRVStages.h"
#include "WholeProgram.h"
#include "level_zero/KernelABI.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsSPIRV.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace offload::compiler::spv {
namespace {

constexpr StringRef ExitMarker = "__offload_exit";

SmallVector<CallInst *> callsIn(Function &F, ArrayRef<StringRef> Prefixes) {
  SmallVector<CallInst *> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I);
        Call && any_of(Prefixes, [&](StringRef Prefix) {
          return Call->getCalledOperand()->getName().starts_with(Prefix);
        }))
      Calls.push_back(Call);
  return Calls;
}

SmallVector<CallInst *> trapsIn(Function &F) {
  return callsIn(F, {"llvm.trap", "llvm.debugtrap", "llvm.ubsantrap"});
}

bool isIn(const Use &U, const Function &F) {
  auto *User = dyn_cast<Instruction>(U.getUser());
  return User && User->getFunction() == &F;
}

SmallVector<GlobalVariable *> localVariablesOf(Function &F) {
  SmallVector<GlobalVariable *> Used;
  for (GlobalVariable &Variable : F.getParent()->globals())
    if (Variable.getAddressSpace() == Local &&
        any_of(Variable.uses(), [&](Use &U) { return isIn(U, F); }))
      Used.push_back(&Variable);
  return Used;
}

/// Some consumers know a kernel's variables only by such a name.
GlobalVariable *addLocalVariable(Function &Kernel, Type *T, StringRef Name) {
  return new GlobalVariable(*Kernel.getParent(), T, false,
                            GlobalValue::InternalLinkage, UndefValue::get(T),
                            Kernel.getName() + "." + Name, nullptr,
                            GlobalValue::NotThreadLocal, Local);
}

/// A kernel may not take generic pointers.
Function &changeSignature(Function &Old, bool TakesMemory, bool TakesTrap) {
  IRBuilder<> B(Old.getContext());
  SmallVector<Type *> Further;
  if (TakesMemory)
    Further.push_back(B.getPtrTy(Local));
  if (TakesTrap)
    Further.push_back(B.getPtrTy(Global));
  Function *New =
      &moveToGlobalPointers(Old, Generic, Global, Further, /*CodeSpace=*/0);
  New->setLinkage(GlobalValue::ExternalLinkage);
  New->setCallingConv(CallingConv::SPIR_KERNEL);
  for (unsigned Index = 0; Index < Old.arg_size(); ++Index)
    New->addParamAttrs(
        Index,
        AttrBuilder(B.getContext(), Old.getAttributes().getParamAttrs(Index)));
  if (TakesMemory)
    New->getArg(Old.arg_size())->setName(spirv::DynamicMemoryParam);
  if (TakesTrap)
    New->getArg(New->arg_size() - 1)->setName(spirv::TrapParam);
  Old.eraseFromParent();
  return *New;
}

/// Drops \p Call and what follows it. The builder is left before the return.
void returnInstead(CallInst &Call, IRBuilder<> &B) {
  BasicBlock *Block = Call.getParent();
  changeToUnreachable(&Call);
  Block->getTerminator()->eraseFromParent();
  B.SetInsertPoint(Block);
  B.SetInsertPoint(B.CreateRetVoid());
}

/// Work that the driver already has cannot be recalled, so after a trap the
/// program's kernels end at once.
void skipAfterTrap(Function &Kernel, GlobalVariable &Trapped) {
  IRBuilder<> B(Kernel.getContext());
  B.SetInsertPointPastAllocas(&Kernel);
  Instruction *Body = &*B.GetInsertPoint();
  Value *Seen = nullptr;
  if (callsIn(Kernel, {"llvm.spv.group.memory.barrier"}).empty()) {
    Seen = B.CreateLoad(B.getInt32Ty(), &Trapped);
  } else {
    // The group must decide as one, or the rest would hang at a barrier.
    Value *Shared = addLocalVariable(Kernel, B.getInt32Ty(), "trapped");
    Value *Ids = B.getInt64(0);
    for (unsigned Axis = 0; Axis < 3; ++Axis)
      Ids = B.CreateOr(B.CreateIntrinsic(Intrinsic::spv_thread_id_in_group,
                                         {B.getInt64Ty()}, {B.getInt32(Axis)}),
                       Ids);
    B.SetInsertPoint(
        SplitBlockAndInsertIfThen(B.CreateIsNull(Ids), Body, false));
    B.CreateStore(B.CreateLoad(B.getInt32Ty(), &Trapped), Shared);
    B.SetInsertPoint(Body);
    createBarrier(B);
    Seen = B.CreateLoad(B.getInt32Ty(), Shared);
  }
  ReplaceInstWithInst(
      SplitBlockAndInsertIfThen(B.CreateIsNotNull(Seen), Body, true),
      ReturnInst::Create(B.getContext()));
}

/// Leaves one reading of each coordinate. PoCL merges the readings in the arms
/// of a switch into one with a variable axis, which it then gets wrong.
void hoistCoordinates(Function &Kernel) {
  for (CallInst *Call :
       callsIn(Kernel, {"llvm.spv.thread.id", "llvm.spv.group.id",
                        "llvm.spv.num.workgroups", "llvm.spv.workgroup.size"}))
    if (isa<Constant>(Call->getArgOperand(0)) &&
        Call->getParent() != &Kernel.front())
      Call->moveBefore(Kernel.front().getTerminator()->getIterator());
}

/// \p Trapped is null if no kernel of the module traps.
void finishKernel(Function &Old, GlobalVariable *Trapped) {
  SmallVector<GlobalVariable *> Variables = localVariablesOf(Old);
  unsigned NumOwnParams = Old.arg_size();
  Function &Kernel = changeSignature(
      Old, any_of(Variables, std::mem_fn(&GlobalVariable::isDeclaration)),
      !trapsIn(Old).empty());
  IRBuilder<> B(Kernel.getContext());

  for (GlobalVariable *Variable : Variables) {
    Align Alignment = Variable->getPointerAlignment(Kernel.getDataLayout());
    Value *Own = nullptr;
    if (Variable->isDeclaration()) {
      Argument *Dynamic = Kernel.getArg(NumOwnParams);
      Alignment = std::max(Alignment, Dynamic->getParamAlign().valueOrOne());
      Dynamic->addAttr(Attribute::getWithAlignment(B.getContext(), Alignment));
      Own = Dynamic;
    } else {
      Own = addLocalVariable(Kernel, Variable->getValueType(),
                             Variable->getName());
      cast<GlobalVariable>(Own)->setAlignment(Alignment);
    }
    Variable->replaceUsesWithIf(Own, [&](Use &U) { return isIn(U, Kernel); });
  }

  for (SmallVector<CallInst *> Left; !(Left = trapsIn(Kernel)).empty();) {
    returnInstead(*Left.front(), B);
    B.CreateStore(B.getInt32(1), Trapped, true);
    B.CreateStore(B.getInt32(1), Kernel.getArg(Kernel.arg_size() - 1), true);
  }
  for (CallInst *Exit : callsIn(Kernel, ExitMarker))
    returnInstead(*Exit, B);
  if (Trapped)
    skipAfterTrap(Kernel, *Trapped);
  hoistCoordinates(Kernel);

  if (!callsIn(Kernel, {"llvm.spv.wave.", "llvm.spv.subgroup."}).empty())
    Kernel.setMetadata(
        "intel_reqd_sub_group_size",
        MDNode::get(B.getContext(),
                    ConstantAsMetadata::get(B.getInt32(spirv::NumLanes))));
}

} // namespace

void markExits(Module &M) {
  for (StringRef Name : {"__gpu_exit", "_ZL10__gpu_exitv"})
    if (Function *Exit = M.getFunction(Name)) {
      Exit->deleteBody();
      Exit->removeFnAttr(Attribute::AlwaysInline);
      Exit->setName(ExitMarker);
    }
}

void finishKernels(Module &M) {
  for (StringRef Name : {spirv::ConstructorKernel, spirv::DestructorKernel})
    if (Function *Kernel = M.getFunction(Name);
        isa<ReturnInst>(Kernel->front().front()))
      Kernel->eraseFromParent();

  SmallVector<Constant *> Variables;
  for (GlobalVariable &Variable : M.globals())
    if (Variable.getAddressSpace() == Local)
      Variables.push_back(&Variable);
  convertUsersOfConstantsToInstructions(Variables);

  GlobalVariable *Trapped = nullptr;
  if (any_of(M, [](Function &F) { return !trapsIn(F).empty(); })) {
    Constant *Zero = ConstantInt::get(Type::getInt32Ty(M.getContext()), 0);
    Trapped = new GlobalVariable(M, Zero->getType(), false,
                                 GlobalValue::InternalLinkage, Zero,
                                 "__offload_trapped");
  }
  for (Function *F : to_vector(make_pointer_range(M)))
    if (isKernel(*F))
      finishKernel(*F, Trapped);
  for (Constant *Variable : Variables)
    if (Variable->hasZeroLiveUses())
      cast<GlobalVariable>(Variable)->eraseFromParent();
}

} // namespace offload::compiler::spv
