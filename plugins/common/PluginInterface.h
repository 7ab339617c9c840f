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
#include "common/Strides.h"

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
  /// Both markers are timed, complete and of one device. The answer is negative
  /// if \p Start was the later.
  virtual Expected<float> millisecondsSince(GenericMarkerTy &Start) = 0;
};

struct LaunchTy {
  ol_dimensions_t GroupCounts;
  ol_dimensions_t GroupShape;
  uint32_t DynamicGroupMemory;
  bool Cooperative;
  /// The values may be unaligned, and last only for the call. A null one asks
  /// for group-local memory of its size.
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

/// One end of a strided copy. Its host memory is pinned, unless the device
/// shares the host's.
struct StridedEndTy : CopyEndTy {
  /// Where \p Part starts.
  StridedEndTy at(const Pieces::Piece &Part) const {
    return {{static_cast<char *>(Address) + Part.offset(Pitches), Device},
            Pitches};
  }

  PitchesTy Pitches;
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
  /// Takes any alignment and pitches, and must not make a driver call for each
  /// row. \p Extent has several rows in a slice, and no byte is in both ends.
  virtual Error copyStrided(const StridedEndTy &To, const StridedEndTy &From,
                            const ExtentTy &Extent);
  /// Whichever of those two copies suits the extent.
  Error copyExtent(StridedEndTy To, StridedEndTy From, ExtentTy Extent);
  /// Copies the first row at \p To, which the queue's device can fill, to all
  /// the others. The default doubles them with strided copies.
  virtual Error repeatRow(const StridedEndTy &To, const ExtentTy &Extent);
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
  /// Drains for a caller that then frees what the work uses.
  Error finish();

  /// The default says UNSUPPORTED.
  virtual Expected<void *> nativeHandle();
  /// Calls \p Enqueue, once, with a native handle. What that submits to it
  /// follows the earlier work, and counts as the queue's own from then on. Only
  /// mark may be called meanwhile. The default passes nativeHandle.
  virtual Error runNative(llvm::function_ref<void(void *)> Enqueue);
  /// The last call on a wrapped queue, whose work is done. From then on its
  /// handle may be gone.
  virtual void handBack() {}
};

/// Recorded work that the driver replays. It is used by one thread at a time,
/// and may be destroyed while its launches are pending.
class GenericGraphTy {
public:
  virtual ~GenericGraphTy() = default;

  /// Adds a node that follows the earlier nodes \p After. It consists of the
  /// launch, or the copies and fills, that \p Submit gives its queue.
  virtual Error add(ArrayRef<size_t> After,
                    llvm::function_ref<Error(GenericQueueTy &)> Submit) = 0;
  /// Called once, after the last add and before the other two.
  virtual Error finish() = 0;
  /// Changes a node's arguments for the launches to come.
  virtual Error update(size_t Node, GenericKernelTy &Kernel,
                       const LaunchTy &Launch) = 0;
  /// Counts as a submission to \p Queue, which is of the graph's device.
  virtual Error launch(GenericQueueTy &Queue) = 0;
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

struct ImageTy {
  StringRef Bytes;
  /// Its container's `compile-opts` and `link-opts`, joined by a space.
  StringRef BuildOptions;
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
  /// The context of an address that classify knows; null, as by default, if all
  /// can use it. Asked only if DeviceInfoTy::IsolatesContexts is set.
  virtual GenericContextTy *contextOf(const void *Address);
  /// Whether its queues can copy the memory of \p Peer, a device of the same
  /// plugin, and of the same context if those are isolated. True by default.
  virtual bool canReach(GenericDeviceTy &Peer);
  /// The device memory that nobody has allocated; nothing, as by default, if
  /// the driver does not tell.
  virtual Expected<std::optional<uint64_t>> freeMemory();

  virtual Expected<std::unique_ptr<GenericQueueTy>>
  createQueue(GenericContextTy &Context) = 0;
  /// For a priority other than the normal one. The default ignores it.
  virtual Expected<std::unique_ptr<GenericQueueTy>>
  createQueueWithPriority(GenericContextTy &Context, olx_priority_t Priority);
  /// A queue over the caller's handle, of the kind that nativeHandle gives and
  /// maybe null. UNSUPPORTED by default.
  virtual Expected<std::unique_ptr<GenericQueueTy>>
  wrapQueue(GenericContextTy &Context, void *NativeHandle);
  /// Gives null, as by default, to have the core replay graphs.
  virtual Expected<std::unique_ptr<GenericGraphTy>>
  createGraph(GenericContextTy &Context);
  virtual Expected<std::unique_ptr<GenericMarkerTy>>
  createMarker(GenericContextTy &Context, bool Timed) = 0;
  /// Whether a queue of \p Ours can wait for a marker of \p Theirs, a context
  /// of the same plugin. True by default.
  virtual bool canWaitFor(GenericContextTy &Ours, GenericContextTy &Theirs);

  /// Checks an untrusted image without the driver, and says how well it suits
  /// the device: higher is better. INVALID_BINARY says why it does not. Images
  /// are 8-byte aligned, and never containers.
  virtual Expected<unsigned> rankImage(StringRef Image) = 0;
  /// Chooses among a container's bitcode records by their `arch`, which may be
  /// anything: higher is better. By default they are all alike.
  virtual unsigned rankBitcode(StringRef /*Processor*/) { return 0; }
  /// The bytes have passed rankImage, and outlive the program.
  virtual Expected<std::unique_ptr<GenericProgramTy>>
  loadProgram(GenericContextTy &Context, const ImageTy &Image) = 0;

  DeviceInfoTy Info;
};

/// The LLVM bitcode that the core may turn into images for a plugin.
struct BitcodeUseTy {
  /// The first part of its triple.
  StringRef Architecture;
  /// One of those in CompilerABI.h.
  const char *Product;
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
  /// Reads an untrusted, 8-byte aligned image that it recognizes, without the
  /// driver. A bundle has several. UNSUPPORTED by default.
  virtual Expected<std::vector<ImageInfoTy>> describeImage(StringRef Image);
  virtual std::optional<BitcodeUseTy> bitcodeUse() const {
    return std::nullopt;
  }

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
