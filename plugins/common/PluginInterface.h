// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The whole contract between the core and a backend.
//
// A plugin trusts its input: the core has checked handles, ranges, grids and
// arguments. Everything may be called from any thread, and at the same time
// unless it says otherwise. An object is destroyed before the one that made it.
// Operations with a default are optional.

#ifndef OFFLOAD_PLUGINS_COMMON_PLUGININTERFACE_H
#define OFFLOAD_PLUGINS_COMMON_PLUGININTERFACE_H

#include "common/DeviceCommand.h"
#include "common/DeviceInfo.h"
#include "support/Settings.h"

#include <atomic>

namespace offload {

/// Asked now and then during a long wait; false abandons it.
using KeepWaitingFn = llvm::function_ref<bool()>;

/// A point in a native queue. The core pools markers, so one may be recorded
/// again, or destroyed, while its last recording and waits on that are pending;
/// those must be unaffected.
class GenericMarkerTy {
public:
  virtual ~GenericMarkerTy() = default;

  /// Fails if the work before the marker did.
  virtual Expected<bool> isComplete() = 0;
  /// Gives false if it was abandoned. The default polls isComplete.
  virtual Expected<bool> wait(KeepWaitingFn KeepWaiting);
  /// Both markers are timed, complete and of one device. The answer is negative
  /// if \p Start was the later.
  virtual Expected<float> millisecondsSince(GenericMarkerTy &Start) = 0;
};

/// An in-order, asynchronous queue. The core submits from one thread at a time,
/// while others may be in hasPendingWork and drain. Failed work is reported by
/// those two and by later markers from then on, and later work does not run.
class GenericQueueTy {
public:
  /// The queue has no pending work by now, unless it has failed.
  virtual ~GenericQueueTy() = default;

  /// May wait for room in the driver's queue. After an error, the earlier
  /// commands and a part of the refused one may have been taken.
  virtual Error submit(ArrayRef<DeviceCommand> Commands) = 0;
  /// Does not block. A plugin that cannot tell answers true.
  virtual Expected<bool> hasPendingWork() = 0;
  /// Waits for the work submitted before the call; gives false if it was
  /// abandoned. The default polls hasPendingWork.
  virtual Expected<bool> drain(KeepWaitingFn KeepWaiting);

  /// The default says UNSUPPORTED.
  virtual Expected<void *> nativeHandle();
  /// Calls \p Enqueue, once, with a native handle. What that submits to it
  /// follows the earlier work, and counts as the queue's own from then on. Only
  /// a mark may be submitted meanwhile. The default passes nativeHandle.
  virtual Error runNative(llvm::function_ref<void(void *)> Enqueue);
  /// The last call on a wrapped queue, whose work is done. From then on its
  /// handle may be gone.
  virtual void handBack() {}

  /// Drains for a caller that then frees what the work uses.
  Error finish();
};

/// A launch, a fill, a copy that is not inline or an untimed mark, and the
/// earlier nodes that it follows.
struct BatchNodeTy {
  DeviceCommand Work;
  ArrayRef<size_t> After;
};

/// Another launch for a launch's node, or another mark for a mark's.
struct BatchChangeTy {
  size_t Node;
  DeviceCommand Work;
};

/// Work that the driver keeps, and runs as one command. It is used by one
/// thread at a time, and may be destroyed while its runs are pending.
class GenericBatchTy {
public:
  virtual ~GenericBatchTy() = default;

  /// For the runs to come. After an error, some may have been made.
  virtual Error update(ArrayRef<BatchChangeTy> Changes) = 0;
};

/// A kernel that is ready to launch: nothing is left to load.
class GenericKernelTy {
public:
  virtual ~GenericKernelTy() = default;

  virtual Expected<uint32_t> suggestGroupSize(uint32_t DynamicGroupMemory) = 0;
  /// Needed only if DeviceInfoTy::CooperativeLaunch is set.
  virtual Expected<uint32_t> maxCooperativeGroups(uint32_t GroupSize,
                                                  uint32_t DynamicGroupMemory);
  /// False if the launch would be refused for the registered memory that it
  /// names. Asked only if DeviceInfoTy::PinsForItself is set.
  virtual bool takesAddresses(const LaunchTy &) { return true; }

  KernelInfoTy Info;
  /// It is ordinary code of the application's, such as an OpenMP region, which
  /// may block and call the API. Submitting it runs it on the calling thread,
  /// so the core does that on an idle queue, with no lock held.
  bool IsHostCode = false;
  /// If the driver takes one launch of it, it takes any other within the limits
  /// of Info, also in a batch.
  bool SuitsBatches = false;
};

struct GlobalTy {
  void *Address = nullptr;
  size_t Size = 0;
  /// Lives as long as the program; null if the image stores no bytes.
  const void *InitialValue = nullptr;
};

enum class LifeStage : uint8_t { Constructors, Destructors };

/// A loaded image. None of its kernels is pending when it is destroyed.
class GenericProgramTy {
public:
  virtual ~GenericProgramTy() = default;

  /// Both give NOT_FOUND for a name that is not a symbol of their kind.
  virtual Expected<std::unique_ptr<GenericKernelTy>>
  findKernel(StringRef Name) = 0;
  virtual Expected<GlobalTy> findGlobal(StringRef Name) = 0;
  /// Gets an idle queue to itself, and finishes before it returns. It is called
  /// only if Image::HasLifeStages is set.
  virtual Error run(LifeStage Stage, GenericQueueTy &Queue) = 0;

  /// Kernels that Image::Kernels lacks, since only the driver can name them.
  std::vector<std::string> UnlistedKernels;
};

/// The native side of a context. Plugins that have none use this class as is.
class GenericContextTy {
public:
  virtual ~GenericContextTy() = default;

  /// UNSUPPORTED by default.
  virtual Expected<void *> nativeHandle();

  /// Whether memory of this kind was ever handed out or registered for the
  /// context, and so may be reached by any of its kernels.
  bool uses(ol_alloc_type_t Kind) const {
    return (UsedKinds.load(std::memory_order_acquire) >> Kind & 1) != 0;
  }
  void noteUse(ol_alloc_type_t Kind) {
    if (!uses(Kind))
      UsedKinds.fetch_or(1U << Kind, std::memory_order_release);
  }

private:
  std::atomic<unsigned> UsedKinds = 0;
};

/// What the driver knows of a range that the core did not allocate.
struct ForeignMemoryTy {
  enum KindTy : uint8_t {
    Pageable, ///< Nothing, or only of a part.
    Pinned,   ///< Host memory that devices can reach.
    Managed,
    Device,
  };

  KindTy Kind = Pageable;
  /// If contexts are isolated, the only one that can use it; null if all can.
  GenericContextTy *Context = nullptr;
  /// For device memory, whether the asked device's kernels can use all of it.
  bool IsOwn = true;
};

struct QueueOptionsTy {
  olx_priority_t Priority = OLX_PRIORITY_NORMAL;
  /// The caller's queue to wrap, of the kind that nativeHandle gives and maybe
  /// null. A plugin without native queues says UNSUPPORTED.
  std::optional<void *> Borrowed;
};

/// Making one must be cheap: the driver's state is set up on first use.
class GenericDeviceTy {
public:
  virtual ~GenericDeviceTy() = default;

  /// Aligned to 256 bytes at least. The core pools, so \p Size is large.
  virtual Expected<void *> allocate(GenericContextTy &Context,
                                    ol_alloc_type_t Kind, size_t Size) = 0;
  virtual Error release(GenericContextTy &Context, ol_alloc_type_t Kind,
                        void *Address, size_t Size) = 0;
  /// Pins for every device of the plugin, unless DeviceInfoTy::PinsForItself is
  /// set, and gives the address that they use.
  virtual Expected<void *> pin(void *Address, size_t Size) = 0;
  virtual Error unpin(void *Address) = 0;
  /// Needed unless DeviceInfoTy::SharesHostMemory is set.
  virtual Expected<ForeignMemoryTy> locate(const void *Address, size_t Size);
  /// Whether its queues can copy the memory of \p Peer, a device of the same
  /// plugin, and of the same context if those are isolated. True by default.
  virtual bool canReach(GenericDeviceTy &Peer);
  /// The device memory that nobody has allocated; nothing, as by default, if
  /// the driver does not tell.
  virtual Expected<std::optional<uint64_t>> freeMemory();

  virtual Expected<std::unique_ptr<GenericQueueTy>>
  createQueue(GenericContextTy &Context, const QueueOptionsTy &Options) = 0;
  virtual Expected<std::unique_ptr<GenericMarkerTy>>
  createMarker(GenericContextTy &Context, bool Timed) = 0;
  /// Gives null, as by default, to have the core submit the nodes each time.
  /// Unless batches are BatchKind::Kept, each node follows the one before.
  virtual Expected<std::unique_ptr<GenericBatchTy>>
  createBatch(GenericContextTy &Context, ArrayRef<BatchNodeTy> Nodes);
  /// \p Code was chosen for DeviceInfoTy::Target, and outlives the program.
  virtual Expected<std::unique_ptr<GenericProgramTy>>
  loadProgram(GenericContextTy &Context, const Image &Code) = 0;

  DeviceInfoTy Info;
};

/// What a plugin gains if the core collects a queue's launches.
enum class BatchKind : uint8_t {
  None,
  /// Submitting many at once costs less than submitting each.
  Submitted,
  /// Updating and running a GenericBatchTy does.
  Kept,
};

struct PluginInfoTy {
  ol_platform_backend_t Backend;
  StringRef Name;
  StringRef Vendor;
  /// The images that its devices may take.
  ImageFamily Family;
  BatchKind Batching = BatchKind::None;
};

/// Making one starts nothing and opens no library.
class GenericPluginTy {
public:
  using DeviceList = std::vector<std::unique_ptr<GenericDeviceTy>>;

  explicit GenericPluginTy(const PluginInfoTy &Info) : Info(Info) {}
  virtual ~GenericPluginTy() = default;

  /// Called once at most. An error says why there are no devices.
  virtual Expected<DeviceList> findDevices() = 0;
  virtual Expected<std::unique_ptr<GenericContextTy>>
  createContext(ArrayRef<GenericDeviceTy *> Devices);

  const PluginInfoTy Info;
};

/// One of each plugin in this build, the host's last. \p Config outlives them.
std::vector<std::unique_ptr<GenericPluginTy>>
createPlugins(const Settings &Config);

} // namespace offload

#endif // OFFLOAD_PLUGINS_COMMON_PLUGININTERFACE_H
