// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Regular command lists, each of which a queue takes as one command.
//
// Intel's driver patches such a list whenever it is appended, which would send
// an earlier run that is still pending astray. So each run needs an idle copy.

#ifndef OFFLOAD_PLUGINS_LEVEL_ZERO_ZERECORDING_H
#define OFFLOAD_PLUGINS_LEVEL_ZERO_ZERECORDING_H

#include "level_zero/ZeEncoder.h"

namespace offload {

class ZeRecording final : public ZeEncoder {
public:
  using WriteFn = llvm::function_ref<Error(ZeEncoder &)>;

  static Expected<std::shared_ptr<ZeRecording>> create(ZeContextTy &Context,
                                                       ZeDeviceTy &Device);
  ZeRecording(ZeContextTy &Context, ZeDeviceTy &Device,
              ze_command_list_handle_t List)
      : ZeEncoder(Context, Device, List) {}
  ZeRecording(const ZeRecording &) = delete;
  ~ZeRecording();

  /// Replaces its commands. \p Version is the caller's, and not 0.
  Error record(uint64_t Version, WriteFn Write);
  /// Its kernels keep the indirect-access flags and the registered memory that
  /// they were recorded with.
  bool holds(uint64_t Version) const {
    return Version == Recorded && IndirectAccess == Context.indirectAccess() &&
           PinChanges == Device.Pins.numChanges();
  }
  Error appendTo(ze_command_list_handle_t Immediate, const ZeOrdering &Order);

private:
  Error append(ZeList::CommandFn Command) override { return Command({}); }

  uint64_t Recorded = 0, PinChanges = 0;
  ze_kernel_indirect_access_flags_t IndirectAccess = 0;
  bool IsNew = true;
};

/// Copies that take turns. A list holds each until its run has ended.
class ZeRecordings {
public:
  /// Gives an idle one, or null if there are \p Most and none is.
  Expected<std::shared_ptr<ZeRecording>> take(ZeContextTy &Context, ZeList &For,
                                              size_t Most);

private:
  std::shared_ptr<ZeRecording> takeIdle();

  /// The one that was taken longest ago first.
  std::deque<std::shared_ptr<ZeRecording>> Copies;
};

/// A graph. Its nodes come with each run, for a copy that has to be recorded.
class ZeBatchTy final : public GenericBatchTy {
public:
  Error update(ArrayRef<BatchChangeTy>) override {
    ++Version;
    return Error::success();
  }

  uint64_t Version = 1;
  ZeRecordings Copies;
};

} // namespace offload

#endif // OFFLOAD_PLUGINS_LEVEL_ZERO_ZERECORDING_H
