// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The host's side of printf, assert and malloc in kernels, for the programs of
// one context on one device. image/KernelServicesABI.h is the contract.

#ifndef OFFLOAD_DEVICE_KERNELSERVICES_H
#define OFFLOAD_DEVICE_KERNELSERVICES_H

#include "common/PluginInterface.h"
#include "image/KernelServicesABI.h"
#include "support/Mutex.h"

namespace offload {

/// How far the work had got that a wait was for.
enum class Outcome : uint8_t { Completed, QueueFailed, DeviceFailed };

class KernelServices {
public:
  KernelServices(GenericDeviceTy &Dev, GenericContextTy &Context,
                 const Settings &Config)
      : Context(Context), Dev(Dev), Config(Config) {}
  /// No kernel that uses it is pending by now.
  ~KernelServices();

  static bool isVariable(StringRef Name) {
    return Name.starts_with(OFFLOAD_SERVICE_PREFIX);
  }
  /// Fills in a program's variable by work on \p Queue, and waits for that.
  Error connect(StringRef Name, const GlobalTy &Variable,
                GenericQueueTy &Queue);
  /// Prints what kernels have written.
  void print(Outcome After);

  GenericContextTy &Context;

private:
  struct Block {
    ol_alloc_type_t Kind;
    void *Address;
    size_t Size;
  };

  /// Its first \p NumZeros bytes are zeros.
  Expected<void *> allocate(ol_alloc_type_t Kind, size_t Size, size_t NumZeros,
                            GenericQueueTy &Queue);
  Error makeOutput(GenericQueueTy &Queue);
  Error makeAssertions(GenericQueueTy &Queue);
  Error makeHeap(GenericQueueTy &Queue);
  uint64_t printRecordAt(uint64_t Position);
  void printOutput(Outcome After);
  void printAssertions();

  GenericDeviceTy &Dev;
  const Settings &Config;
  Mutex<Rank::Program> SetupLock;
  std::vector<Block> Blocks;
  OffloadHeap Heap = {};
  /// Held while it prints, so that no wait returns ahead of the text. The next
  /// two change under both locks.
  Mutex<Rank::Output> PrintLock;
  OffloadOutput Output = {};
  OffloadAssertions Assertions = {};
};

/// Those of one device.
class KernelServicesList {
public:
  std::shared_ptr<KernelServices> findOrAdd(GenericDeviceTy &Dev,
                                            GenericContextTy &Context,
                                            const Settings &Config);
  /// Gives up a share. The last one destroys them.
  void release(std::shared_ptr<KernelServices> Used);
  void print(Outcome After) {
    if (LLVM_UNLIKELY(Any.load(std::memory_order_acquire)))
      printEach(After);
  }

private:
  [[gnu::noinline]] void printEach(Outcome After);

  Mutex<Rank::Outputs> Lock;
  std::vector<std::shared_ptr<KernelServices>> All;
  std::atomic<bool> Any = false;
};

} // namespace offload

#endif // OFFLOAD_DEVICE_KERNELSERVICES_H
