// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Session.h"

#include "support/Backends.h"
#include "support/Images.h"
#include "support/Process.h"
#include "support/Watchdog.h"

#include <utility>

namespace offload::test {
namespace {

bool SessionIsOpen = false;

void expectNoComplaints(bool ExpectNothingLeft) {
  for (const Backend &Each : backends())
    EXPECT_EQ(Each.TakeComplaints(ExpectNothingLeft), "")
        << "from the " << Each.Name << " simulator; see its lines on stderr";
}

class ComplaintListener : public testing::EmptyTestEventListener {
  void OnTestEnd(const testing::TestInfo &) override {
    expectNoComplaints(/*ExpectNothingLeft=*/false);
  }
};

class SessionCloser : public testing::Environment {
  void TearDown() override { closeSession(); }
};

ol_platform_backend_t backendOf(ol_platform_handle_t Platform) {
  return ask<ol_platform_backend_t>(olGetPlatformInfo, Platform,
                                    OL_PLATFORM_INFO_BACKEND);
}

} // namespace

void openSession() {
  if (!SessionIsOpen)
    must(olInit(nullptr));
  SessionIsOpen = true;
}

void closeSession(bool ExpectNothingLeft) {
  if (!std::exchange(SessionIsOpen, false))
    return;
  EXPECT_OK(olShutDown());
  expectNoComplaints(ExpectNothingLeft);
}

std::vector<ol_platform_handle_t> allPlatforms() {
  std::vector<ol_platform_handle_t> Platforms;
  must(olIteratePlatforms(collect, &Platforms));
  return Platforms;
}

std::vector<ol_device_handle_t> allDevices() {
  std::vector<ol_device_handle_t> Devices;
  must(olIterateDevices(collect, &Devices));
  return Devices;
}

ol_platform_handle_t platformOf(ol_platform_backend_t Kind) {
  for (ol_platform_handle_t Platform : allPlatforms())
    if (backendOf(Platform) == Kind)
      return Platform;
  throw std::runtime_error("the library lacks the backend");
}

ol_platform_backend_t backendOf(ol_device_handle_t Device) {
  return backendOf(ask<ol_platform_handle_t>(olGetDeviceInfo, Device,
                                             OL_DEVICE_INFO_PLATFORM));
}

std::vector<ol_device_handle_t> devicesOf(ol_platform_backend_t Kind) {
  std::vector<ol_device_handle_t> Devices = allDevices();
  std::erase_if(Devices, [&](auto Each) { return backendOf(Each) != Kind; });
  return Devices;
}

ol_device_handle_t deviceUnderTest() {
  const auto Devices = devicesOf(testedBackend().Kind);
  if (testedDeviceIndex() >= Devices.size())
    throw std::runtime_error(
        "the device under test is missing; offload-info says why");
  return Devices[testedDeviceIndex()];
}

ol_device_handle_t hostDevice() {
  return devicesOf(OL_PLATFORM_BACKEND_HOST).at(0);
}

ol_result_t initWith(std::vector<ol_platform_backend_t> Backends) {
  ol_init_args_t Arguments = OL_INIT_ARGS_INIT;
  Arguments.NumPlatforms = Backends.size();
  Arguments.Platforms = Backends.data();
  return olInit(&Arguments);
}

UninitializedTest::~UninitializedTest() {
  closeSession();
  while (HasFailure() && succeeded(olShutDown())) {
  }
}

int runTests(int Count, char **Arguments) {
  testing::InitGoogleTest(&Count, Arguments);
  // Never the user's own. A test may choose another for the process it starts.
  setenv("OFFLOAD_CACHE_DIR", (programFolder() + "/cache").c_str(),
         /*replace=*/!isOwnProcess());
  startWatchdog();
  testing::UnitTest::GetInstance()->listeners().Append(new ComplaintListener);
  testing::AddGlobalTestEnvironment(new SessionCloser);
  return RUN_ALL_TESTS();
}

} // namespace offload::test
