// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The contract between the host plugin and the shared objects that the compiler
// makes for it. Stored images depend on it: structs only grow at their ends,
// with zero as the default of a new field, and Version rises only for an image
// that an older plugin would run wrongly.
//
// How a group runs its work-items is the image's own business.

#ifndef OFFLOAD_IMAGE_HOSTIMAGEABI_H
#define OFFLOAD_IMAGE_HOSTIMAGEABI_H

#include <stdint.h>

namespace offload::host_abi {

constexpr uint32_t Version = 1;
constexpr uint32_t Lanes = 32;
constexpr uint32_t MaxGroupSize = 1024;
/// Static and dynamic together; as much as on the largest GPUs.
constexpr uint32_t MaxGroupMemory = 256 << 10;
/// Of the three memories in a Batch.
constexpr uint32_t MemoryAlignment = 1024;
/// The most stack, or item memory, that the variables of a work-item may take.
constexpr uint32_t MaxPrivateMemory = 8 << 20;
constexpr uint32_t SmallStack = 192 << 10;

/// The section that holds a Descriptor, and all that its offsets lead to. It
/// has no relocations, so it can be read without loading the image.
constexpr char DescriptorSection[] = ".offload_kernels";

/// Beside a kernel's entry, an image may export others whose names end in
/// these, for the levels x86-64-v3 and x86-64-v4.
constexpr char AVX2Suffix[] = ".avx2", AVX512Suffix[] = ".avx512";

/// Records of one type, each Stride bytes long.
struct Table {
  uint32_t Offset;
  uint32_t Count;
  uint32_t Stride;
};

struct Descriptor {
  uint32_t Size; ///< Of this struct.
  uint32_t Version;
  Table Kernels;
};

enum class KernelRole : uint32_t {
  Ordinary,
  Constructors, ///< Run by one work-item after loading.
  Destructors,  ///< Run by one work-item before unloading.
};

struct Kernel {
  KernelRole Role;
  Table Name;      ///< Of chars.
  Table EntryName; ///< Of chars: the exported EntryFn.
  Table Params;
  uint32_t ArgumentsSize;
  uint32_t MaxGroupSize;
  uint32_t RequiredGroupShape[3]; ///< Zeros if any will do.
  uint32_t StaticGroupMemory;
  uint32_t MemoryPerItem;
  /// Not zero if its entries take no more than SmallStack.
  uint32_t HasSmallStack;
};

struct Param {
  uint32_t Offset;
  uint32_t Size;
};

/// Consecutive groups of a launch, counted with x running fastest.
struct Batch {
  uint32_t Size; ///< Of this struct.
  uint32_t GroupCounts[3];
  uint32_t GroupShape[3];
  uint32_t DynamicMemorySize;
  uint64_t FirstGroup;
  uint64_t EndGroup;
  const void *Arguments; ///< At any alignment.
  // The calling thread's own, with any contents.
  char *StaticMemory;
  char *DynamicMemory; ///< Behind StaticMemory, in the same block.
  char *ItemMemory;    ///< MemoryPerItem for each work-item of one group.
  /// Atomic. Not zero once another batch has failed, and waiting is futile.
  const uint32_t *LaunchFailed;
};

enum class Outcome : uint32_t {
  Finished,
  Trapped,
  /// A lane operation waits for a lane that cannot join it.
  Deadlocked,
  /// There was none for the variables of work-items that wait.
  OutOfMemory,
};

using EntryFn = Outcome (*)(const Batch *);

} // namespace offload::host_abi

#endif // OFFLOAD_IMAGE_HOSTIMAGEABI_H
