// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What a code object says about itself.

#ifndef OFFLOAD_IMAGE_CODEOBJECT_H
#define OFFLOAD_IMAGE_CODEOBJECT_H

#include "image/Image.h"
#include "image/TargetId.h"

namespace offload::amdgpu {

/// The hidden arguments that have a value. All others are zero.
enum class Hidden : uint8_t {
  BlockCountX,
  BlockCountY,
  BlockCountZ,
  GroupSizeX,
  GroupSizeY,
  GroupSizeZ,
  GridDimensions,
  DynamicGroupMemory,
  Queue,
  HostCalls,
  Heap,
  GridState,
  PrivateBase,
  SharedBase,
};

struct HiddenArgument {
  uint32_t Offset;
  /// 2, 4 or 8.
  uint8_t Size;
  Hidden Kind;
};

struct KernelRecord {
  static constexpr uint32_t MaxArgumentsSize = uint32_t(16) << 20;

  bool has(Hidden Kind) const {
    return llvm::is_contained(
        llvm::map_range(HiddenArguments, std::mem_fn(&HiddenArgument::Kind)),
        Kind);
  }

  /// That of its descriptor.
  std::string Symbol;
  /// Params is present, and within ArgumentsSize.
  KernelInfoTy Info;
  std::vector<HiddenArgument> HiddenArguments;
  /// What the group-local memory of any parameter must be aligned to.
  uint32_t GroupArgumentAlignment = 16;
  uint32_t ArgumentsSize = 0;
  uint32_t ArgumentsAlignment = 0;
  uint32_t ScalarRegisters = 0;
  uint32_t WaveSize = 0;
  bool HasDynamicStack = false;
  /// Some code of its object does.
  bool MayUseHardwareBarrier = false;
  // From its descriptor.
  bool ReadsItsPacket = false;
  bool SpansTwoUnits = false;
};

/// Points into the bytes that it was read from.
struct CodeObject : Image {
  /// A code object, or a clang offload bundle.
  static bool recognizes(StringRef Bytes);
  /// Both take untrusted, 8-byte aligned bytes, and fail with INVALID_BINARY.
  /// The first gives up to \p Most that suit, the best first.
  static Expected<std::vector<CodeObject>>
  readSuitable(StringRef Bytes, const ImageTarget &Target, size_t Most = 1);
  static Expected<std::vector<CodeObject>> readAll(StringRef Bytes);
  /// 0 if code for \p Built cannot run there.
  static unsigned rankOf(const TargetId &Built, const ImageTarget &Target);
  static unsigned rankBitcode(StringRef Processor, const ImageTarget &Target);

  /// The kernels that the compiler adds for constructors and destructors.
  static constexpr StringRef Constructors = "amdgcn.device.init",
                             Destructors = "amdgcn.device.fini";

  /// HIP's managed variable X is a pointer by that name. Its first value has
  /// this after the name.
  static constexpr StringRef ManagedSuffix = ".managed";

  unsigned Version = 0;
  /// It has only the dynamic symbol table.
  bool IsStripped = true;
  /// Whether its kernels may use HIP's printf, assert or malloc; and whether
  /// they have the other kind of printf.
  bool CallsHost = false, BuffersItsPrintf = false;
  TargetId Id;
  NameMap<KernelRecord> KernelsByName;
  /// A managed variable is here with its value, not as the pointer.
  NameMap<ImageVariable> VariablesByName;
  std::vector<std::string> ManagedVariables;
};

/// Adds the kernels of a metadata note, and the target if that is still empty.
Error readMetadata(StringRef Note, CodeObject &Into);

bool isBundle(StringRef Bytes);
/// Gives the AMDGPU entries, with only Code and Storage set.
Expected<std::vector<CodeObject>> unpackBundle(StringRef Bytes);

} // namespace offload::amdgpu

#endif // OFFLOAD_IMAGE_CODEOBJECT_H
