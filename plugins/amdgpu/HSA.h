// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// ROCr's functions, and its results as errors.

#ifndef OFFLOAD_PLUGINS_AMDGPU_HSA_H
#define OFFLOAD_PLUGINS_AMDGPU_HSA_H

#include "support/Error.h"

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <optional>
#include <vector>

// clang-format off
#define OFFLOAD_HSA_FUNCTIONS(X)                                               \
  X(hsa_init) X(hsa_shut_down) X(hsa_status_string) X(hsa_system_get_info)     \
  X(hsa_iterate_agents) X(hsa_agent_get_info) X(hsa_agent_iterate_isas)        \
  X(hsa_isa_get_info_alt) X(hsa_isa_from_name)                                 \
  X(hsa_amd_register_system_event_handler)                                     \
  X(hsa_amd_agent_iterate_memory_pools) X(hsa_amd_memory_pool_get_info)        \
  X(hsa_amd_agent_memory_pool_get_info) X(hsa_amd_memory_pool_allocate)        \
  X(hsa_amd_memory_pool_free) X(hsa_amd_agents_allow_access)                   \
  X(hsa_amd_memory_lock_to_pool) X(hsa_amd_memory_unlock)                      \
  X(hsa_amd_pointer_info) X(hsa_amd_memory_async_copy)                         \
  X(hsa_amd_memory_async_copy_rect) X(hsa_queue_inactivate)                    \
  X(hsa_amd_signal_create) X(hsa_signal_destroy) X(hsa_signal_load_scacquire)  \
  X(hsa_signal_silent_store_relaxed) X(hsa_signal_store_screlease)             \
  X(hsa_queue_create) X(hsa_queue_destroy) X(hsa_amd_queue_set_priority)       \
  X(hsa_queue_load_read_index_scacquire) X(hsa_queue_load_write_index_relaxed) \
  X(hsa_queue_cas_write_index_relaxed)                                         \
  X(hsa_amd_queue_cu_set_mask) X(hsa_signal_wait_scacquire)                    \
  X(hsa_amd_memory_fill) X(hsa_amd_svm_attributes_set)                         \
  X(hsa_amd_svm_prefetch_async) X(hsa_amd_profiling_set_profiler_enabled)      \
  X(hsa_amd_profiling_get_dispatch_time)                                       \
  X(hsa_code_object_reader_create_from_memory)                                 \
  X(hsa_code_object_reader_destroy) X(hsa_executable_create_alt)               \
  X(hsa_executable_load_agent_code_object) X(hsa_executable_freeze)            \
  X(hsa_executable_destroy) X(hsa_executable_get_symbol_by_name)               \
  X(hsa_executable_symbol_get_info)
// clang-format on

namespace offload::amdgpu {

/// Attributes that are newer than the oldest headers that the plugin builds
/// with, those of ROCm 5.2. A runtime that lacks one refuses it.
constexpr auto AgentFreeMemory = 0xA015, AgentTimerRate = 0xA016,
               AgentNearestCPU = 0xA113, AgentMemoryFlags = 0xA114,
               SystemMinorVersion = 0x208;

struct HSA {
  Error load();

  Error check(hsa_status_t Status, const char *Function) const {
    return LLVM_LIKELY(Status == HSA_STATUS_SUCCESS)
               ? Error::success()
               : describe(Status, Function);
  }
  [[gnu::cold, gnu::noinline]] Error describe(hsa_status_t Status,
                                              const char *Subject) const;

  /// Takes an hsa_agent_info_t or an hsa_amd_agent_info_t.
  hsa_status_t askAgent(hsa_agent_t Agent, unsigned Attribute,
                        void *Answer) const;

  hsa_status_t askSystem(unsigned Attribute, void *Answer) const;

  // NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses)
#define OFFLOAD_DECLARE(Name) decltype(&::Name) Name = nullptr;
  OFFLOAD_HSA_FUNCTIONS(OFFLOAD_DECLARE)
#undef OFFLOAD_DECLARE
  // NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
};

/// Calls a function of the HSA named Api, and gives an Error.
#define ROCR_CALL(Function, ...) Api.check(Api.Function(__VA_ARGS__), #Function)

/// A callback for HSA's iterations, whose data is a std::vector<T>.
template <typename T> hsa_status_t appendTo(T Item, void *List) {
  static_cast<std::vector<T> *>(List)->push_back(Item);
  return HSA_STATUS_SUCCESS;
}

} // namespace offload::amdgpu

#endif // OFFLOAD_PLUGINS_AMDGPU_HSA_H
