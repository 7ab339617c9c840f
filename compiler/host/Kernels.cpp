// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds a module's kernels, and describes them to the plugin.

#include "host/Stages.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

#include <map>

using namespace llvm;

namespace offload::compiler {
namespace {

using host_abi::KernelRole;

/// Replaces llvm.global_ctors or llvm.global_dtors with a kernel.
Function *makeKernelOfList(Module &M, KernelRole Role) {
  bool Constructs = Role == KernelRole::Constructors;
  GlobalVariable *List =
      M.getNamedGlobal(Constructs ? "llvm.global_ctors" : "llvm.global_dtors");
  if (!List)
    return nullptr;
  std::multimap<uint64_t, Value *> ByPriority;
  for (Value *Operand : List->getInitializer()->operands())
    if (auto *Entry = dyn_cast<ConstantStruct>(Operand))
      ByPriority.emplace(
          cast<ConstantInt>(Entry->getOperand(0))->getZExtValue(),
          Entry->getOperand(1));
  SmallVector<Value *> Callees(make_second_range(ByPriority));
  if (!Constructs)
    std::reverse(Callees.begin(), Callees.end());

  auto *Plain = FunctionType::get(Type::getVoidTy(M.getContext()), false);
  Function *Kernel = Function::Create(
      Plain, GlobalValue::ExternalLinkage,
      Constructs ? "global.constructors" : "global.destructors", M);
  Kernel->setCallingConv(CallingConv::PTX_Kernel);
  IRBuilder<> B(BasicBlock::Create(M.getContext(), "", Kernel));
  for (Value *Callee : Callees)
    B.CreateCall(Plain, Callee);
  B.CreateRetVoid();
  List->eraseFromParent();
  return Kernel;
}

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
void layOutParams(const Function &F, HostKernel &Kernel) {
  const DataLayout &Layout = F.getDataLayout();
  uint32_t &End = Kernel.Record.ArgumentsSize;
  for (const Argument &Arg : F.args()) {
    Type *T = Arg.hasByValAttr() ? Arg.getParamByValType() : Arg.getType();
    Align Alignment = Layout.getABITypeAlign(T);
    if (Arg.hasByValAttr())
      Alignment = std::max(Alignment, Arg.getParamAlign().valueOrOne());
    host_abi::Param Param = {uint32_t(alignTo(End, Alignment)),
                             uint32_t(Layout.getTypeAllocSize(T))};
    Kernel.Params.push_back(Param);
    Kernel.ArgumentsAlignment = std::max(Kernel.ArgumentsAlignment, Alignment);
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

std::vector<HostKernel> collectKernels(Module &M) {
  Function *Constructors = makeKernelOfList(M, KernelRole::Constructors);
  Function *Destructors = makeKernelOfList(M, KernelRole::Destructors);
  // Nothing but a kernel can call a function, whatever its attributes say.
  removeFromUsedLists(M,
                      [](Constant *Symbol) { return isa<Function>(Symbol); });

  std::vector<HostKernel> Kernels;
  for (Function &F : M) {
    if (!isKernel(F))
      continue;
    F.setLinkage(GlobalValue::ExternalLinkage);
    HostKernel &Kernel = Kernels.emplace_back();
    Kernel.Code = &F;
    Kernel.Name = F.getName();
    if (&F == Constructors)
      Kernel.Record.Role = KernelRole::Constructors;
    else if (&F == Destructors)
      Kernel.Record.Role = KernelRole::Destructors;
    readGroupLimits(F, Kernel.Record);
    layOutParams(F, Kernel);
  }
  return Kernels;
}

void addDescriptor(Module &M, ArrayRef<HostKernel> Kernels) {
  std::string Bytes(sizeof(host_abi::Descriptor), '\0');
  std::vector<host_abi::Kernel> Records;
  for (const HostKernel &Kernel : Kernels) {
    host_abi::Kernel &Record = Records.emplace_back(Kernel.Record);
    Record.Name = appendTable(Bytes, Kernel.Name);
    Record.EntryName = appendTable(Bytes, Kernel.EntryName);
    Record.Params = appendTable(Bytes, Kernel.Params);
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

} // namespace offload::compiler
