// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "common/PluginHelpers.h"

namespace offload {
namespace {

struct DeviceContext final : GenericContextTy {
  Expected<void *> nativeHandle() override {
    if (!OnlyDevice)
      return makeError(OL_ERRC_UNSUPPORTED,
                       "a context of several GPUs has no single {0}",
                       HandleType);
    return HandleOf(*OnlyDevice);
  }

  GenericDeviceTy *OnlyDevice = nullptr;
  const char *HandleType = nullptr;
  Expected<void *> (*HandleOf)(GenericDeviceTy &) = nullptr;
};

} // namespace

Error runAlone(GenericQueueTy &Queue, StringRef Name,
               Expected<std::unique_ptr<GenericKernelTy>> Kernel) {
  if (!Kernel)
    return Kernel.takeError();
  if (const auto &Params = (*Kernel)->Info.Params; Params && !Params->empty())
    return badImage("kernel '{0}' has parameters", Name);
  Error Err = Queue.submit({LaunchTy{Kernel->get(), {1, 1, 1}, {1, 1, 1}}});
  keepFirst(Err, Queue.finish());
  return withContext(std::move(Err), "kernel '{0}'", Name);
}

Error withCompilerLog(Error Err, StringRef Log) {
  OffloadError Details = takeDetails(std::move(Err));
  if (!Log.empty())
    Details.Text += "; the compiler says: " + Log.str();
  return llvm::make_error<OffloadError>(std::move(Details));
}

std::unique_ptr<GenericContextTy>
createDeviceContext(ArrayRef<GenericDeviceTy *> Devices, const char *HandleType,
                    Expected<void *> (*HandleOf)(GenericDeviceTy &)) {
  auto Context = std::make_unique<DeviceContext>();
  Context->OnlyDevice = Devices.size() == 1 ? Devices.front() : nullptr;
  Context->HandleType = HandleType;
  Context->HandleOf = HandleOf;
  return Context;
}

} // namespace offload
