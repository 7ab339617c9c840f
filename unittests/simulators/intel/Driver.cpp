// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Driver.h"

#include "Batch.h"
#include "FakeXe.h"
#include "Model.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>
#include <mutex>
#include <span>
#include <sys/mman.h>
#include <sys/stat.h>
#include <thread>
#include <unistd.h>
#include <utility>
#include <vector>

namespace fake_xe {
namespace {

struct Submission {
  uint32_t Space;
  uint64_t Address;
  std::vector<drm_xe_sync> Fences;
};

struct AddressSpace {
  unsigned Gpu;
  PageTable Pages;
};

template <typename Args>
std::span<const drm_xe_sync> fencesOf(const Args &Request) {
  return {reinterpret_cast<const drm_xe_sync *>(Request.syncs),
          Request.num_syncs};
}

/// Ids and handles count up together, so each names one thing on one GPU.
struct Driver {
  /// Never destroyed, since Intel's driver calls it at exit.
  static Driver &get() {
    static auto *const Only = new Driver;
    return *Only;
  }

  int createSpace(unsigned Gpu, drm_xe_vm_create &Args) {
    if ((Args.flags & DRM_XE_VM_CREATE_FLAG_FAULT_MODE) != 0 &&
        !Imitated.RecoversFromPageFaults)
      return EINVAL;
    Spaces[Args.vm_id = ++LastId].Gpu = Gpu;
    return 0;
  }

  int createBuffer(drm_xe_gem_create &Args) {
    if (Args.size >= Buffer::TooLarge)
      return ENOMEM;
    Buffers[Args.handle = ++LastId] = std::make_shared<Buffer>(Args.size);
    return 0;
  }

  int findInFile(drm_xe_gem_mmap_offset &Args) {
    const bool IsBarrier =
        (Args.flags & DRM_XE_MMAP_OFFSET_FLAG_PCI_BARRIER) != 0;
    if (!IsBarrier && !Buffers.contains(Args.handle))
      return ENOENT;
    Args.offset = IsBarrier ? 0 : Buffers[Args.handle]->FileOffset;
    return 0;
  }

  /// As an empty file of the buffer's size, which stands for it.
  int exportBuffer(drm_prime_handle &Args) {
    if (!Buffers.contains(Args.handle))
      return ENOENT;
    struct stat File;
    Args.fd = memfd_create("fake-dma-buf", MFD_CLOEXEC);
    if (Args.fd < 0 ||
        ftruncate(Args.fd, off_t(Buffers[Args.handle]->Size)) != 0 ||
        fstat(Args.fd, &File) != 0)
      return errno;
    Exported[File.st_ino] = Buffers[Args.handle];
    return 0;
  }

  int importBuffer(drm_prime_handle &Args) {
    struct stat File;
    if (fstat(Args.fd, &File) != 0 || Exported[File.st_ino].expired())
      return EBADF;
    Buffers[Args.handle = ++LastId] = Exported[File.st_ino].lock();
    return 0;
  }

  int bind(const drm_xe_vm_bind &Args) {
    PageTable &Pages = Spaces.at(Args.vm_id).Pages;
    for (const drm_xe_vm_bind_op &Change : std::span(
             Args.num_binds == 1 ? &Args.bind
                                 : reinterpret_cast<const drm_xe_vm_bind_op *>(
                                       Args.vector_of_binds),
             Args.num_binds))
      if (Change.op == DRM_XE_VM_BIND_OP_UNMAP) {
        Pages.unmap(Change.addr, Change.range);
      } else if (Change.op == DRM_XE_VM_BIND_OP_MAP_USERPTR) {
        char *Bytes = reinterpret_cast<char *>(Change.userptr);
        // This fails unless every page exists.
        if (msync(Bytes, Change.range, MS_ASYNC) != 0)
          return EFAULT;
        Pages.map(Change.addr, Change.range, Bytes, nullptr);
      } else if (Change.op == DRM_XE_VM_BIND_OP_MAP) {
        if (!Buffers.contains(Change.obj))
          return ENOENT;
        Pages.map(Change.addr, Change.range,
                  Buffers[Change.obj]->Bytes + Change.obj_offset,
                  Buffers[Change.obj]);
      }
    // A binding's fences are at addresses of the host's.
    for (const drm_xe_sync &Fence : fencesOf(Args))
      std::atomic_ref(*reinterpret_cast<uint64_t *>(Fence.addr)) =
          Fence.timeline_value;
    return 0;
  }

  int submit(const drm_xe_exec &Args) {
    ++NumSubmissions;
    const uint32_t Space = SpaceOfQueue.at(Args.exec_queue_id);
    if (IsPaused)
      Waiting.push_back({Space,
                         Args.address,
                         {fencesOf(Args).begin(), fencesOf(Args).end()}});
    else
      run(Space, Args.address, fencesOf(Args));
    return 0;
  }

  void run(uint32_t Space, uint64_t Address,
           std::span<const drm_xe_sync> Fences) {
    const PageTable &Pages = Spaces.at(Space).Pages;
    NumKernels += runBatch(Pages, Address);
    for (const drm_xe_sync &Fence : Fences)
      storeOnGpu(Pages, Fence.addr, Fence.timeline_value);
  }

  const Model &Imitated = Model::chosen();
  std::mutex Lock;
  uint32_t LastId = 0;
  std::map<uint32_t, std::shared_ptr<Buffer>> Buffers;
  std::map<ino_t, std::weak_ptr<Buffer>> Exported;
  std::map<uint32_t, AddressSpace> Spaces;
  std::map<uint32_t, uint32_t> SpaceOfQueue;
  bool IsPaused = false;
  std::vector<Submission> Waiting;
  std::atomic<uint64_t> NumSubmissions = 0, NumKernels = 0;
};

int tellName(drm_version &Args) {
  constexpr std::string_view Name = "xe";
  Name.copy(Args.name, Args.name_len);
  Args.name_len = Name.size();
  return 0;
}

int awaitFence(const drm_xe_wait_user_fence &Args) {
  using namespace std::chrono;
  const auto Start = steady_clock::now();
  const std::atomic_ref Fence(*reinterpret_cast<uint64_t *>(Args.addr));
  for (; (Fence & Args.mask) < (Args.value & Args.mask);
       std::this_thread::sleep_for(50us))
    if (Args.timeout >= 0 &&
        steady_clock::now() - Start >= nanoseconds(Args.timeout))
      return ETIME;
  return 0;
}

} // namespace

int control(unsigned Gpu, unsigned long Request, void *Data) {
  if (Request == DRM_IOCTL_XE_WAIT_USER_FENCE)
    return awaitFence(*static_cast<drm_xe_wait_user_fence *>(Data));
  Driver &Xe = Driver::get();
  const std::lock_guard Held(Xe.Lock);
#define ON(Name, Type, ...)                                                    \
  case DRM_IOCTL_##Name: {                                                     \
    auto &Args = *static_cast<drm_##Type *>(Data);                             \
    __VA_ARGS__;                                                               \
  }
  // clang-format off
  switch (Request) {
  ON(VERSION, version, return tellName(Args))
  ON(XE_DEVICE_QUERY, xe_device_query, return Xe.Imitated.answer(Args))
  ON(XE_VM_CREATE, xe_vm_create, return Xe.createSpace(Gpu, Args))
  ON(XE_VM_DESTROY, xe_vm_destroy, return Xe.Spaces.erase(Args.vm_id) ? 0 : ENOENT)
  ON(XE_VM_BIND, xe_vm_bind, return Xe.bind(Args))
  ON(XE_GEM_CREATE, xe_gem_create, return Xe.createBuffer(Args))
  ON(XE_GEM_MMAP_OFFSET, xe_gem_mmap_offset, return Xe.findInFile(Args))
  ON(GEM_CLOSE, gem_close, return Xe.Buffers.erase(Args.handle) ? 0 : EINVAL)
  ON(PRIME_HANDLE_TO_FD, prime_handle, return Xe.exportBuffer(Args))
  ON(PRIME_FD_TO_HANDLE, prime_handle, return Xe.importBuffer(Args))
  ON(XE_EXEC_QUEUE_CREATE, xe_exec_queue_create, Xe.SpaceOfQueue[Args.exec_queue_id = ++Xe.LastId] = Args.vm_id; return 0)
  ON(XE_EXEC_QUEUE_DESTROY, xe_exec_queue_destroy, return Xe.SpaceOfQueue.erase(Args.exec_queue_id) ? 0 : ENOENT)
  // The only property says whether the queue is banned.
  ON(XE_EXEC_QUEUE_GET_PROPERTY, xe_exec_queue_get_property, Args.value = 0; return 0)
  ON(XE_EXEC, xe_exec, return Xe.submit(Args))
  default:
    return EINVAL;
  }
  // clang-format on
#undef ON
}

} // namespace fake_xe

using fake_xe::Driver;

uint64_t fakeXeSubmissions() { return Driver::get().NumSubmissions; }

uint64_t fakeXeKernels() { return Driver::get().NumKernels; }

void fakeXePause(bool Paused) {
  Driver &Xe = Driver::get();
  const std::lock_guard Held(Xe.Lock);
  Xe.IsPaused = Paused;
  if (!Paused)
    for (const auto &[Space, Address, Fences] : std::exchange(Xe.Waiting, {}))
      Xe.run(Space, Address, Fences);
}

bool fakeXeReaches(unsigned Gpu, const void *Address) {
  Driver &Xe = Driver::get();
  const std::lock_guard Held(Xe.Lock);
  return std::ranges::any_of(Xe.Spaces, [&](const auto &Each) {
    return Each.second.Gpu == Gpu && Each.second.Pages.leadsTo(Address);
  });
}
