// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The functions that clang calls for directives. It wraps a directive with
// `nowait` or `depend` in a task of libomp, so each may wait for its work.

#include "Libomp.h"
#include "Region.h"
#include "Registry.h"

using namespace offload::openmp;

namespace {

using DataStep = Plan (MappingTable::*)(MapItems &, const Construct &);

void runDataDirective(DataStep Step, const SourceLocation *Where,
                      int64_t DeviceNumber, const MapArrays &Arrays) {
  Device *Target = deviceOfDirective(DeviceNumber, Where);
  if (!Target)
    return;
  MapItems Items = expandItems(Arrays, Where);
  Construct Work(Target->Handles, Where);
  Work.submit((Target->Table.*Step)(Items, Work));
  Work.finish();
  if (Step == &MappingTable::enter)
    for (const MapItem &Item : Items)
      if (Item.has(MapReturn) && Item.Is != MapItem::Kind::Literal)
        Arrays.Bases[Item.Index] = pointerTo(Item.DeviceOrigin);
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {

void __tgt_register_lib(const BinaryDescriptor *Binary) {
  registerBinary(*Binary);
}

void __tgt_unregister_lib(const BinaryDescriptor *Binary) {
  unregisterBinary(*Binary);
}

/// Any result but 0 makes the caller run the region on the host.
int __tgt_target_kernel(const SourceLocation *Where, int64_t DeviceNumber,
                        int32_t NumTeams, int32_t, void *Region,
                        const KernelArguments *Arguments) {
  if (Arguments->Version != KernelArguments::KnownVersion)
    fail(Where,
         "the program has kernel arguments of version %u, but this runtime "
         "knows only version %u",
         Arguments->Version, KernelArguments::KnownVersion);
  Device *Target = deviceOfDirective(DeviceNumber, Where);
  if (!Target)
    return -1;
  Kernel *Code = Target->findKernel(addressOf(Region));
  if (!Code && offloadPolicy() == OffloadPolicy::Mandatory)
    fail(Where,
         "OMP_TARGET_OFFLOAD is mandatory, but the region was not compiled for "
         "device %d",
         Target->Number);
  if (!Code)
    return -1;
  runRegion(*Target, *Code, *Arguments, NumTeams != -1, Where);
  return 0;
}

// A nowait twin is also given empty lists of dependences, which it leaves out.
#define DATA_DIRECTIVE(Name, Step)                                             \
  void __tgt_target_data_##Name(                                               \
      const SourceLocation *Where, int64_t DeviceNumber, uint32_t Count,       \
      void **Bases, void **Begins, const int64_t *Sizes, const int64_t *Types, \
      const char *const *Names, const MapperFn *Mappers) {                     \
    runDataDirective(&MappingTable::Step, Where, DeviceNumber,                 \
                     {Count, Bases, Begins, Sizes, Types, Names, Mappers});    \
  }
DATA_DIRECTIVE(begin_mapper, enter)
DATA_DIRECTIVE(begin_nowait_mapper, enter)
DATA_DIRECTIVE(end_mapper, leave)
DATA_DIRECTIVE(end_nowait_mapper, leave)
DATA_DIRECTIVE(update_mapper, update)
DATA_DIRECTIVE(update_nowait_mapper, update)
#undef DATA_DIRECTIVE

void __tgt_push_mapper_component(void *Handle, void *Base, void *Begin,
                                 int64_t Size, int64_t Type, const char *Name) {
  addMapperItem(Handle, Base, Begin, Size, Type, Name);
}

int64_t __tgt_mapper_num_components(void *Handle) {
  return int64_t(countMapperItems(Handle));
}

} // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
