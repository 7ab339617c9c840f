// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "image/SPIRVModule.h"

#include "image/ByteRange.h"
#include "image/ParamRecords.h"
#include "image/SPIRVKernelABI.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MathExtras.h"

namespace offload::spirv {
namespace {

constexpr size_t HeaderWords = 5;

template <typename... Ts> Error malformed(const char *Format, Ts... Values) {
  return withContext(badImage(Format, Values...),
                     "the SPIR-V is cut off or damaged");
}

/// The operands through which an instruction can name a variable or a function.
ArrayRef<uint32_t> referencesOf(const Instruction &I) {
  switch (I.Opcode) {
  case spv::OpStore:
  case spv::OpCopyMemory:
  case spv::OpCopyMemorySized:
    return I.Operands.take_front(2);
  case spv::OpLoad:
  case spv::OpCompositeInsert:
    return I.from(2).take_front(1);
  case spv::OpExtInst:
    return I.from(4);
  case spv::OpSpecConstantOp:
    return I.from(3);
  case spv::OpAccessChain:
  case spv::OpInBoundsAccessChain:
  case spv::OpPtrAccessChain:
  case spv::OpInBoundsPtrAccessChain:
  case spv::OpBitcast:
  case spv::OpPtrCastToGeneric:
  case spv::OpConvertPtrToU:
  case spv::OpCopyObject:
  case spv::OpCompositeConstruct:
  case spv::OpFunctionCall:
  case spv::OpPhi:
  case spv::OpSelect:
  case spv::OpGroupAsyncCopy:
  case spv::OpAtomicFAddEXT:
  case spv::OpReturnValue:
    return I.Operands;
  default:
    return I.Opcode >= spv::OpAtomicLoad && I.Opcode <= spv::OpAtomicXor
               ? I.Operands
               : ArrayRef<uint32_t>();
  }
}

/// Takes the next of "a,b<c,d>,", as the Khronos translator lists types.
StringRef takeListed(StringRef &List) {
  int Depth = 0;
  StringRef First = List.take_until([&](char C) {
    Depth += (C == '<' || C == '(') - (C == '>' || C == ')');
    return C == ',' && Depth == 0;
  });
  List = List.substr(First.size() + 1);
  return First;
}

olx_address_space_t addressSpaceOf(uint32_t StorageClass) {
  switch (StorageClass) {
  case spv::StorageClassCrossWorkgroup:
  case spv::StorageClassDeviceOnlyINTEL:
  case spv::StorageClassHostOnlyINTEL:
    return OLX_ADDRESS_SPACE_GLOBAL;
  case spv::StorageClassUniformConstant:
    return OLX_ADDRESS_SPACE_CONSTANT;
  case spv::StorageClassWorkgroup:
    return OLX_ADDRESS_SPACE_LOCAL;
  case spv::StorageClassGeneric:
    return OLX_ADDRESS_SPACE_GENERIC;
  default:
    return OLX_ADDRESS_SPACE_PRIVATE;
  }
}

class Reader {
public:
  explicit Reader(size_t NumWords) : Budget(64 * NumWords + 4096) {}

  Error visit(const Instruction &I);
  Expected<Module> finish();

private:
  struct Notes {
    StringRef Name;
    StringRef ExportName;
    bool IsImported = false;
    bool IsByValue = false;
    bool IsPacked = false;
    uint32_t Alignment = 1;
  };

  /// A function, a group-local variable, or a constant made from one.
  struct Node {
    std::vector<Instruction> Params;
    std::vector<uint32_t> References;
    uint64_t GroupMemory = 0;
    uint32_t Alignment = 1;
    bool HasBody = false;
  };

  void decorate(const Instruction &I);
  void addVariable(const Instruction &I);
  Error addParam(const Instruction &Param, KernelInfoTy &Info);
  void addSourceTypes(StringRef Kernel, KernelInfoTy &Info);
  void addGroupShapes(uint32_t Function, KernelInfoTy &Info);
  void addGroupMemory(uint32_t Function, KernelInfoTy &Info);
  Error addKernel(uint32_t Function, StringRef Name);
  bool spend(uint64_t Steps) {
    Budget -= std::min(Budget, Steps);
    return Budget != 0;
  }

  Module Read;
  /// Kernels share functions, so the work could grow as the square of the size.
  uint64_t Budget;
  uint64_t SearchSteps = 0;
  bool HasMemoryModel = false;
  std::optional<uint32_t> OpenFunction;
  std::vector<Instruction> EntryPoints;
  IdMap<std::vector<Instruction>> Modes;
  IdMap<Notes> Noted;
  IdMap<Node> Nodes;
  llvm::StringMap<StringRef> ArgLists;
};

void Reader::decorate(const Instruction &I) {
  Notes &Target = Noted[I[0]];
  if (I[1] == spv::DecorationCPacked)
    Target.IsPacked = true;
  else if (I[1] == spv::DecorationAlignment && llvm::isPowerOf2_32(I[2]))
    Target.Alignment = I[2];
  else if (I[1] == spv::DecorationFuncParamAttr)
    Target.IsByValue |= I[2] == spv::FunctionParameterAttributeByVal;
  else if (I[1] == spv::DecorationLinkageAttributes &&
           I.Operands.back() == spv::LinkageTypeImport)
    Target.IsImported = true;
  else if (I[1] == spv::DecorationLinkageAttributes)
    Target.ExportName = I.stringAt(2);
}

void Reader::addVariable(const Instruction &I) {
  TypeTable::Type Held = Read.Types.type(Read.Types.type(I[0]).Definition[2]);
  Notes Marks = Noted.lookup(I[1]);
  if (Marks.IsImported || !Held.Size)
    return;
  olx_address_space_t Space = addressSpaceOf(I[2]);
  if (Space == OLX_ADDRESS_SPACE_LOCAL) {
    Nodes[I[1]].GroupMemory = *Held.Size;
    Nodes[I[1]].Alignment = std::max(Held.Alignment, Marks.Alignment);
  } else if (Space != OLX_ADDRESS_SPACE_PRIVATE) {
    Read.Variables.push_back({Marks.ExportName, I[1], *Held.Size, I[3]});
  }
}

Error Reader::visit(const Instruction &I) {
  switch (I.Opcode) {
  case spv::OpMemoryModel:
    HasMemoryModel = true;
    if (I[0] != spv::AddressingModelPhysical64 ||
        I[1] != spv::MemoryModelOpenCL)
      return badImage("the SPIR-V is not of 64-bit OpenCL-style kernels");
    break;
  case spv::OpEntryPoint:
    EntryPoints.push_back(I);
    break;
  case spv::OpExecutionMode:
  case spv::OpExecutionModeId:
    Modes[I[0]].push_back(I);
    break;
  case spv::OpString:
    if (auto [Kind, Rest] = I.stringAt(1).split('.');
        Kind.starts_with("kernel_arg_type")) {
      // The list is last, and a kernel's name may hold dots.
      auto [Key, List] = I.stringAt(1).rsplit('.');
      ArgLists[Key] = List;
    }
    break;
  case spv::OpName:
    Noted[I[0]].Name = I.stringAt(1);
    break;
  case spv::OpDecorate:
    decorate(I);
    break;
  case spv::OpGroupDecorate:
    for (Notes Group = Noted.lookup(I[0]); uint32_t Id : I.from(1)) {
      Notes &Target = Noted[Id];
      Target.IsByValue |= Group.IsByValue;
      Target.IsPacked |= Group.IsPacked;
      Target.Alignment = std::max(Target.Alignment, Group.Alignment);
    }
    break;
  case spv::OpVariable:
    addVariable(I);
    break;
  case spv::OpSpecConstantOp:
    Nodes[I[1]].References = referencesOf(I).vec();
    break;
  case spv::OpFunction:
    if (std::exchange(OpenFunction, I[1]))
      return malformed("a function has no end");
    break;
  case spv::OpFunctionEnd:
    OpenFunction.reset();
    break;
  default:
    if (!OpenFunction)
      Read.Types.add(I, Noted.lookup(I[0]).IsPacked);
    else if (I.Opcode == spv::OpFunctionParameter)
      Nodes[*OpenFunction].Params.push_back(I);
    else if (I.Opcode == spv::OpLabel)
      Nodes[*OpenFunction].HasBody = true;
    else if (I.Opcode == spv::OpFunctionCall)
      Nodes[*OpenFunction].References.push_back(I[2]);
    if (OpenFunction)
      for (uint32_t Id : referencesOf(I))
        if (Nodes.contains(Id))
          Nodes[*OpenFunction].References.push_back(Id);
  }
  return Error::success();
}

Error Reader::addParam(const Instruction &Param, KernelInfoTy &Info) {
  Notes Marks = Noted.lookup(Param[1]);
  TypeTable::Type Passed = Read.Types.type(Param[0]);
  ParamDetailsTy Details = {Marks.Name.str(), "", OLX_ADDRESS_SPACE_PRIVATE};
  olx_param_kind_t Kind = OLX_PARAM_KIND_VALUE;
  if (Marks.IsByValue) {
    Passed = Read.Types.type(Passed.Definition[2]);
    Passed.Alignment = std::max(Passed.Alignment, Marks.Alignment);
  } else if (Passed.Definition.Opcode == spv::OpTypePointer) {
    Details.AddressSpace = addressSpaceOf(Passed.Definition[1]);
    Kind = Details.AddressSpace == OLX_ADDRESS_SPACE_LOCAL
               ? OLX_PARAM_KIND_GROUP_LOCAL
               : OLX_PARAM_KIND_POINTER;
  } else if (Passed.Definition.Opcode == spv::OpTypeImage) {
    constexpr olx_access_t Accesses[] = {
        OLX_ACCESS_READ_ONLY, OLX_ACCESS_WRITE_ONLY, OLX_ACCESS_READ_WRITE};
    Details.AddressSpace = OLX_ADDRESS_SPACE_GLOBAL;
    Details.Access = Accesses[Passed.Definition[8] % std::size(Accesses)];
  }

  std::vector<KernelParamTy> &Params = *Info.Params;
  uint64_t Offset = llvm::alignTo(
      Params.empty() ? 0 : uint64_t(Params.back().Offset) + Params.back().Size,
      Passed.Alignment);
  if (!Passed.Size || Offset + *Passed.Size > UINT32_MAX)
    return malformed("parameter {0} has no size, or a huge one", Params.size());
  Params.push_back({uint32_t(Offset), uint32_t(*Passed.Size), Kind});
  Info.ParamDetails.push_back(std::move(Details));
  return Error::success();
}

void Reader::addSourceTypes(StringRef Kernel, KernelInfoTy &Info) {
  StringRef Types = ArgLists.lookup(("kernel_arg_type." + Kernel).str());
  StringRef Qualifiers =
      ArgLists.lookup(("kernel_arg_type_qual." + Kernel).str());
  for (ParamDetailsTy &Details : Info.ParamDetails) {
    Details.TypeName = takeListed(Types);
    uint32_t Listed = qualifiersOf(takeListed(Qualifiers));
    if (Details.TypeName.empty())
      continue;
    Details.Qualifiers = Listed;
    if (Details.Access == OLX_ACCESS_UNKNOWN)
      Details.Access = OLX_ACCESS_NONE;
  }
}

void Reader::addGroupShapes(uint32_t Function, KernelInfoTy &Info) {
  for (const Instruction &Mode : Modes[Function]) {
    spend(1);
    auto Constant = [&](size_t Index) -> uint32_t {
      return Read.Types.integer(Mode[Index]).value_or(0);
    };
    if (Mode[1] == spv::ExecutionModeLocalSize)
      Info.RequiredGroupShape = {Mode[2], Mode[3], Mode[4]};
    else if (Mode[1] == spv::ExecutionModeLocalSizeId)
      Info.RequiredGroupShape = {Constant(2), Constant(3), Constant(4)};
    else if (Mode[1] == spv::ExecutionModeMaxWorkgroupSizeINTEL)
      Info.MaxGroupSize = llvm::SaturatingMultiply(
          llvm::SaturatingMultiply(Mode[2], Mode[3]), Mode[4]);
  }
}

void Reader::addGroupMemory(uint32_t Function, KernelInfoTy &Info) {
  uint64_t Total = 0;
  llvm::DenseSet<uint64_t> Seen = {Function};
  for (std::vector<uint32_t> Pending = {Function}; !Pending.empty();) {
    auto Found = Nodes.find(Pending.back());
    Pending.pop_back();
    if (Found == Nodes.end())
      continue;
    const Node &Next = Found->second;
    Total = llvm::alignTo(Total, Next.Alignment) + Next.GroupMemory;
    if (Total > UINT32_MAX || SearchSteps > Budget) {
      Info.KnowsStaticGroupMemory = false;
      return;
    }
    SearchSteps += Next.References.size();
    for (uint32_t Id : Next.References)
      if (Seen.insert(Id).second)
        Pending.push_back(Id);
  }
  Info.StaticGroupMemory = Total;
}

Error Reader::addKernel(uint32_t Function, StringRef Name) {
  if (!Nodes[Function].HasBody)
    return malformed("it has no code");
  Module::Kernel Kernel;
  ArrayRef<Instruction> Params = Nodes[Function].Params;
  auto DropLast = [&](StringRef Wanted, olx_address_space_t Space) {
    if (Params.empty() || Noted.lookup(Params.back()[1]).Name != Wanted)
      return false;
    Instruction Passed = Read.Types.type(Params.back()[0]).Definition;
    if (Passed.Opcode != spv::OpTypePointer ||
        addressSpaceOf(Passed[1]) != Space)
      return false;
    Params = Params.drop_back();
    return true;
  };
  Kernel.TakesTrapWord = DropLast(TrapParam, OLX_ADDRESS_SPACE_GLOBAL);
  Kernel.TakesDynamicMemory =
      DropLast(DynamicMemoryParam, OLX_ADDRESS_SPACE_LOCAL);

  Kernel.Info.Params.emplace();
  for (const Instruction &Param : Params) {
    spend(32 + Noted.lookup(Param[1]).Name.size());
    if (Error Err = addParam(Param, Kernel.Info))
      return Err;
  }
  addSourceTypes(Name, Kernel.Info);
  addGroupShapes(Function, Kernel.Info);
  addGroupMemory(Function, Kernel.Info);
  if (auto &Shape = Kernel.Info.RequiredGroupShape;
      Shape && (Shape->x == 0 || Shape->y == 0 || Shape->z == 0))
    return malformed("it requires an empty group");
  if (!spend(1) || !Read.Kernels.emplace(Name, std::move(Kernel)).second)
    return malformed("it repeats another kernel");
  return Error::success();
}

Expected<Module> Reader::finish() {
  if (OpenFunction)
    return malformed("a function has no end");
  if (!HasMemoryModel)
    return malformed("it has no memory model");
  for (const Instruction &Entry : EntryPoints)
    if (Error Err = addKernel(Entry[1], Entry.stringAt(2)))
      return withContext(std::move(Err), "kernel '{0}'",
                         Entry.stringAt(2).take_front(256));
  return std::move(Read);
}

} // namespace

bool Module::recognizes(StringRef Bytes) {
  return readAt<uint32_t>(Bytes, 0) == spv::MagicNumber;
}

Expected<Module> Module::read(StringRef Bytes) {
  ArrayRef Words(reinterpret_cast<const uint32_t *>(Bytes.bytes_begin()),
                 Bytes.size() / sizeof(uint32_t));
  if (!recognizes(Bytes) || Words.size() < HeaderWords ||
      Bytes.size() % sizeof(uint32_t) != 0)
    return malformed("it is not a header and whole words");
  Reader Reading(Words.size());
  for (Words = Words.drop_front(HeaderWords); !Words.empty();) {
    size_t Length = Words.front() >> spv::WordCountShift;
    if (Length == 0 || Length > Words.size())
      return malformed("an instruction's length does not fit");
    if (Error Err = Reading.visit({spv::Op(Words.front() & spv::OpCodeMask),
                                   Words.slice(1, Length - 1)}))
      return Err;
    Words = Words.drop_front(Length);
  }
  return Reading.finish();
}

} // namespace offload::spirv
