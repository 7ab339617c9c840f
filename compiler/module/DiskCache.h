// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A folder of compiled images, which any number of processes share without
// locks. Nothing here fails: whatever goes wrong is a miss.

#ifndef OFFLOAD_COMPILER_MODULE_DISKCACHE_H
#define OFFLOAD_COMPILER_MODULE_DISKCACHE_H

#include "module/Files.h"

#include <array>

namespace offload::compiler {

class DiskCache {
public:
  using Key = std::array<uint8_t, 32>;

  /// Makes the folder if need be.
  DiskCache(const std::string &Path, uint64_t Limit);

  bool isUsable() const { return bool(Folder); }
  std::optional<std::string> find(const Key &Wanted) const;
  void store(const Key &Name, llvm::StringRef Image) const;

private:
  /// Removes the files that were used longest ago.
  void trim() const;

  const OpenFile Folder;
  const uint64_t Limit;
};

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_MODULE_DISKCACHE_H
