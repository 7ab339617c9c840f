// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Turns the numbers of a generation's queries into today's. One that the
// generation lacks becomes an invalid one, for the library to refuse in turn.

#ifndef OFFLOAD_COMPAT_QUERIES_H
#define OFFLOAD_COMPAT_QUERIES_H

#include "OffloadExt.h"

namespace offload::compat {

template <typename Query> Query ifKnown(Query Asked, Query Newest) {
  return Asked <= Newest ? Asked : static_cast<Query>(INT32_MAX);
}

inline ol_platform_info_t translateQuery(ol_platform_info_t Asked) {
  return ifKnown(Asked, OL_PLATFORM_INFO_BACKEND);
}

inline ol_device_info_t translateQuery(ol_device_info_t Asked) {
  if (Asked >= OL_DEVICE_INFO_NUM_LANES && Asked < OL_DEVICE_INFO_LAST)
    Asked = static_cast<ol_device_info_t>(Asked + 1);
  return ifKnown(Asked, OFFLOAD_LLVM_GENERATION == 22
                            ? OL_DEVICE_INFO_NATIVE_VECTOR_WIDTH_HALF
                            : OL_DEVICE_INFO_COOPERATIVE_LAUNCH_SUPPORT);
}

inline ol_mem_info_t translateQuery(ol_mem_info_t Asked) {
  return Asked == OL_MEM_INFO_DEVICE ? OLX_MEM_INFO_ALLOCATING_DEVICE
                                     : ifKnown(Asked, OL_MEM_INFO_TYPE);
}

inline ol_queue_info_t translateQuery(ol_queue_info_t Asked) {
  constexpr auto OldEmpty = static_cast<ol_queue_info_t>(1);
  return Asked == OldEmpty ? OL_QUEUE_INFO_EMPTY
                           : ifKnown(Asked, OL_QUEUE_INFO_DEVICE);
}

inline ol_event_info_t translateQuery(ol_event_info_t Asked) {
  return ifKnown(Asked, OL_EVENT_INFO_IS_COMPLETE);
}

inline ol_symbol_info_t translateQuery(ol_symbol_info_t Asked) {
  return ifKnown(Asked, OL_SYMBOL_INFO_GLOBAL_VARIABLE_SIZE);
}

} // namespace offload::compat

#endif // OFFLOAD_COMPAT_QUERIES_H
