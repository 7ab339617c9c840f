// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The validation layer's deadlock checker has no lock, and crashes when threads
// meet in it. This library takes the loader's name and lets them in one at a
// time. Every other function is found in the real loader, which it depends on.

#include <level_zero/ze_api.h>

#include <dlfcn.h>
#include <mutex>

namespace {

std::mutex OneAtATime;

template <auto Function, typename... Ts>
ze_result_t forward(const char *Name, Ts... Arguments) {
  static const auto Real =
      reinterpret_cast<decltype(Function)>(dlsym(RTLD_NEXT, Name));
  const std::lock_guard Guard(OneAtATime);
  return Real(Arguments...);
}

using List = ze_command_list_handle_t;
using Event = ze_event_handle_t;
using Region = const ze_copy_region_t *;

} // namespace

#define FORWARD(Function, ...) return forward<Function>(#Function, __VA_ARGS__)
#define EVENT_PARAMS Event Signal, uint32_t NumWaits, Event *Waits
#define EVENTS Signal, NumWaits, Waits

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
ze_result_t zeEventCreate(ze_event_pool_handle_t Pool,
                          const ze_event_desc_t *Desc, Event *Out) {
  FORWARD(zeEventCreate, Pool, Desc, Out);
}

ze_result_t zeEventDestroy(Event Own) { FORWARD(zeEventDestroy, Own); }

ze_result_t zeEventHostReset(Event Own) { FORWARD(zeEventHostReset, Own); }

ze_result_t zeEventHostSignal(Event Own) { FORWARD(zeEventHostSignal, Own); }

ze_result_t zeCommandListAppendBarrier(List On, EVENT_PARAMS) {
  FORWARD(zeCommandListAppendBarrier, On, EVENTS);
}

ze_result_t zeCommandListAppendWriteGlobalTimestamp(List On, uint64_t *To,
                                                    EVENT_PARAMS) {
  FORWARD(zeCommandListAppendWriteGlobalTimestamp, On, To, EVENTS);
}

ze_result_t zeCommandListAppendMemoryCopy(List On, void *To, const void *From,
                                          size_t Size, EVENT_PARAMS) {
  FORWARD(zeCommandListAppendMemoryCopy, On, To, From, Size, EVENTS);
}

ze_result_t zeCommandListAppendMemoryCopyRegion(
    List On, void *To, Region ToRegion, uint32_t ToRow, uint32_t ToSlice,
    const void *From, Region FromRegion, uint32_t FromRow, uint32_t FromSlice,
    EVENT_PARAMS) {
  FORWARD(zeCommandListAppendMemoryCopyRegion, On, To, ToRegion, ToRow, ToSlice,
          From, FromRegion, FromRow, FromSlice, EVENTS);
}

ze_result_t zeCommandListAppendMemoryFill(List On, void *To,
                                          const void *Pattern, size_t Period,
                                          size_t Size, EVENT_PARAMS) {
  FORWARD(zeCommandListAppendMemoryFill, On, To, Pattern, Period, Size, EVENTS);
}

ze_result_t zeCommandListAppendLaunchKernel(List On, ze_kernel_handle_t Kernel,
                                            const ze_group_count_t *Counts,
                                            EVENT_PARAMS) {
  FORWARD(zeCommandListAppendLaunchKernel, On, Kernel, Counts, EVENTS);
}

ze_result_t
zeCommandListAppendLaunchCooperativeKernel(List On, ze_kernel_handle_t Kernel,
                                           const ze_group_count_t *Counts,
                                           EVENT_PARAMS) {
  FORWARD(zeCommandListAppendLaunchCooperativeKernel, On, Kernel, Counts,
          EVENTS);
}

ze_result_t zeCommandListImmediateAppendCommandListsExp(List On, uint32_t Count,
                                                        List *Lists,
                                                        EVENT_PARAMS) {
  FORWARD(zeCommandListImmediateAppendCommandListsExp, On, Count, Lists,
          EVENTS);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
