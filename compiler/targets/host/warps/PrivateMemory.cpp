// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "targets/host/warps/Stages.h"

#include "llvm/Analysis/Utils/Local.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace offload::compiler::host {
namespace {

/// Whether it is only used in aligned elements of one size, which \p Size
/// gives.
bool hasEqualElements(const Value &Address, const DataLayout &Layout,
                      uint64_t &Size) {
  return all_of(Address.uses(), [&](const Use &U) {
    auto *I = cast<Instruction>(U.getUser());
    if (isa<GetElementPtrInst>(I))
      return hasEqualElements(*I, Layout, Size);
    if (!isa<LoadInst>(I) && !(isa<StoreInst>(I) && U.getOperandNo() == 1))
      return false;
    const uint64_t Own = Layout.getTypeStoreSize(getLoadStoreType(I));
    if (Size == 0)
      Size = Own;
    return Own == Size && getLoadStoreAlignment(I) >= Size;
  });
}

/// The lanes' copies of an element lie side by side, so that one index for all
/// is one vector in memory.
void placeSideBySide(Instruction &Old, Value *New, unsigned Width) {
  for (User *Each : to_vector(Old.users())) {
    auto *I = cast<Instruction>(Each);
    if (!isa<GetElementPtrInst>(I)) {
      I->replaceUsesOfWith(&Old, New);
      setLoadStoreAlignment(
          I, Align(I->getDataLayout().getTypeStoreSize(getLoadStoreType(I))));
      continue;
    }
    IRBuilder<> B(I);
    Value *Offset =
        emitGEPOffset(&B, I->getDataLayout(), I, /*NoAssumptions=*/true);
    placeSideBySide(
        *I, B.CreatePtrAdd(New, B.CreateMul(Offset, B.getInt64(Width))), Width);
  }
  Old.eraseFromParent();
}

} // namespace

void placePrivateVariables(Function &Item, unsigned Width, uint64_t &Size) {
  const DataLayout &Layout = Item.getDataLayout();
  for (AllocaInst *Variable : allOf<AllocaInst>(Item)) {
    const uint64_t Own =
        alignTo(*Variable->getAllocationSize(Layout), Variable->getAlign());
    uint64_t Element = 0;
    const bool Interleaves = hasEqualElements(*Variable, Layout, Element) &&
                             Variable->getAlign() >= Element;
    Size = alignTo(Size, FrameAlignment);
    IRBuilder<> B(Variable);
    Value *Lane = B.CreateZExt(createCall(B, Op::LaneId), B.getInt64Ty());
    Value *Address = B.CreatePtrAdd(
        B.CreatePtrAdd(Item.getArg(host_runtime::FrameParam), B.getInt64(Size)),
        B.CreateMul(Lane, B.getInt64(Interleaves ? Element : Own)));
    Size += Own * Width;
    if (Interleaves)
      placeSideBySide(*Variable, Address, Width);
    else
      replace(*Variable, Address);
  }
}

} // namespace offload::compiler::host
