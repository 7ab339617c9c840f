// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Entries.h"

#include "Diagnostics.h"

#include <span>

namespace offload::openmp {
namespace {

enum EntryFlag : uint32_t {
  Indirect = 0x8,
  Requirements = 0x10,
  VirtualTable = 0x20,
};

constexpr uint64_t UnifiedSharedMemory = 0x8;

#if OFFLOAD_LLVM_GENERATION == 19
struct RawEntry {
  void *Host;
  const char *Name;
  uint64_t Size;
  uint32_t Flags;
  uint32_t Data;

  bool isOpenMP() const { return true; }
};
static_assert(sizeof(RawEntry) == 32);
#else
struct RawEntry {
  uint64_t Reserved;
  uint16_t Version;
  uint16_t Language;
  uint32_t Flags;
  void *Host;
  const char *Name;
  uint64_t Size;
  uint64_t Data;
  void *Auxiliary;

  /// CUDA's and HIP's entries share the section.
  bool isOpenMP() const {
    if (Version != 1)
      fail(nullptr,
           "the program has an offload entry of version %u, but this runtime "
           "knows only version 1",
           Version);
    return Language == 1;
  }
};
static_assert(sizeof(RawEntry) == 56);
#endif

} // namespace

EntryTable readEntries(const BinaryDescriptor &Binary) {
  EntryTable Table;
  for (const RawEntry &Raw :
       std::span(static_cast<const RawEntry *>(Binary.EntriesBegin),
                 static_cast<const RawEntry *>(Binary.EntriesEnd))) {
    if (!Raw.isOpenMP() || (Raw.Flags & (Indirect | VirtualTable)) != 0)
      continue;
    if ((Raw.Flags & Requirements) != 0) {
      Table.RequiresUnifiedMemory |= (Raw.Data & UnifiedSharedMemory) != 0;
      continue;
    }
    if (!Raw.Host)
      continue;
    Entry Read = {addressOf(Raw.Host), Raw.Size, Raw.Name, 0};
    if (Read.Name.ends_with("_decl_tgt_ref_ptr"))
      Read.Referent = *static_cast<const Address *>(Raw.Host);
    Table.Entries.push_back(std::move(Read));
  }
  return Table;
}

} // namespace offload::openmp
