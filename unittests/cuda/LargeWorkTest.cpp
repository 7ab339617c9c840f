// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Backends.h"
#include "support/Workspace.h"

namespace offload::test {
namespace {

constexpr size_t GiB = 1024 * MiB;

/// Sizes past 32 bits, which would take a simulator minutes.
class LargeWork : public DeviceTest {
protected:
  void SetUp() override {
    if (!testedBackend().isRealGpu())
      GTEST_SKIP() << "this needs a real GPU";
  }
};

TEST_F(LargeWork, FillsAndCopiesReachPastFourGibibytes) {
  constexpr size_t Size = 4 * GiB + 4097, Window = 64;
  if (deviceInfo<uint64_t>(OL_DEVICE_INFO_GLOBAL_MEM_SIZE) < 3 * Size)
    GTEST_SKIP() << "this needs a real GPU with 12 GiB";
  auto *Filled = allocate<uint8_t>(Size), *Copied = allocate<uint8_t>(Size);
  for (size_t Period : {1, 3, 48, 1000}) {
    const std::vector<uint8_t> Pattern = noise(Period, Period);
    const size_t Length = Size / Period * Period;
    ASSERT_OK(olMemFill(Queue, Filled, Period, Pattern.data(), Length));
    ASSERT_OK(olMemcpy(Queue, Copied, Device, Filled, Device, Length));
    for (size_t End : {Window, 2 * GiB + 32, 4 * GiB + 32, Length}) {
      std::vector<uint8_t> Wanted(Window);
      for (size_t Index = 0; Index < Window; ++Index)
        Wanted[Index] = Pattern[(End - Window + Index) % Period];
      EXPECT_EQ(read(Copied + End - Window, Window), Wanted)
          << "pattern of " << Period << ", before " << End;
    }
  }
}

} // namespace
} // namespace offload::test
