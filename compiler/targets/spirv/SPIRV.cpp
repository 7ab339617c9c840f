// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// LLVM 22's own code generator for SPIR-V has to guess what pointers point to,
// lacks many instructions, and often writes invalid modules. So we make the IR
// simple, and write it ourselves.

#include "targets/spirv/SPIRV.h"

#include "front/NVVM.h"
#include "image/SPIRVKernelABI.h"
#include "neutral/AddressSpaces.h"
#include "neutral/Atomics.h"
#include "neutral/BFloat.h"
#include "neutral/Barriers.h"
#include "neutral/Maths.h"
#include "neutral/Meetings.h"
#include "neutral/PointerCalls.h"
#include "neutral/legalize/Legalize.h"
#include "targets/spirv/Stages.h"

#include "llvm/Analysis/Utils/Local.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Transforms/Utils/LowerMemIntrinsics.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace offload::compiler {
namespace {

static_assert(std::string_view(ConstructorKernel) ==
              std::string_view(offload::spirv::ConstructorKernel));
static_assert(std::string_view(DestructorKernel) ==
              std::string_view(offload::spirv::DestructorKernel));

bool isProvidedBySPIRV(const GlobalValue &Symbol) {
  if (const std::optional<Op> Which = operationOf(Symbol))
    return Which != Op::DynamicMemorySize && Which != Op::Clock;
  return mathsFunctionOf(Symbol) ||
         (Symbol.getName().starts_with("llvm.") &&
          !Symbol.getName().starts_with("llvm.nvvm."));
}

Error inlineDirectCalls(Module &M, const Backend &Target) {
  inlineUpTo(M, {from_range, make_pointer_range(M)});
  if (Error Err = Target.simplify(M))
    return Err;
  if (!Target.optimizes())
    Target.run(M, "function(sroa,instsimplify,simplifycfg),globaldce");
  return Error::success();
}

/// SPIR-V kernels have no pointers to functions, and no recursion.
Error inlineEverything(Module &M, const Backend &Target) {
  noteVirtualSlots(M);
  // Most calls through pointers turn out to be direct, so they come second.
  if (Error Err = inlineDirectCalls(M, Target))
    return Err;
  const bool AreCallsLeft = any_of(M, [](Function &F) {
    return (!F.isDeclaration() && !isKernel(F)) || F.hasAddressTaken() ||
           any_of(allOf<CallInst>(F), std::mem_fn(&CallInst::isIndirectCall));
  });
  if (AreCallsLeft) {
    makeCallsDirect(M);
    if (Error Err = inlineDirectCalls(M, Target))
      return Err;
  }
  Target.run(M, "function(lower-constant-intrinsics),globaldce");

  for (Function &F : M)
    for (CallInst *Call : allOf<CallInst>(F))
      if (const Function *Callee = Call->getCalledFunction();
          Callee && !Callee->isDeclaration() && !isKernel(F))
        return refuse(*Call,
                      "the call of " + describe(*Callee) +
                          " may be recursive, which SPIR-V does not allow");
  return Error::success();
}

Error checkVariables(Function &Kernel) {
  for (AllocaInst *Variable : allOf<AllocaInst>(Kernel))
    if (!Variable->isStaticAlloca())
      return refuse(*Variable,
                    "SPIR-V lacks alloca and arrays of variable length");
  return Error::success();
}

void expandMemoryCalls(Function &Kernel) {
  for (MemMoveInst *Move : allOf<MemMoveInst>(Kernel))
    expandMove(*Move);
  for (MemSetInst *Fill : allOf<MemSetInst>(Kernel)) {
    expandMemSetAsLoop(Fill);
    Fill->eraseFromParent();
  }
}

/// While they are generic, since only then is a null pointer none of the rest.
void comparePointersAsIntegers(Function &Kernel) {
  for (ICmpInst *Comparison : allOf<ICmpInst>(Kernel)) {
    IRBuilder<> B(Comparison);
    for (Use &Side : Comparison->operands())
      if (Side->getType()->isPointerTy())
        Side = B.CreatePtrToInt(Side, B.getInt64Ty());
  }
}

void unfoldConstantExpressions(Function &Kernel) {
  for (SmallVector<Instruction *> Open = allOf(Kernel); !Open.empty();) {
    Instruction *I = Open.pop_back_val();
    auto *Merged = dyn_cast<PHINode>(I);
    for (Use &Operand : I->operands())
      if (auto *Expression = dyn_cast<ConstantExpr>(Operand)) {
        BasicBlock *From = Merged ? Merged->getIncomingBlock(Operand) : nullptr;
        Instruction *Made = Open.emplace_back(Expression->getAsInstruction());
        Made->insertBefore((Merged ? From->getTerminator() : I)->getIterator());
        if (Merged)
          Merged->setIncomingValueForBlock(From, Made);
        else
          Operand = Made;
      }
  }
}

void countOffsetsInBytes(Function &Kernel) {
  for (GetElementPtrInst *Step : allOf<GetElementPtrInst>(Kernel)) {
    IRBuilder<> B(Step);
    Value *Offset = emitGEPOffset(&B, Kernel.getDataLayout(), Step);
    replace(*Step, B.Insert(GetElementPtrInst::Create(
                       B.getInt8Ty(), Step->getPointerOperand(), Offset,
                       Step->getNoWrapFlags())));
  }
}

Error simplifyKernel(Function &Kernel, const Backend &Target) {
  if (Error Err = checkVariables(Kernel))
    return Err;
  if (Error Err = holdMeetingsIfSplit(Kernel).takeError())
    return Err;
  makeBarriersConvergent(Kernel, Together::AsGroup);
  simplifyAtomics(Kernel, spirv::isNative);
  if (Error Err = legalize(Kernel))
    return Err;
  expandMemoryCalls(Kernel);
  comparePointersAsIntegers(Kernel);
  // The second crashes on a circle of undefined phis, as gathering may leave.
  Target.run(Kernel, "sccp,infer-address-spaces,dce");
  unfoldConstantExpressions(Kernel);
  countOffsetsInBytes(Kernel);
  normalizeLoops(Kernel);
  return Error::success();
}

} // namespace

Expected<std::string> compileToSPIRV(Module &M, unsigned OptLevel) {
  // It is optimised as for any GPU, though the driver does most of that.
  Expected<Backend> Target =
      Backend::create(NeutralTriple, "sm_70", "", OptLevel);
  if (!Target)
    return Target.takeError();
  if (Error Err = translateNVVM(M))
    return Err;
  if (Error Err = prepareProgram(
          M, {offload::spirv::NumLanes, {Op::ShuffleOrZero, Op::Match}}))
    return Err;
  removeFromUsedLists(M, [](Constant *) { return true; });
  Target->adopt(M);
  if (Error Err = inlineEverything(M, *Target))
    return Err;
  specializeKernels(M, *Target);
  simplifyMaths(M);
  if (Error Err = removeAssembly(M))
    return Err;
  if (Error Err = checkProgram(M, isProvidedBySPIRV))
    return Err;
  if (Error Err = removeBFloat(M))
    return Err;

  relocateInConstructor(
      M, to_vector(make_pointer_range(make_filter_range(
             M.globals(), std::mem_fn(&GlobalVariable::hasInitializer)))));
  spirv::finishKernels(M);
  placeVariables(M);
  for (Function *Kernel : kernelsOf(M))
    if (Error Err = simplifyKernel(*Kernel, *Target))
      return Err;
  if (Error Err = verify(M))
    return Err;
  return spirv::writeModule(M);
}

} // namespace offload::compiler
