// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "targets/host/Kernels.h"

#include "neutral/Program.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace offload::compiler::host {
namespace {

/// Empty if the kernel lacks the attribute.
SmallVector<uint32_t, 3> readShape(const Function &F, StringRef Attribute) {
  SmallVector<uint32_t, 3> Shape;
  if (!F.hasFnAttribute(Attribute))
    return Shape;
  for (StringRef Part :
       split(F.getFnAttribute(Attribute).getValueAsString(), ','))
    if (!to_integer(Part, Shape.emplace_back()))
      return {};
  Shape.resize(3, 1);
  return Shape;
}

void readGroupLimits(const Function &F, host_abi::Kernel &Record) {
  copy(readShape(F, "nvvm.reqntid"), Record.RequiredGroupShape);
  Record.MaxGroupSize = host_abi::MaxGroupSize;
  for (StringRef Attribute : {"nvvm.maxntid", "nvvm.reqntid"})
    if (auto Shape = readShape(F, Attribute); !Shape.empty())
      Record.MaxGroupSize =
          std::min(Record.MaxGroupSize, Shape[0] * Shape[1] * Shape[2]);
}

/// As PTX does, so that one packed block of arguments serves both.
void layOutParams(const Function &F, Kernel &Own) {
  const DataLayout &Layout = F.getDataLayout();
  uint32_t &End = Own.Record.ArgumentsSize;
  for (const Argument &Arg : F.args()) {
    Type *T = Arg.hasByValAttr() ? Arg.getParamByValType() : Arg.getType();
    Align Alignment = Layout.getABITypeAlign(T);
    if (Arg.hasByValAttr())
      Alignment = std::max(Alignment, Arg.getParamAlign().valueOrOne());
    host_abi::Param Param = {uint32_t(alignTo(End, Alignment)),
                             uint32_t(Layout.getTypeAllocSize(T))};
    Own.Params.push_back(Param);
    Own.AreStructs.push_back(Arg.hasByValAttr());
    Own.ArgumentsAlignment = std::max(Own.ArgumentsAlignment, Alignment);
    End = Param.Offset + Param.Size;
  }
}

template <typename Range>
host_abi::Table appendTable(std::string &Bytes, const Range &Records) {
  Bytes.resize(alignTo(Bytes.size(), alignof(uint32_t)));
  host_abi::Table Table = {uint32_t(Bytes.size()), uint32_t(Records.size()),
                           sizeof(typename Range::value_type)};
  Bytes.append(reinterpret_cast<const char *>(Records.data()),
               Table.Count * Table.Stride);
  return Table;
}

} // namespace

std::vector<Kernel> describeKernels(Module &M) {
  std::vector<Kernel> Kernels;
  for (Function *F : kernelsOf(M)) {
    Kernel &Own = Kernels.emplace_back();
    Own.Code = F;
    Own.Name = F->getName();
    if (Own.Name == ConstructorKernel)
      Own.Record.Role = host_abi::KernelRole::Constructors;
    else if (Own.Name == DestructorKernel)
      Own.Record.Role = host_abi::KernelRole::Destructors;
    readGroupLimits(*F, Own.Record);
    layOutParams(*F, Own);
    // The work-items can share what none of them changes.
    for (Argument &Param : F->args())
      if (Param.hasByValAttr() && isOnlyRead(Param))
        Param.removeAttr(Attribute::ByVal);
  }
  return Kernels;
}

CallInst *callWithArguments(IRBuilder<> &B, const Kernel &Called,
                            Value *Block) {
  SmallVector<Value *> Args;
  for (auto [Param, Place, IsStruct] :
       zip_equal(Called.Code->args(), Called.Params, Called.AreStructs)) {
    Value *Address = B.CreatePtrAdd(Block, B.getInt64(Place.Offset));
    if (IsStruct)
      Args.push_back(Address);
    else if (Param.getType()->isIntegerTy(1))
      Args.push_back(B.CreateIsNotNull(B.CreateLoad(B.getInt8Ty(), Address)));
    else
      Args.push_back(B.CreateAlignedLoad(
          Param.getType(), Address,
          commonAlignment(Called.ArgumentsAlignment, Place.Offset)));
  }
  CallInst *Call = B.CreateCall(Called.Code, Args);
  Call->setAttributes(
      Called.Code->getAttributes().removeFnAttributes(B.getContext()));
  Call->setCallingConv(Called.Code->getCallingConv());
  return Call;
}

Function &startFunction(IRBuilder<> &B, const Kernel &Owner, const Twine &Name,
                        FunctionType *Type) {
  Module &M = *Owner.Code->getParent();
  Function *F = Function::Create(Type, GlobalValue::InternalLinkage, Name, M);
  F->setDoesNotThrow();
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", F));
  B.SetCurrentDebugLocation(DebugLoc());

  // Inlined code keeps its debug information only in a function that has some.
  if (DISubprogram *Source = Owner.Code->getSubprogram()) {
    DIBuilder Debug(M, true, Source->getUnit());
    DISubprogram *Own = Debug.createFunction(
        Source->getFile(), F->getName(), "", Source->getFile(),
        Source->getLine(), Source->getType(), Source->getLine(),
        DINode::FlagArtificial, DISubprogram::SPFlagDefinition);
    F->setSubprogram(Own);
    Debug.finalizeSubprogram(Own);
    B.SetCurrentDebugLocation(DILocation::get(M.getContext(), 0, 0, Own));
  }
  return *F;
}

Function &startEntry(IRBuilder<> &B, const Kernel &Owner, const Twine &Name) {
  return startFunction(B, Owner, Name,
                       FunctionType::get(B.getInt32Ty(), B.getPtrTy(), false));
}

Value *copyArguments(IRBuilder<> &B, const Kernel &Owner) {
  const uint32_t Size = Owner.Record.ArgumentsSize;
  Value *Batch = B.GetInsertBlock()->getParent()->getArg(0);
  Value *Given = B.CreateLoad(
      B.getPtrTy(),
      B.CreatePtrAdd(Batch, B.getInt64(offsetof(host_abi::Batch, Arguments))));
  AllocaInst *Copy = addVariable(B, ArrayType::get(B.getInt8Ty(), Size),
                                 Owner.ArgumentsAlignment);
  B.CreateMemCpy(Copy, Owner.ArgumentsAlignment, Given, Align(1), Size);
  return Copy;
}

void addDescriptor(Module &M, ArrayRef<Kernel> Kernels) {
  std::string Bytes(sizeof(host_abi::Descriptor), '\0');
  std::vector<host_abi::Kernel> Records;
  for (const Kernel &Own : Kernels) {
    host_abi::Kernel &Record = Records.emplace_back(Own.Record);
    Record.Name = appendTable(Bytes, Own.Name);
    Record.EntryName = appendTable(Bytes, Own.entryName());
    Record.Params = appendTable(Bytes, Own.Params);
  }
  host_abi::Descriptor Header = {sizeof(Header), host_abi::Version,
                                 appendTable(Bytes, Records)};
  std::memcpy(Bytes.data(), &Header, sizeof(Header));

  Constant *Contents =
      ConstantDataArray::getString(M.getContext(), Bytes, /*AddNull=*/false);
  auto *Descriptor =
      new GlobalVariable(M, Contents->getType(), /*isConstant=*/true,
                         GlobalValue::PrivateLinkage, Contents, "descriptor");
  Descriptor->setSection(host_abi::DescriptorSection);
  appendToUsed(M, Descriptor);
}

} // namespace offload::compiler::host
