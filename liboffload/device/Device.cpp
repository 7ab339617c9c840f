// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "device/Device.h"

#include "llvm/ADT/StringExtras.h"

namespace offload {
namespace {

constexpr size_t MaxRecentQueueFailures = 64;

std::string describeKernelsInFlight(const std::set<std::string> &Names) {
  return Names.empty()
             ? ""
             : "; kernels in flight: '" + llvm::join(Names, "', '") + "'";
}

} // namespace

Device::Device(Environment &Env, GenericPluginTy &Plugin,
               std::unique_ptr<GenericDeviceTy> Native, size_t Index)
    : Env(Env), Plugin(Plugin), Native(std::move(Native)),
      Info(this->Native->Info),
      Label(llvm::formatv("{0} device {1}", Plugin.Info.Name, Index)) {}

Error Device::examine(Error Err) {
  if (scopeOf(Err) != ErrorScope::Device)
    return Err;
  OffloadError Cause = takeDetails(std::move(Err));
  if (!Fault.get()) {
    Services.print(Outcome::DeviceFailed);
    std::set<std::string> Kernels;
    for (const Ref<ContextBase> &Ctx : Env.contexts())
      Ctx->listKernelsInFlight(*this, Kernels);
    Cause.Text =
        Label + " has failed: " + Cause.Text + describeKernelsInFlight(Kernels);
    Fault.set(llvm::makeIntrusiveRefCnt<Failure>(Cause));
  }
  // Also if another thread came first, which may not have told them all yet.
  for (const Ref<ContextBase> &Ctx : Env.contexts())
    Ctx->failQueues(*this);
  return Fault.check();
}

Ref<Failure> Device::failureOf(Error Err,
                               const std::set<std::string> &Kernels) {
  Err = failDeviceIfFatal(std::move(Err));
  if (Ref<Failure> Known = extractFailure(Err))
    return Known;
  Services.print(Outcome::QueueFailed);
  OffloadError Cause = takeDetails(std::move(Err));
  Cause.Text = "a queue on " + Label + " has failed: " + Cause.Text +
               describeKernelsInFlight(Kernels);
  std::lock_guard Guard(Lock);
  for (const Ref<Failure> &Recent : RecentQueueFailures)
    if (Recent->Incident == Cause.Incident)
      return Recent;
  if (RecentQueueFailures.size() == MaxRecentQueueFailures)
    RecentQueueFailures.pop_front();
  return RecentQueueFailures.emplace_back(new Failure(Cause));
}

void Device::sendCollectedWork() {
  for (const Ref<ContextBase> &Ctx : Env.contexts())
    if (&Ctx->Plugin == &Plugin && Plugin.Info.Batching != BatchKind::None)
      Ctx->sendCollectedWork();
}

void Device::waitForIssuedWork(bool OnWholePlatform) {
  for (const Ref<ContextBase> &Ctx : Env.contexts())
    if (&Ctx->Plugin == &Plugin)
      Ctx->waitForIssuedWork(OnWholePlatform ? nullptr : this);
}

} // namespace offload
