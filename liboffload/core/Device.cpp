// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "core/Device.h"

#include "core/Context.h"
#include "core/Runtime.h"

#include "llvm/ADT/StringExtras.h"

#include <set>

namespace offload {
namespace {

constexpr size_t MaxRecentQueueFailures = 64;

std::string describeKernelsInFlight(ArrayRef<Ref<Queue>> Queues) {
  std::set<std::string> Names;
  for (const Ref<Queue> &Each : Queues)
    for (std::string &Name : Each->kernelsInFlight())
      Names.insert("'" + Name + "'");
  return Names.empty() ? "" : "; kernels in flight: " + llvm::join(Names, ", ");
}

} // namespace

Device::Device(Platform &Owner, std::unique_ptr<GenericDeviceTy> Native,
               size_t Index)
    : Owner(Owner), Native(std::move(Native)), Info(this->Native->Info),
      Label(llvm::formatv("{0} device {1}", Owner.Plugin->name(), Index)) {}

Device::~Device() = default;

Runtime &Device::runtime() const { return Owner.Owner; }

Expected<Ref<Context>> Device::defaultContext() {
  std::lock_guard Guard(Lock);
  if (!DefaultContext)
    if (Error Err = Context::create(this).moveInto(DefaultContext))
      return Err;
  return DefaultContext;
}

std::vector<Ref<Queue>> Device::queues() {
  std::vector<Ref<Queue>> Found;
  for (const Ref<Context> &Each : runtime().contexts())
    for (Ref<Queue> &Candidate : Each->Queues.all())
      if (&Candidate->Dev == this)
        Found.push_back(std::move(Candidate));
  return Found;
}

Error Device::escalateError(Error Err) {
  if (scopeOf(Err) != ErrorScope::Device)
    return Err;
  OffloadError Cause = takeDetails(std::move(Err));
  if (!Fault.get()) {
    Cause.Text = Label + " has failed: " + Cause.Text +
                 describeKernelsInFlight(queues());
    Fault.set(llvm::makeIntrusiveRefCnt<Failure>(Cause));
  }
  // Also if another thread came first, which may not have told them all yet.
  for (const Ref<Queue> &Each : queues())
    Each->fail(Fault.get());
  return Fault.check();
}

Ref<Failure> Device::failureOf(Queue &Spoilt, Error Err) {
  Err = escalate(std::move(Err));
  if (Ref<Failure> Known = extractFailure(Err))
    return Known;
  OffloadError Cause = takeDetails(std::move(Err));
  Cause.Text = "a queue on " + Label + " has failed: " + Cause.Text +
               describeKernelsInFlight(Ref<Queue>(&Spoilt));

  std::lock_guard Guard(Lock);
  for (const Ref<Failure> &Recent : RecentQueueFailures)
    if (Recent->Incident == Cause.Incident)
      return Recent;
  if (RecentQueueFailures.size() == MaxRecentQueueFailures)
    RecentQueueFailures.pop_front();
  return RecentQueueFailures.emplace_back(new Failure(Cause));
}

void Device::waitForIssuedWork() {
  FenceList Fences;
  for (const Ref<Context> &Each : runtime().contexts())
    Each->Queues.fenceBusyQueues(Fences);
  llvm::erase_if(Fences, [&](Fence &Each) { return &Each.Line->Dev != this; });
  for (Fence &Each : Fences) {
    Each.leaveOutHeldWork();
    Each.arm();
  }
  for (Fence &Each : Fences)
    Each.wait();
}

} // namespace offload
