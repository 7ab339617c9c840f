// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The regions and variables of an executable or a shared library.

#ifndef OFFLOAD_ADAPTERS_OPENMP_ENTRIES_H
#define OFFLOAD_ADAPTERS_OPENMP_ENTRIES_H

#include "CompilerABI.h"

#include <string>
#include <vector>

namespace offload::openmp {

struct Entry {
  bool isRegion() const { return Size == 0; }

  /// A region's is only a key.
  Address Host;
  size_t Size;
  /// Its symbol in the images.
  std::string Name;
  /// For the pointer through which device code reaches a variable that is
  /// `link`, or in unified memory: the host's variable. Otherwise 0.
  Address Referent;
};

struct EntryTable {
  std::vector<Entry> Entries;
  bool RequiresUnifiedMemory = false;
};

/// The only function that differs between the drop-ins.
EntryTable readEntries(const BinaryDescriptor &Binary);

} // namespace offload::openmp

#endif // OFFLOAD_ADAPTERS_OPENMP_ENTRIES_H
