// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "neutral/InitialValues.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/Constants.h"

using namespace llvm;

namespace offload::compiler {

InitialValue::InitialValue(Constant &C, const DataLayout &Layout)
    : Bytes(Layout.getTypeAllocSize(C.getType())), Layout(Layout) {
  store(C, 0);
}

void InitialValue::store(Constant &C, uint64_t Offset) {
  if (isa<UndefValue>(C) || C.isNullValue())
    return;
  Type *T = C.getType();
  if (const auto *Data = dyn_cast<ConstantDataSequential>(&C)) {
    copy(Data->getRawDataValues(), &Bytes[Offset]);
    return;
  }
  if (T->isAggregateType()) {
    auto *Struct = dyn_cast<StructType>(T);
    for (auto [Index, Part] : enumerate(C.operands()))
      store(*cast<Constant>(Part),
            Offset +
                (Struct
                     ? Layout.getStructLayout(Struct)->getElementOffset(Index)
                     : Index * Layout.getTypeAllocSize(Part->getType())));
    return;
  }
  Type *Bits = Type::getIntNTy(T->getContext(), Layout.getTypeSizeInBits(T));
  if (const auto *Number =
          dyn_cast_or_null<ConstantInt>(ConstantFoldCastOperand(
              T->isPointerTy() ? Instruction::PtrToInt : Instruction::BitCast,
              &C, Bits, Layout)))
    StoreIntToMemory(Number->getValue(), &Bytes[Offset],
                     Layout.getTypeStoreSize(T));
  else
    Addresses[Offset] = &C;
}

Constant *InitialValue::plain(LLVMContext &Context) const {
  SmallVector<Constant *> Parts;
  uint64_t Done = 0;
  const auto AddBytesUpTo = [&](uint64_t End) {
    if (End != Done)
      Parts.push_back(ConstantDataArray::get(
          Context, ArrayRef(Bytes).slice(Done, End - Done)));
  };
  for (auto [Offset, Address] : Addresses) {
    AddBytesUpTo(Offset);
    Parts.push_back(Address);
    Done = Offset + Layout.getTypeAllocSize(Address->getType());
  }
  AddBytesUpTo(Bytes.size());
  return ConstantStruct::getAnon(Context, Parts, /*Packed=*/true);
}

} // namespace offload::compiler
