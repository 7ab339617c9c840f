// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs the workload once for each call that it makes of each hooked function,
// and fails that call.

#include "Fault.h"
#include "Workload.h"

#include "simulators/amdgpu/FakeKfd.h"
#include "simulators/cuda/FakeCuda.h"
#include "support/Backends.h"
#include "support/LoadedLibrary.h"
#include "support/Process.h"
#include "support/Session.h"
#include "support/Watchdog.h"

#include <cuda.h>
#include <iostream>
#include <set>

namespace offload::test {
namespace {

uint64_t NumFaults = 0;

uint64_t stride() {
  const char *Setting = std::getenv("OFFLOAD_TEST_FAULT_STRIDE");
  return Setting ? std::max(std::stoul(Setting), 1UL) : 1;
}

/// What the last run has left behind, or broken, below the library.
std::string takeLeftovers(const std::string &Failed) {
  std::string Found = takeSystemLeaks();
  if (testedBackend().Kind == OL_PLATFORM_BACKEND_CUDA &&
      (Failed == "cuCtxGetCurrent" || Failed == "cuCtxSetCurrent")) {
    // That call was to restore the thread's context, or to prepare a release.
    FIND_IN_CUDA(cuCtxSetCurrent)(nullptr);
    // One of our graphs is two of the driver's objects.
    if (FIND_IN_CUDA(fakeCudaTakeLeaks)() > 2)
      Found += "several leaks; ";
  }
  if (const auto Count = FIND_PRELOADED(fakeKfdCount);
      Count && Count(FakeKfdLiveSignals) != 0)
    Found += "signals left; ";
  return Found + testedBackend().TakeComplaints(/*ExpectNothingLeft=*/true);
}

bool mayGoUncalled(const std::string &Function) {
  static const std::set<std::string> HostOnly = {"madvise", "memfd_create",
                                                 "write"};
  static const std::set<std::string> Rare = {
      // Only after a failure, or in a long wait.
      "cuGetErrorName", "cuGetErrorString", "hsa_status_string",
      "hsa_queue_inactivate", "zeEventHostSignal", "zeDeviceGetStatus",
      // Only for other programs: with printf, for other GPUs, or on memory that
      // the application has from the driver.
      "cuEventSynchronize", "cuStreamSynchronize", "hsa_isa_from_name",
      "hsa_amd_memory_async_copy_rect", "zeMemGetAddressRange",
      "hsa_amd_memory_fill", "hsa_amd_queue_cu_set_mask",
      // Only with some versions of the driver.
      "hsa_amd_svm_attributes_set", "hsa_amd_svm_prefetch_async",
      "hsa_shut_down", "zeInit", "zeDriverGet", "zeMemFreeExt",
      "zeContextCreateEx", "zeCommandListCreate", "zeCommandListClose",
      "zeCommandListReset", "zeCommandListImmediateAppendCommandListsExp",
      "zeCommandListIsImmediate", "zeCommandListGetContextHandle",
      "zeCommandListGetDeviceHandle", "zeDriverGetExtensionFunctionAddress"};
  static const std::set<std::string> ForBatches = {
      "cuGraphAddEventRecordNode", "cuGraphExecEventRecordNodeSetEvent",
      "cuStreamWriteValue32_v2"};
  return Rare.contains(Function) ||
         (ForBatches.contains(Function) && !batchesEagerly()) ||
         (HostOnly.contains(Function) &&
          testedBackend().Kind != OL_PLATFORM_BACKEND_HOST);
}

struct Outcome {
  bool HasStruck;
  std::string Problems, Errors;
};

Outcome runWith(const std::string &Function, uint64_t Skipped, FaultKind Kind) {
  const Fault Planned(Function, Skipped, Kind);
  Attempts Try;
  runWorkload(Try, /*LargeCopies=*/Function == "pthread_create");
  return {Fault::hasStruck(), Try.Problems + takeLeftovers(Function),
          Try.Errors};
}

uint64_t usualCalls(const std::string &Function) {
  const auto Census = [] {
    return countCalls(
        [] { EXPECT_EQ(runWith("", 0, FaultKind::Glitch).Problems, ""); });
  };
  static CallCounts Counts = Census();
  // A run may miss a wait, if its work happens to be known complete.
  for (int Left = 20;
       Left > 0 && !Counts.contains(Function) && !mayGoUncalled(Function);
       --Left)
    Counts.merge(Census());
  const auto Found = Counts.find(Function);
  return Found == Counts.end() ? 0 : Found->second;
}

/// The last run is one that the fault no longer reaches. As no error is excused
/// before a fault, each also shows that the others have left the process sound.
void sweep(const std::string &Function, FaultKind Kind) {
  const uint64_t Usual = usualCalls(Function);
  EXPECT_TRUE(Usual > 0 || mayGoUncalled(Function)) << "it is never called";
  // A mere sample need not look for the end.
  const uint64_t End = stride() == 1 ? UINT64_MAX : Usual;
  for (uint64_t Skipped = 0; Skipped < End; Skipped += stride()) {
    noteProgress("call", Skipped + 1);
    const auto [HasStruck, Problems, Errors] = runWith(Function, Skipped, Kind);
    ASSERT_TRUE(Problems.empty())
        << "with call " << Skipped + 1 << " of " << Function << " failing:\n"
        << Problems << "\nThe errors were:\n"
        << Errors;
    if (!HasStruck)
      return;
    ++NumFaults;
  }
}

std::vector<std::string> hookedFunctions() {
  std::vector<std::string> Names = systemFunctions();
  for (const std::string &Name : driverFunctions(testedBackend().Kind))
    Names.push_back(Name);
  return Names;
}

std::vector<std::string> acquiringFunctions() {
  std::vector<std::string> Names = {"pthread_create", "mmap"};
  for (const std::string &Name : driverFunctions(testedBackend().Kind))
    if ((Name.find("Alloc") != std::string::npos &&
         Name.find("Get") == std::string::npos) ||
        Name.ends_with("allocate"))
      Names.push_back(Name);
  return Names;
}

using Glitches = testing::TestWithParam<std::string>;
class Shortages : public Glitches {};

TEST_P(Glitches, GiveAnErrorOrTheRightResult) {
  sweep(GetParam(), FaultKind::Glitch);
}

TEST_P(Shortages, GiveAnErrorOrTheRightResult) {
  sweep(GetParam(), FaultKind::Shortage);
}

TEST(Lies, AreNoticed) {
  std::map<std::string, std::string> Symptoms = {{"munmap", "mapped bytes"}};
  // On the other GPUs, a copy that is left out would never signal its end.
  if (testedBackend().Kind == OL_PLATFORM_BACKEND_CUDA)
    Symptoms.insert({{"cuMemsetD16Async", "comesToHold"},
                     {"cuLaunchCooperativeKernel", "*Word == 123"},
                     {"cuStreamDestroy_v2", "leaks"}});
  for (const auto &[Function, Symptom] : Symptoms)
    EXPECT_NE(runWith(Function, 0, FaultKind::Lie).Problems.find(Symptom),
              std::string::npos)
        << Function;
}

const auto NameOfFunction = [](const auto &Info) { return Info.param; };
INSTANTIATE_TEST_SUITE_P(, Glitches, testing::ValuesIn(hookedFunctions()),
                         NameOfFunction);
INSTANTIATE_TEST_SUITE_P(, Shortages, testing::ValuesIn(acquiringFunctions()),
                         NameOfFunction);

} // namespace
} // namespace offload::test

int main(int Count, char **Arguments) try {
  using namespace offload::test;
  setenv(DeviceVariable, "host", /*replace=*/0);
  // The same threads on any machine, and one more call of the driver.
  setenv("OFFLOAD_COPY_THREADS", "2", /*replace=*/0);
  setenv("OFFLOAD_HOST_THREADS", "2", /*replace=*/0);
  setenv("LIBOMPTARGET_HEAP_SIZE", "1M", /*replace=*/0);
  // In a build for coverage, the library has mapped its counters.
  takeSystemLeaks();
  const int Status = runTests(Count, Arguments);
  std::cout << NumFaults << " faults were injected.\n";
  return Status;
} catch (const std::exception &Error) {
  std::cerr << Error.what() << "\n";
  return 1;
}
