// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Carries the types of kernels' parameters into SPIR-V, as Khronos's translator
// does: in strings such as "kernel_arg_type.KERNEL.float*,int,".

#include "KernelMetadata.h"
#include "SPIRVStages.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"

using namespace llvm;

namespace offload::compiler::spv {
namespace {

constexpr size_t WordSize = sizeof(uint32_t);
constexpr size_t HeaderWords = 5;
constexpr size_t BoundOffset = 3 * WordSize;
constexpr uint32_t OpString = 7;
constexpr size_t MaxInstructionWords = UINT16_MAX;

/// OpExtension, OpExtInstImport, OpMemoryModel, OpEntryPoint, OpExecutionMode,
/// OpCapability and OpExecutionModeId.
bool comesBeforeStrings(uint16_t Opcode) {
  return is_contained({10, 11, 14, 15, 16, 17, 331}, Opcode);
}

void appendWord(std::string &Bytes, uint32_t Word) {
  Bytes.append(reinterpret_cast<const char *>(&Word), WordSize);
}

} // namespace

std::vector<std::string> takeParamRecords(Module &M) {
  std::vector<std::string> Records;
  for (Function &F : M) {
    // The parameters that we add are pointers.
    for (auto [Kind, Added] : {std::pair("kernel_arg_type", "char*"),
                               std::pair("kernel_arg_type_qual", "")}) {
      std::vector<std::string> Entries = paramRecordsOf(F, Kind);
      if (Entries.empty())
        continue;
      Entries.resize(F.arg_size(), Added);
      Records.push_back(
          (Kind + ("." + F.getName()) + "." + join(Entries, ",") + ",").str());
    }
    // The code generator would take them for OpenCL's types.
    for (StringRef Kind : {"addr_space", "access_qual", "type", "base_type",
                           "type_qual", "name"})
      F.setMetadata(("kernel_arg_" + Kind).str(), nullptr);
  }
  if (NamedMDNode *List = M.getNamedMetadata("opencl.kernels"))
    M.eraseNamedMetadata(List);
  return Records;
}

void addStrings(std::string &Binary, ArrayRef<std::string> Strings) {
  auto WordAt = [&](size_t Offset) {
    return support::endian::read32le(&Binary[Offset]);
  };
  size_t Place = HeaderWords * WordSize;
  while (Place < Binary.size() && comesBeforeStrings(WordAt(Place)))
    Place += (WordAt(Place) >> 16) * WordSize;

  uint32_t Bound = WordAt(BoundOffset);
  std::string Added;
  for (std::string Text : Strings) {
    Text.resize(alignTo(Text.size() + 1, WordSize));
    size_t NumWords = 2 + Text.size() / WordSize;
    if (NumWords > MaxInstructionWords)
      continue;
    appendWord(Added, NumWords << 16 | OpString);
    appendWord(Added, Bound++);
    Added += Text;
  }
  support::endian::write32le(&Binary[BoundOffset], Bound);
  Binary.insert(Place, Added);
}

} // namespace offload::compiler::spv
