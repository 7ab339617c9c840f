// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Upstream's own header, and one spelling for the calls that LLVM 23 changed.

#ifndef OFFLOAD_UNITTESTS_COMPAT_GENERATION_H
#define OFFLOAD_UNITTESTS_COMPAT_GENERATION_H

#include <OffloadAPI.h>

#include <cstring>
#include <vector>

#ifdef OFFLOAD_OFFLOADAPI_H
#error "These programs must be built against upstream's header."
#endif

namespace offload::test {

using Grid = ol_kernel_launch_size_args_t;
constexpr Grid line(uint32_t Groups, uint32_t GroupSize, size_t Dynamic = 0) {
  return {1, {Groups, 1, 1}, {GroupSize, 1, 1}, Dynamic};
}

#if LLVM_GENERATION == 22

inline ol_result_t init() { return olInit(); }
inline ol_result_t createEvent(ol_queue_handle_t On, ol_event_handle_t *Made) {
  return olCreateEvent(On, Made);
}
inline ol_result_t pin(ol_device_handle_t Device, void *Ptr, size_t Size,
                       void **Pinned) {
  return olMemRegister(Device, Ptr, Size, 0, Pinned);
}
inline ol_result_t unpin(ol_device_handle_t Device, void *Ptr) {
  return olMemUnregister(Device, Ptr);
}

template <typename... Ts>
ol_result_t launch(ol_queue_handle_t On, ol_device_handle_t Device,
                   ol_symbol_handle_t Kernel, const Grid *Shape, Ts... Values) {
  std::vector<char> Block;
  [[maybe_unused]] auto Append = [&]<typename T>(const T &Value) {
    size_t Offset = (Block.size() + alignof(T) - 1) / alignof(T) * alignof(T);
    Block.resize(Offset + sizeof(T));
    std::memcpy(&Block[Offset], static_cast<const void *>(&Value), sizeof(T));
  };
  (Append(Values), ...);
  return olLaunchKernel(On, Device, Kernel, Block.data(), Block.size(), Shape);
}

#else

inline ol_result_t init() { return olInit(nullptr); }
inline ol_result_t createEvent(ol_queue_handle_t On, ol_event_handle_t *Made) {
  return olCreateEvent(On, OL_EVENT_FLAGS_NONE, Made);
}
inline ol_result_t pin(ol_device_handle_t Device, void *Ptr, size_t Size,
                       void **Pinned) {
  return olMemRegister(Device, Ptr, Size, OL_MEMORY_REGISTER_FLAG_LOCK_MEMORY,
                       Pinned);
}
inline ol_result_t unpin(ol_device_handle_t Device, void *Ptr) {
  return olMemUnregister(Device, Ptr, OL_MEMORY_REGISTER_FLAG_UNLOCK_MEMORY);
}

template <typename... Ts>
ol_result_t launch(ol_queue_handle_t On, ol_device_handle_t Device,
                   ol_symbol_handle_t Kernel, const Grid *Shape, Ts... Values) {
  void *Pointers[] = {static_cast<void *>(&Values)..., nullptr};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): pointers are arguments too.
  const size_t Sizes[] = {sizeof(Ts)..., 0};
  return olLaunchKernel(On, Device, Kernel, Shape, nullptr, sizeof...(Ts),
                        Pointers, Sizes);
}

#endif

/// Gives a zero value if the query fails.
template <typename T, typename Object, typename Name>
T ask(ol_result_t (*Query)(Object, Name, size_t, void *),
      std::type_identity_t<Object> About, Name Question) {
  T Answer = {};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers.
  Query(About, Question, sizeof(T), static_cast<void *>(&Answer));
  return Answer;
}

inline std::vector<ol_device_handle_t> devicesOf(ol_platform_backend_t Wanted) {
  std::vector<ol_device_handle_t> Devices;
  olIterateDevices(
      [](ol_device_handle_t Found, void *List) {
        static_cast<decltype(Devices) *>(List)->push_back(Found);
        return true;
      },
      &Devices);
  std::erase_if(Devices, [&](ol_device_handle_t Each) {
    auto Platform = ask<ol_platform_handle_t>(olGetDeviceInfo, Each,
                                              OL_DEVICE_INFO_PLATFORM);
    return ask<ol_platform_backend_t>(olGetPlatformInfo, Platform,
                                      OL_PLATFORM_INFO_BACKEND) != Wanted;
  });
  return Devices;
}

} // namespace offload::test

#endif // OFFLOAD_UNITTESTS_COMPAT_GENERATION_H
