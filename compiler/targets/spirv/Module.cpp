// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes a module's variables, and what describes its kernels.

#include "image/SPIRVKernelABI.h"
#include "neutral/InitialValues.h"
#include "neutral/KernelMetadata.h"
#include "targets/spirv/CodeWriter.h"
#include "targets/spirv/Stages.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace offload::compiler::spirv {
namespace {

Id writeVariable(Assembler &A, GlobalVariable &Variable) {
  const DataLayout &Layout = Variable.getDataLayout();
  const spv::StorageClass Storage = storageClassOf(Variable.getAddressSpace());
  const bool IsExported =
      !Variable.hasLocalLinkage() && !Variable.hasHiddenVisibility();
  uint64_t Size =
      std::max<uint64_t>(Layout.getTypeAllocSize(Variable.getValueType()), 1);
  // An atomic operation on a byte uses the whole word.
  if (!IsExported)
    Size = alignTo(Size, 4);

  Constant &Initial = *Variable.getInitializer();
  Id Type = 0;
  Words Value;
  if (isa<UndefValue>(Initial) || Initial.isNullValue()) {
    Type = A.memoryType(Size);
    if (Storage != spv::StorageClassWorkgroup)
      Value = {A.constant(spv::OpConstantNull, Type)};
  } else {
    std::vector<uint8_t> Bytes = InitialValue(Initial, Layout).Bytes;
    Bytes.resize(Size);
    std::tie(Type, Value.emplace_back()) = A.memoryValue(Bytes);
  }

  const Id Pointer = A.pointerType(Storage, Type), Made = A.newId();
  A.add(Assembler::Declarations, spv::OpVariable,
        Words{Pointer, Made, Storage} + Value);
  A.add(Assembler::Names, spv::OpName,
        Words{Made} + wordsOf(Variable.getName()));
  A.decorate(Made, spv::DecorationAlignment,
             std::max<uint32_t>(
                 {uint32_t(Variable.getPointerAlignment(Layout).value()),
                  uint32_t(MinAlign(Size, 8)), 4}));
  if (IsExported)
    A.decorate(Made, spv::DecorationLinkageAttributes,
               wordsOf(Variable.getName()) + spv::LinkageTypeExport);
  return Made;
}

Id typeOfParam(Assembler &A, const Argument &Param) {
  if (Type *Passed = Param.getParamByRefType()) {
    const uint64_t Size = std::max<uint64_t>(
        Param.getParent()->getDataLayout().getTypeAllocSize(Passed), 1);
    // Wider words would raise its alignment.
    const uint64_t Word =
        MinAlign(std::min(*Param.getParamAlign(), Align(8)).value(), Size);
    return A.pointerType(
        spv::StorageClassFunction,
        A.type(spv::OpTypeStruct, {A.arrayType(8 * Word, Size / Word)}));
  }
  if (Param.getType() == PointerType::get(Param.getContext(), ReadOnly))
    return A.pointerType(spv::StorageClassUniformConstant, A.integerType(8));
  return A.typeOf(Param.getType());
}

Words writeParams(Assembler &A, const Function &Kernel, const Words &Types) {
  const std::vector<std::string> Names =
      paramRecordsOf(Kernel, "kernel_arg_name");
  Words Params;
  for (const auto &[Index, Param] : enumerate(Kernel.args())) {
    const Id Made = Params.emplace_back(A.newId());
    A.add(Assembler::Functions, spv::OpFunctionParameter, {Types[Index], Made});
    if (const StringRef Name =
            Index < Names.size() ? Names[Index] : Param.getName();
        !Name.empty())
      A.add(Assembler::Names, spv::OpName, Words{Made} + wordsOf(Name));
    if (Param.hasByRefAttr())
      A.decorate(Made, spv::DecorationFuncParamAttr,
                 spv::FunctionParameterAttributeByVal);
    if (Param.hasNoAliasAttr())
      A.decorate(Made, spv::DecorationFuncParamAttr,
                 spv::FunctionParameterAttributeNoAlias);
    if (const MaybeAlign Alignment = Param.getParamAlign())
      A.decorate(Made, spv::DecorationAlignment, uint32_t(Alignment->value()));
  }
  return Params;
}

/// As Khronos's translator does: in strings such as
/// "kernel_arg_type.KERNEL.float*,int,".
void writeParamTypes(Assembler &A, const Function &Kernel) {
  // The parameters that we add are pointers.
  for (auto [Kind, Added] : {std::pair("kernel_arg_type", "char*"),
                             std::pair("kernel_arg_type_qual", "")}) {
    std::vector<std::string> Entries = paramRecordsOf(Kernel, Kind);
    if (Entries.empty())
      continue;
    Entries.resize(Kernel.arg_size(), Added);
    const Words Text = wordsOf(
        (Kind + ("." + Kernel.getName()) + "." + join(Entries, ",") + ",")
            .str());
    if (Text.size() + 2 < UINT16_MAX)
      A.add(Assembler::Strings, spv::OpString, Words{A.newId()} + Text);
  }
}

bool mayContract(Function &Kernel) {
  return any_of(instructions(Kernel), [](const Instruction &I) {
    return isa<FPMathOperator>(I) && I.hasAllowContract();
  });
}

Error writeKernel(Assembler &A, Variables &Shared, Function &Kernel) {
  const Id Void = A.type(spv::OpTypeVoid), Own = A.newId();
  const Words Types =
      map_to_vector<8>(Kernel.args(), [&](const Argument &Param) {
        return typeOfParam(A, Param);
      });
  A.add(Assembler::Functions, spv::OpFunction,
        {Void, Own, spv::FunctionControlMaskNone,
         A.type(spv::OpTypeFunction, Words{Void} + Types)});
  CodeWriter Code(A, Shared);
  if (Error Err = Code.write(Kernel, writeParams(A, Kernel, Types)))
    return Err;
  A.add(Assembler::Functions, spv::OpFunctionEnd, {});

  A.add(Assembler::EntryPoints, spv::OpEntryPoint,
        Words{spv::ExecutionModelKernel, Own} + wordsOf(Kernel.getName()) +
            Code.Interface.getArrayRef());
  const auto AddMode = [&](spv::ExecutionMode Mode,
                           ArrayRef<uint32_t> Operands) {
    A.add(Assembler::ExecutionModes, spv::OpExecutionMode,
          Words{Own, Mode} + Operands);
  };
  if (const auto Shape = requiredGroupOf(Kernel))
    AddMode(spv::ExecutionModeLocalSize, *Shape);
  if (Code.UsesLanes) {
    A.require(spv::CapabilitySubgroupDispatch);
    AddMode(spv::ExecutionModeSubgroupSize, offload::spirv::NumLanes);
  }
  if (!mayContract(Kernel))
    AddMode(spv::ExecutionModeContractionOff, {});
  writeParamTypes(A, Kernel);
  return Error::success();
}

} // namespace

Expected<std::string> writeModule(Module &M) {
  Assembler A;
  Variables Shared;
  for (GlobalVariable &Variable : M.globals())
    if (!Variable.isDeclaration() && !Variable.getName().starts_with("llvm."))
      Shared.OfProgram[&Variable] = writeVariable(A, Variable);
  for (Function *Kernel : kernelsOf(M))
    if (Error Err = writeKernel(A, Shared, *Kernel))
      return Err;
  return A.finish();
}

} // namespace offload::compiler::spirv
