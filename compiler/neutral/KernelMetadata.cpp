// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "neutral/KernelMetadata.h"

#include "base/IR.h"
#include "image/ParamRecordsFormat.h"
#include "neutral/SourceTypes.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace offload::compiler {
namespace {

constexpr StringRef RequiredGroupKind = "reqd_work_group_size";
/// No backend has larger groups.
constexpr uint64_t MaxRequiredGroup = 1024;

constexpr StringRef MetadataKinds[] = {
    "kernel_arg_addr_space", "kernel_arg_access_qual", "kernel_arg_type",
    "kernel_arg_base_type",  "kernel_arg_type_qual",   "kernel_arg_name",
    RequiredGroupKind};

Metadata *numberNode(LLVMContext &Context, uint32_t Number) {
  return ConstantAsMetadata::get(
      ConstantInt::get(Type::getInt32Ty(Context), Number));
}

/// In OpenCL's numbers. A launch can only pass an unqualified pointer a global
/// address.
uint32_t addressSpaceOf(const Argument &Param) {
  if (!Param.getType()->isPointerTy() || Param.hasPointeeInMemoryValueAttr())
    return 0;
  unsigned Own = Param.getType()->getPointerAddressSpace();
  return Own == ReadOnly ? 2 : Own == Local ? 3 : 1;
}

void attachParams(Function &Kernel, ArrayRef<SourceParam> Params) {
  LLVMContext &Context = Kernel.getContext();
  auto Attach = [&](StringRef Kind, auto EntryOf) {
    SmallVector<Metadata *> Entries;
    for (const Argument &Each : Kernel.args())
      Entries.push_back(EntryOf(Each));
    Kernel.setMetadata(Kind, MDNode::get(Context, Entries));
  };
  Attach("kernel_arg_addr_space", [&](const Argument &Each) {
    return numberNode(Context, addressSpaceOf(Each));
  });
  // Only OpenCL's images and pipes have one.
  Attach("kernel_arg_access_qual",
         [&](const Argument &) { return MDString::get(Context, "none"); });
  const std::pair<StringRef, std::string SourceParam::*> Texts[] = {
      {"kernel_arg_type", &SourceParam::Type},
      {"kernel_arg_base_type", &SourceParam::BaseType},
      {"kernel_arg_type_qual", &SourceParam::Qualifiers},
      {"kernel_arg_name", &SourceParam::Name}};
  for (const auto &Text : Texts)
    Attach(Text.first, [&](const Argument &Each) {
      return MDString::get(Context, Params[Each.getArgNo()].*Text.second);
    });
}

/// \p Annotation holds its subject, text, file, line and arguments.
Error attachRequiredGroup(const ConstantStruct &Annotation) {
  auto *Kernel =
      dyn_cast<Function>(Annotation.getOperand(0)->stripPointerCasts());
  if (!Kernel || !isKernel(*Kernel))
    return createStringError("only a kernel can have reqd_work_group_size");
  auto *Arguments =
      dyn_cast<GlobalVariable>(Annotation.getOperand(4)->stripPointerCasts());
  SmallVector<Metadata *, 3> Shape;
  uint64_t Volume = 1;
  for (unsigned Axis = 0; Arguments; ++Axis) {
    Constant *Given = Arguments->getInitializer()->getAggregateElement(Axis);
    if (!Given)
      break;
    auto *Number = dyn_cast<ConstantInt>(Given);
    uint64_t Length =
        Number ? Number->getLimitedValue(MaxRequiredGroup + 1) : 0;
    Volume *= Length;
    Shape.push_back(numberNode(Kernel->getContext(), Length));
  }
  if (Shape.size() != 3 || Volume == 0 || Volume > MaxRequiredGroup)
    return createStringError("reqd_work_group_size of " + describe(*Kernel) +
                             " takes three positive integers, whose product is "
                             "at most " +
                             Twine(MaxRequiredGroup));
  Kernel->setMetadata(RequiredGroupKind,
                      MDNode::get(Kernel->getContext(), Shape));
  return Error::success();
}

/// Nothing else reads annotations, and no device's image has room for them.
Error consumeAnnotations(Module &M) {
  GlobalVariable *List = M.getNamedGlobal("llvm.global.annotations");
  if (!List)
    return Error::success();
  for (const Use &Entry : List->getInitializer()->operands()) {
    const auto &Annotation = *cast<ConstantStruct>(Entry);
    if (StringRef Text; getConstantStringInfo(Annotation.getOperand(1), Text) &&
                        Text == RequiredGroupKind)
      if (Error Err = attachRequiredGroup(Annotation))
        return Err;
  }
  List->eraseFromParent();
  return Error::success();
}

void listKernel(Function &Kernel) {
  LLVMContext &Context = Kernel.getContext();
  SmallVector<Metadata *> Entry = {ConstantAsMetadata::get(&Kernel)};
  for (StringRef Kind : MetadataKinds)
    if (const MDNode *Node = Kernel.getMetadata(Kind)) {
      SmallVector<Metadata *> Tagged = {MDString::get(Context, Kind)};
      append_range(Tagged, Node->operands());
      Entry.push_back(MDNode::get(Context, Tagged));
    }
  Kernel.getParent()
      ->getOrInsertNamedMetadata("opencl.kernels")
      ->addOperand(MDNode::get(Context, Entry));
}

} // namespace

Error attachKernelMetadata(Module &M, const Module &Source) {
  if (Error Err = consumeAnnotations(M))
    return Err;
  for (Function &F : M) {
    if (!isKernel(F))
      continue;
    if (const Function *Twin = Source.getFunction(F.getName()))
      if (auto Params = sourceParamsOf(*Twin))
        attachParams(F, *Params);
    listKernel(F);
  }
  return Error::success();
}

std::optional<std::array<uint32_t, 3>> requiredGroupOf(const Function &F) {
  const MDNode *Node = F.getMetadata(RequiredGroupKind);
  if (!Node)
    return std::nullopt;
  std::array<uint32_t, 3> Shape = {};
  for (auto [Length, Operand] : zip(Shape, Node->operands()))
    Length = mdconst::extract<ConstantInt>(Operand)->getZExtValue();
  return Shape;
}

std::vector<std::string> paramRecordsOf(const Function &F, StringRef Kind) {
  std::vector<std::string> Entries;
  if (const MDNode *Node = F.getMetadata(Kind))
    for (const MDOperand &Each : Node->operands())
      Entries.push_back(
          isa<MDString>(Each)
              ? cast<MDString>(Each)->getString().str()
              : std::to_string(
                    mdconst::extract<ConstantInt>(Each)->getZExtValue()));
  return Entries;
}

void carryMetadataIntoNVPTX(Module &M) {
  std::string Records;
  auto Add = [&](const Twine &Field) { Records += Field.str() + '\0'; };
  for (Function &F : M) {
    if (auto Shape = requiredGroupOf(F))
      F.addFnAttr(
          "nvvm.reqntid",
          formatv("{0:$[,]}", make_range(Shape->begin(), Shape->end())).str());
    std::vector<std::vector<std::string>> Columns;
    for (StringRef Kind : ParamRecordKinds)
      Columns.push_back(paramRecordsOf(F, Kind));
    if (Columns.front().empty())
      continue;
    if (Records.empty())
      Add(Twine(ParamRecordsFormat));
    Add(F.getName());
    Add(Twine(F.arg_size()));
    for (size_t Index = 0; Index < F.arg_size(); ++Index)
      for (const std::vector<std::string> &Column : Columns)
        Add(Column[Index]);
  }
  if (Records.empty())
    return;
  Constant *Bytes =
      ConstantDataArray::getString(M.getContext(), Records, false);
  auto *Variable = new GlobalVariable(
      M, Bytes->getType(), true, GlobalValue::ExternalLinkage, Bytes,
      ParamRecordsVariable, nullptr, GlobalValue::NotThreadLocal, Global);
  Variable->setVisibility(GlobalValue::ProtectedVisibility);
}

} // namespace offload::compiler
