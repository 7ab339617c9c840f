// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A kernel gives the same bytes on the device under test as on the host.

#include "support/Workspace.h"

namespace offload::test {
namespace {

class Agreement : public DeviceTest {
protected:
  /// Stands for the memory that a kernel writes, among its arguments.
  struct Output {};

  template <typename... Ts>
  void expectSame(const char *Image, const char *Name, const Grid &Shape,
                  Ts... Values) {
    constexpr size_t Size = 64 * KiB;
    const auto RunIn = [&](Workspace &Space) {
      auto *Out = Space.allocate<uint8_t>(Size);
      must(fill(Space.Queue, Out, 0, Size));
      const auto Argument = [&]<typename T>(T Value) {
        if constexpr (std::is_same_v<T, Output>)
          return Out;
        else
          return Value;
      };
      must(Space.launch(Space.Queue, Space.kernel(Name, Image), Shape,
                        Argument(Values)...));
      return Space.read(Out, Size);
    };
    const std::vector<uint8_t> Wanted = RunIn(OnHost);
    EXPECT_NE(Wanted, std::vector<uint8_t>(Size)) << Name;
    EXPECT_TRUE(sameBytes(RunIn(*this), Wanted)) << Name;
  }

  Workspace OnHost{Host};
};

TEST_F(Agreement, OnIdsAndArithmetic) {
  expectSame("Basic", "storeIds", line(7, 33), Output());
  expectSame("Basic", "addPositions", {3, {3, 2, 2}, {17, 3, 2}, 0}, Output());
  expectSame("Basic", "arithmetic", OneItem, 0.3F, 2.0, int64_t{-1} << 40,
             Output());
}

TEST_F(Agreement, OnBarriersAndGroupMemory) {
  expectSame("Cooperation", "sumInStaticMemory", line(5, 64), Output());
  expectSame("Cooperation", "rotateThroughBarriers", line(3, 77), Output(), 9);
  for (const char *Name : {"reverseInDynamicMemory", "sumInDynamicMemory"})
    expectSame("DynamicMemory", Name, line(4, 100, 400), Output());
}

TEST_F(Agreement, OnAtomicsAndOnLanesOfTheSameNumber) {
  expectSame("Cooperation", "atomics", line(3, 64), Output());
  if (deviceInfo<uint32_t>(OL_DEVICE_INFO_NUM_LANES) == 32)
    expectSame("Cooperation", "laneOperations", line(1, 64), Output());
}

} // namespace
} // namespace offload::test
