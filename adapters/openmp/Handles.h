// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The library's objects behind one OpenMP device.

#ifndef OFFLOAD_ADAPTERS_OPENMP_HANDLES_H
#define OFFLOAD_ADAPTERS_OPENMP_HANDLES_H

#include "Diagnostics.h"

#include <memory>
#include <mutex>
#include <vector>

namespace offload::openmp {

struct FreeInContext {
  ol_context_handle_t Context;

  /// It succeeds even after a fault, and at exit.
  void operator()(void *Block) const { (void)olMemFree(Context, Block); }
};
using DeviceMemory = std::unique_ptr<void, FreeInContext>;

class DeviceHandles {
public:
  explicit DeviceHandles(ol_device_handle_t Device) : Device(Device) {}

  /// Makes the context, unless there is one.
  void open(const SourceLocation *Where);
  ol_context_handle_t context() const { return Context; }

  /// An idle queue that is the caller's alone until it is given back.
  ol_queue_handle_t borrowQueue(const SourceLocation *Where);
  void giveBack(ol_queue_handle_t Queue);

  DeviceMemory allocate(size_t Size, const SourceLocation *Where) const;

  template <typename T> T ask(ol_device_info_t Question) const {
    T Answer = {};
    check(olGetDeviceInfo(Device, Question, sizeof(T), &Answer), nullptr,
          "asking about a device");
    return Answer;
  }
  ol_platform_backend_t backend() const;

  const ol_device_handle_t Device;

private:
  std::once_flag Opened;
  ol_context_handle_t Context = nullptr;
  std::mutex QueuesLock;
  std::vector<ol_queue_handle_t> IdleQueues;
};

} // namespace offload::openmp

#endif // OFFLOAD_ADAPTERS_OPENMP_HANDLES_H
