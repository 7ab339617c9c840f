// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Ordinary memory of the process that we have opened to the GPUs. Where the
// kernel driver follows the process's own page tables (HMM), ROCr keeps no
// record of it.

#ifndef OFFLOAD_PLUGINS_AMDGPU_SHAREDPAGES_H
#define OFFLOAD_PLUGINS_AMDGPU_SHAREDPAGES_H

#include "common/PluginInterface.h"
#include "support/Mutex.h"

#include <map>

namespace offload::amdgpu {

class SharedPages {
public:
  void add(const void *Start, size_t Size, ForeignMemoryTy::KindTy Kind) {
    std::lock_guard Guard(Lock);
    ByStart[uintptr_t(Start)] = {uintptr_t(Start) + Size, Kind};
  }
  void remove(const void *Start) {
    std::lock_guard Guard(Lock);
    ByStart.erase(uintptr_t(Start));
  }
  /// Pageable unless one range holds all of it.
  ForeignMemoryTy::KindTy kindOf(const void *Start, size_t Size) {
    std::lock_guard Guard(Lock);
    const auto After = ByStart.upper_bound(uintptr_t(Start));
    if (After == ByStart.begin())
      return ForeignMemoryTy::Pageable;
    const auto [End, Kind] = std::prev(After)->second;
    return uintptr_t(Start) < End && Size <= End - uintptr_t(Start)
               ? Kind
               : ForeignMemoryTy::Pageable;
  }

private:
  Mutex<Rank::Table> Lock;
  std::map<uintptr_t, std::pair<uintptr_t, ForeignMemoryTy::KindTy>> ByStart;
};

} // namespace offload::amdgpu

#endif // OFFLOAD_PLUGINS_AMDGPU_SHAREDPAGES_H
