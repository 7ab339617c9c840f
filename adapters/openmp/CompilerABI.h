// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What clang 19 and clang 22 both emit, and what their device runtime reads.

#ifndef OFFLOAD_ADAPTERS_OPENMP_COMPILERABI_H
#define OFFLOAD_ADAPTERS_OPENMP_COMPILERABI_H

#include <cstddef>
#include <cstdint>

namespace offload::openmp {

/// Of the host or of a device. Most of what happens to one here is arithmetic.
using Address = uintptr_t;

inline Address addressOf(const void *Pointer) { return Address(Pointer); }
inline void *pointerTo(Address Place) {
  return reinterpret_cast<void *>(Place);
}

struct SourceLocation {
  int32_t Reserved[4];
  /// ";file;function;line;column;;"
  const char *Text;
};

struct DeviceImage {
  const char *Begin;
  const char *End;
  const void *EntriesBegin;
  const void *EntriesEnd;
};

/// Each executable or shared library has one. Entries.cpp reads its entries.
struct BinaryDescriptor {
  int32_t NumImages;
  const DeviceImage *Images;
  const void *EntriesBegin;
  const void *EntriesEnd;
};

enum MapType : uint64_t {
  MapTo = 0x1,
  MapFrom = 0x2,
  MapAlways = 0x4,
  MapDelete = 0x8,
  /// The base is the address of a pointer, which is mapped and attached too.
  MapPointerAndObject = 0x10,
  MapKernelParameter = 0x20,
  /// use_device_ptr or use_device_addr.
  MapReturn = 0x40,
  MapPrivate = 0x80,
  MapLiteral = 0x100,
  MapImplicit = 0x200,
  MapClose = 0x400,
  MapPresent = 0x1000,
  MapHold = 0x2000,
  /// The base is the address of a pointer, which is only to be attached.
  MapAttach = 0x4000,
  /// The first address is that of an array of StridedDimension.
  MapStrided = 0x100000000000,
};

/// The outermost comes first. The last stands for one element.
struct StridedDimension {
  uint64_t Offset;
  uint64_t Count;
  uint64_t Stride;
};

using MapperFn = void (*)(void *Handle, void *Base, void *Begin, int64_t Size,
                          int64_t Type, const char *Name);

/// The clauses of one construct.
struct MapArrays {
  uint32_t Count;
  void **Bases;
  void **Begins;
  const int64_t *Sizes;
  const int64_t *Types;
  /// ";expression;file;line;column;;" each. Null without debug information.
  const char *const *Names;
  const MapperFn *Mappers;
};

struct KernelArguments {
  static constexpr uint32_t KnownVersion = 3;

  uint32_t Version;
  uint32_t Count;
  void **Bases;
  void **Begins;
  const int64_t *Sizes;
  const int64_t *Types;
  const char *const *Names;
  const MapperFn *Mappers;
  uint64_t TripCount;
  uint64_t Flags;
  /// Zero or less where there is no clause.
  int32_t Teams[3];
  int32_t Threads[3];
  uint32_t DynamicGroupMemory;
};
static_assert(sizeof(KernelArguments) == 104);

enum class ExecutionMode : uint8_t {
  /// ompx_bare: the clauses give the grid.
  Bare = 0,
  /// A warp runs the serial parts, and wakes the others for parallel ones.
  Generic = 1,
  SPMD = 2,
  /// Written as Generic, so with a team for each iteration, but run as SPMD.
  GenericSPMD = 3,
  /// Each thread runs one iteration.
  SPMDWithoutLoop = 6,
};

/// The start of a GPU image's variable KERNEL_kernel_environment.
struct KernelEnvironment {
  uint8_t UsesStateMachine;
  uint8_t MayNest;
  ExecutionMode Mode;
  int32_t MinThreads;
  int32_t MaxThreads;
  int32_t MinTeams;
  int32_t MaxTeams;
  int32_t ReductionElementSize;
  int32_t ReductionBufferLength;
};
static_assert(sizeof(KernelEnvironment) == 28);

/// What a GPU kernel's hidden first parameter points to, as of LLVM 19.
struct LaunchEnvironment {
  uint32_t ReductionCounters[2];
  Address ReductionBuffer;
};

/// A GPU image's variable __omp_rtl_device_environment.
struct DeviceEnvironment {
  uint32_t DebugKind;
  uint32_t NumDevices;
  uint32_t DeviceNumber;
  uint32_t DynamicMemorySize;
  uint64_t ClockFrequency;
  /// Left empty, since the code of clang 19 never looks there.
  Address IndirectCalls;
  uint64_t NumIndirectCalls;
  uint64_t HardwareParallelism;
};
static_assert(sizeof(DeviceEnvironment) == 48);

} // namespace offload::openmp

#endif // OFFLOAD_ADAPTERS_OPENMP_COMPILERABI_H
