// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// One of the loader's drivers: what it can do, and the memory that it knows of
// outside the core's pools.

#ifndef OFFLOAD_LEVEL_ZERO_ZEDRIVER_H
#define OFFLOAD_LEVEL_ZERO_ZEDRIVER_H

#include "common/PluginInterface.h"
#include "level_zero/ZeLoader.h"
#include "support/Mutex.h"

namespace offload {

/// For allocations above maxMemAllocSize, if ZeDriver::CanRelaxLimits is set.
constexpr ze_relaxed_allocation_limits_exp_desc_t RelaxedLimits = {
    ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC, nullptr,
    ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE};

class ZeDriver {
public:
  ZeDriver(const ZeLoader &Ze, ze_driver_handle_t Handle)
      : Ze(Ze), Handle(Handle) {}

  /// Fills in the public fields.
  Error describe();
  bool hasVersion(ze_api_version_t Wanted) const { return Version >= Wanted; }
  bool hasExtension(StringRef Name) const;
  /// Waits for the commands that use the memory only if CanFreeBlocking.
  Error free(ze_context_handle_t Context, void *Address) const;

  struct Range : ForeignMemoryTy {
    ze_device_handle_t Holder = nullptr;
    size_t Size = 0;
  };
  /// Its size counts from \p Address.
  Expected<Range> find(const void *Address);
  /// No query is promised to know a module's variables.
  void addVariable(void *Address, const Range &Variable);
  void removeVariable(void *Address);
  /// Its holder may have allocated memory there.
  void addExposed(GenericContextTy &Context, ze_context_handle_t Native);
  void removeExposed(GenericContextTy &Context);

  const ZeLoader &Ze;
  const ze_driver_handle_t Handle;
  std::string VersionText;
  bool CanFreeBlocking = false;
  bool CanRelaxLimits = false;
  /// Whether an immediate list takes a regular one.
  bool AppendsLists = false;
  /// It has a GPU of Xe2 or later, and so caches freed host memory.
  bool CachesHostMemory = false;

private:
  ze_api_version_t Version = ZE_API_VERSION_1_0;
  std::vector<ze_driver_extension_properties_t> Extensions;

  Mutex<Rank::PluginPool, std::shared_mutex> Lock;
  std::map<uintptr_t, Range> Variables;
  std::map<GenericContextTy *, ze_context_handle_t> Exposed;
};

} // namespace offload

#endif // OFFLOAD_LEVEL_ZERO_ZEDRIVER_H
