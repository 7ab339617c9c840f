// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Backends.h"
#include "support/Workspace.h"
#include <OffloadExt.h>

namespace offload::test {
namespace {

using Devices = DeviceTest;

TEST_F(Devices, ComeGpusFirstAndTheHostLast) {
  const auto All = allDevices();
  EXPECT_EQ(devicesOf(OL_PLATFORM_BACKEND_HOST), std::vector{All.back()});
  std::set<std::string> Identifiers;
  for (ol_device_handle_t Each : All) {
    EXPECT_EQ(ask<ol_device_type_t>(olGetDeviceInfo, Each, OL_DEVICE_INFO_TYPE),
              Each == Host ? OL_DEVICE_TYPE_HOST : OL_DEVICE_TYPE_GPU);
    Identifiers.insert(
        ask<std::string>(olGetDeviceInfo, Each, OL_DEVICE_INFO_UID));
  }
  EXPECT_EQ(Identifiers.size(), All.size());
}

TEST_F(Devices, WalksStopWhenAsked) {
  std::vector<ol_device_handle_t> SeenDevices;
  ASSERT_OK(olIterateDevices(collectOne, &SeenDevices));
  EXPECT_EQ(SeenDevices, std::vector{allDevices()[0]});
  std::vector<ol_platform_handle_t> SeenPlatforms;
  ASSERT_OK(olIteratePlatforms(collectOne, &SeenPlatforms));
  EXPECT_EQ(SeenPlatforms, std::vector{allPlatforms()[0]});
}

TEST_F(Devices, BelongToADescribedPlatform) {
  auto Platform = deviceInfo<ol_platform_handle_t>(OL_DEVICE_INFO_PLATFORM);
  const auto TextOf = [&](ol_platform_info_t Question) {
    return ask<std::string>(olGetPlatformInfo, Platform, Question);
  };
  EXPECT_EQ(Platform, platformOf(testedBackend().Kind));
  EXPECT_NE(TextOf(OL_PLATFORM_INFO_VENDOR_NAME), "");
  EXPECT_EQ(TextOf(OL_PLATFORM_INFO_VERSION), "v0.0.1");
  EXPECT_EQ(TextOf(OLX_PLATFORM_INFO_NO_DEVICES_REASON), "");
  EXPECT_TRUE(deviceInfo<std::string>(OL_DEVICE_INFO_UID)
                  .starts_with(TextOf(OL_PLATFORM_INFO_NAME) + "-"));
}

TEST_F(Devices, HaveNamesAndNonZeroFigures) {
  for (int Question : {2, 3, 4, 5, 6, 35})
    EXPECT_NE(deviceInfo<std::string>(static_cast<ol_device_info_t>(Question)),
              "")
        << Question;
  for (int Question : {7,  9,  11, 12, 13, 14, 15, 16, 17, 18, 19, 20,
                       21, 23, 24, 25, 26, 27, 28, 36, 38, 39, 40})
    EXPECT_NE(deviceInfo<uint64_t>(static_cast<ol_device_info_t>(Question)), 0U)
        << Question;
  for (auto Question : {OL_DEVICE_INFO_MAX_WORK_GROUP_SIZE_PER_DIMENSION,
                        OL_DEVICE_INFO_MAX_WORK_SIZE_PER_DIMENSION}) {
    const auto Extent = deviceInfo<ol_dimensions_t>(Question);
    EXPECT_TRUE(Extent.x && Extent.y && Extent.z) << Question;
  }
}

TEST_F(Devices, FiguresAgree) {
  EXPECT_EQ(deviceInfo<uint32_t>(OL_DEVICE_INFO_ADDRESS_BITS), 64U);
  EXPECT_LE(deviceInfo<uint64_t>(OL_DEVICE_INFO_MAX_MEM_ALLOC_SIZE),
            deviceInfo<uint64_t>(OL_DEVICE_INFO_GLOBAL_MEM_SIZE));
  EXPECT_LE(deviceInfo<uint32_t>(OL_DEVICE_INFO_LAUNCH_DEFAULT_WORK_GROUP_SIZE),
            deviceInfo<uint32_t>(OL_DEVICE_INFO_MAX_WORK_GROUP_SIZE));
  EXPECT_EQ(deviceInfo<bool>(OL_DEVICE_INFO_COOPERATIVE_LAUNCH_SUPPORT),
            testedBackend().can(Ability::CooperativeLaunch));
}

} // namespace
} // namespace offload::test
