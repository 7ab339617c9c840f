// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Turns launches, copies and fills into the commands of a list, which may be a
// queue's or a recorded one.

#ifndef OFFLOAD_PLUGINS_LEVEL_ZERO_ZEENCODER_H
#define OFFLOAD_PLUGINS_LEVEL_ZERO_ZEENCODER_H

#include "level_zero/ZeContext.h"

namespace offload {

class ZeEncoder {
public:
  Error issue(const LaunchTy &Launch);
  Error issue(const CopyTy &Copy);
  Error issue(const FillTy &Fill);

protected:
  ZeEncoder(ZeContextTy &Context, ZeDeviceTy &Device,
            ze_command_list_handle_t List)
      : Context(Context), Device(Device), Ze(Context.Ze), List(List) {}
  ~ZeEncoder() = default;

  /// Appends the command behind all earlier ones.
  virtual Error append(ZeList::CommandFn Command) = 0;
  /// The same for a small copy between the host and a device.
  virtual Error appendSmallTransfer(ZeList::CommandFn Command) {
    return append(Command);
  }

  ZeContextTy &Context;
  ZeDeviceTy &Device;
  const ZeLoader &Ze;
  const ze_command_list_handle_t List;

private:
  Error copyRow(const CopyTy &Copy);
  Error copyRegion(const CopyTy &Copy);
  Error fillFirstRow(const FillTy &Fill);
  Error fillAligned(char *To, ArrayRef<uint8_t> Pattern, size_t Size);
  Error storeBytes(char *To, ArrayRef<uint8_t> Bytes);
};

} // namespace offload

#endif // OFFLOAD_PLUGINS_LEVEL_ZERO_ZEENCODER_H
