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

#include "common/DeviceInfo.h"
#include "common/Error.h"
#include "common/Settings.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <atomic>
#include <memory>

namespace offload {

class GenericDeviceTy;
class GenericKernelTy;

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
  /// Both markers are timed, complete and of one device.
  virtual Expected<float> millisecondsSince(GenericMarkerTy &Start) = 0;
};

struct LaunchTy {
  ol_dimensions_t GroupCounts;
  ol_dimensions_t GroupShape;
  uint32_t DynamicGroupMemory;
  bool Cooperative;
  /// The values may be unaligned, and last only for the call.
  size_t NumArgs;
  void *const *Args;
  const size_t *ArgSizes;
};

/// One end of a copy.
struct CopyEndTy {
  void *Address;
  /// Whose device or managed memory it is: a device of the queue's plugin, or
  /// null for host memory. Host memory is pinned unless DeviceInfoTy allows
  /// otherwise or the queue's native handle was handed out.
  GenericDeviceTy *Device;
};

/// An in-order, asynchronous queue. The core submits from one thread at a time,
/// while others may be in hasPendingWork and drain. Failed work is reported by
/// those two and by later markers from then on, and later work does not run.
class GenericQueueTy {
public:
  /// The longest pattern that fill is given.
  static constexpr size_t MaxFillPattern = 256;

  /// The queue has no pending work by now, unless it has failed.
  virtual ~GenericQueueTy() = default;

  virtual Error launch(GenericKernelTy &Kernel, const LaunchTy &Launch) = 0;
  virtual Error copy(CopyEndTy To, CopyEndTy From, size_t Size) = 0;
  /// Takes any alignment, and reads \p Pattern before it returns.
  virtual Error fill(CopyEndTy To, ArrayRef<uint8_t> Pattern, size_t Size) = 0;
  /// Repeats the first \p Period bytes at \p To until they cover \p Size. The
  /// default doubles them with copies.
  virtual Error repeat(CopyEndTy To, size_t Period, size_t Size);
  /// A hint about managed memory. The default ignores it.
  virtual Error prefetch(const void *Address, size_t Size, bool ToHost);
  /// \p Marker is of the queue's own device and context.
  virtual Error mark(GenericMarkerTy &Marker) = 0;
  /// \p Marker is recorded, on a device for which canWaitFor holds. If its work
  /// fails, this queue must not hang, and should fail too.
  virtual Error waitFor(GenericMarkerTy &Marker) = 0;

  /// Does not block. A plugin that cannot tell answers true.
  virtual Expected<bool> hasPendingWork() = 0;
  /// Waits for the work submitted before the call; gives false if it was
  /// abandoned. The default polls hasPendingWork.
  virtual Expected<bool> drain(KeepWaitingFn KeepWaiting);

  virtual std::optional<void *> nativeHandle() { return std::nullopt; }
};

/// A kernel that is ready to launch: nothing is left to load.
class GenericKernelTy {
public:
  virtual ~GenericKernelTy() = default;

  virtual Expected<uint32_t> suggestGroupSize(uint32_t DynamicGroupMemory) = 0;
  /// Needed only if DeviceInfoTy::CooperativeLaunch is set.
  virtual Expected<uint32_t> maxCooperativeGroups(uint32_t GroupSize,
                                                  uint32_t DynamicGroupMemory);

  KernelInfoTy Info;
};

struct GlobalTy {
  void *Address = nullptr;
  size_t Size = 0;
  /// Lives as long as the program; null if the image stores no bytes.
  const void *InitialValue = nullptr;
};

/// A loaded image. None of its kernels is pending when it is destroyed.
class GenericProgramTy {
public:
  virtual ~GenericProgramTy() = default;

  /// The symbols that the image defines and exports.
  virtual std::vector<std::string> listSymbols(ol_symbol_kind_t Kind) = 0;
  /// Both give NOT_FOUND for a name that is not a symbol of their kind.
  virtual Expected<std::unique_ptr<GenericKernelTy>>
  findKernel(StringRef Name) = 0;
  virtual Expected<GlobalTy> findGlobal(StringRef Name) = 0;

  /// Both get an idle queue to themselves, and finish before they return.
  virtual Error runConstructors(GenericQueueTy &Queue);
  virtual Error runDestructors(GenericQueueTy &Queue);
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
enum class ForeignMemory : uint8_t {
  Pageable, ///< Nothing, or only of a part.
  Pinned,   ///< Host memory that devices can reach.
  Device,   ///< Device or managed memory.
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
  /// Pins for every device of the plugin, and gives the address that they use.
  virtual Expected<void *> pin(void *Address, size_t Size) = 0;
  virtual Error unpin(void *Address) = 0;
  /// Needed unless DeviceInfoTy::SharesHostMemory is set.
  virtual Expected<ForeignMemory> classify(const void *Address, size_t Size);

  virtual Expected<std::unique_ptr<GenericQueueTy>>
  createQueue(GenericContextTy &Context) = 0;
  virtual Expected<std::unique_ptr<GenericMarkerTy>>
  createMarker(GenericContextTy &Context, bool Timed) = 0;
  /// Whether a queue of \p Ours can wait for a marker of \p Theirs, a context
  /// of the same plugin. True by default.
  virtual bool canWaitFor(GenericContextTy &Ours, GenericContextTy &Theirs);

  /// Checks an untrusted image without the driver, and says how well it suits
  /// the device: higher is better. INVALID_BINARY says why it does not. Images
  /// are 8-byte aligned, and never containers.
  virtual Expected<unsigned> rankImage(StringRef Image) = 0;
  /// \p Image has passed rankImage, and outlives the program.
  virtual Expected<std::unique_ptr<GenericProgramTy>>
  loadProgram(GenericContextTy &Context, StringRef Image) = 0;

  DeviceInfoTy Info;
};

/// Making one starts nothing and opens no library.
class GenericPluginTy {
public:
  using DeviceList = std::vector<std::unique_ptr<GenericDeviceTy>>;

  virtual ~GenericPluginTy() = default;

  virtual ol_platform_backend_t backend() const = 0;
  virtual StringRef name() const = 0;
  virtual StringRef vendor() const = 0;
  /// Whether the image's format is the plugin's, judged without the driver.
  virtual bool recognizes(StringRef Image) const = 0;

  /// Called once at most. An error says why there are no devices.
  virtual Expected<DeviceList> findDevices() = 0;
  virtual Expected<std::unique_ptr<GenericContextTy>>
  createContext(ArrayRef<GenericDeviceTy *> Devices);
};

/// One of each plugin in this build, the host's last. \p Config outlives them.
std::vector<std::unique_ptr<GenericPluginTy>>
createPlugins(const Settings &Config);

} // namespace offload

#endif // OFFLOAD_PLUGINS_COMMON_PLUGININTERFACE_H
