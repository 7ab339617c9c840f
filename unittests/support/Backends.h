// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// All that the tests know about each backend.

#ifndef OFFLOAD_UNITTESTS_SUPPORT_BACKENDS_H
#define OFFLOAD_UNITTESTS_SUPPORT_BACKENDS_H

#include <OffloadAPI.h>

#include <map>
#include <string>
#include <vector>

namespace offload::test {

/// Where a backend lacks one, the tests check what it does instead.
enum class Ability {
  NativeHandles,
  CooperativeLaunch,
  FaultsConfinedToQueue,
  FillingPageableMemory,
  /// A queue takes the kernels of another context.
  SharingAcrossContexts,
  ArgumentsAbove2KiB,
  /// A launch returns before its kernel has ended.
  LaunchingWithoutWaiting,
  RegisteringWithSeveralGpus,
};

struct Backend {
  std::string Name;
  ol_platform_backend_t Kind;
  /// Of the test images that come without a container.
  std::string PlainImageSuffix;
  std::map<Ability, std::string> ReasonsForLacking;
  /// Whether the process has loaded the backend's simulator.
  bool (*IsSimulated)();
  /// What the simulator has had to complain of since it was last asked, if
  /// anything.
  std::string (*TakeComplaints)(bool ExpectNothingLeft);

  bool can(Ability Wanted) const { return !ReasonsForLacking.contains(Wanted); }
  bool isRealGpu() const {
    return Kind != OL_PLATFORM_BACKEND_HOST && !IsSimulated();
  }
};

const std::vector<Backend> &backends();
const Backend &backendWithKind(ol_platform_backend_t Kind);

/// Names the device under test, as in `host` or `cuda:1`.
constexpr const char *DeviceVariable = "OFFLOAD_TEST_DEVICE";

const Backend &testedBackend();
/// The position of the device under test in its platform.
size_t testedDeviceIndex();

} // namespace offload::test

#endif // OFFLOAD_UNITTESTS_SUPPORT_BACKENDS_H
