// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Sizes and counts that do not fit 16, 31 or 32 bits, and a large stack frame.

#include "support/Backends.h"
#include "support/Gate.h"
#include "support/Images.h"
#include "support/Scale.h"
#include "support/ZeroPages.h"

#include <cstring>
#include <fstream>

namespace offload::test {
namespace {

constexpr size_t Gibibyte = 1024 * MiB;

uint64_t freeBytesOf(const Workspace &Space) {
  olx_memory_usage_t Usage = {sizeof(Usage)};
  must(olxGetMemoryUsage(Space.Context, Space.Device, OL_ALLOC_TYPE_DEVICE,
                         &Usage));
  return std::max<int64_t>(Usage.FreeBytes, 0);
}

/// A container may allow less than its machine has.
uint64_t freeHostBytes() {
  uint64_t Free = freeBytesOf(Workspace(hostDevice()));
  for (const char *Path : {"/sys/fs/cgroup/memory.max",
                           "/sys/fs/cgroup/memory/memory.limit_in_bytes"})
    if (uint64_t Limit = 0; std::ifstream(Path) >> Limit)
      Free = std::min(Free, Limit);
  return Free;
}

class LargeMemory : public DeviceTest {
protected:
  struct Range {
    size_t Begin, Size;
  };

  /// The start, the end, and both sides of each boundary between them.
  static std::vector<Range> windowsOf(size_t Size) {
    std::vector<Range> Windows = {{0, 96}, {Size - 96, 96}};
    for (size_t Boundary : {2 * Gibibyte, 4 * Gibibyte})
      if (Boundary + 144 <= Size)
        Windows.push_back({Boundary - 48, 96});
    return Windows;
  }

  /// Fills, uploads and downloads each range with one call.
  void expectExact(uint8_t *Block, size_t Size,
                   const std::vector<Range> &Ranges) {
    const std::vector<uint8_t> Pattern = noise(3);
    const ZeroPages Source(Size), Target(Size);
    for (auto [Begin, Length] : Ranges) {
      std::vector<Range> Windows = windowsOf(Length);
      for (auto [Offset, Count] : Windows)
        std::memcpy(Source.Bytes + Begin + Offset,
                    noise(Count, Begin + Offset + 1).data(), Count);
      ASSERT_OK(upload(Queue, Block + Begin, Source.Bytes + Begin, Length));
      for (auto [Offset, Count] : Windows)
        EXPECT_EQ(read(Block + Begin + Offset, Count),
                  noise(Count, Begin + Offset + 1))
            << "uploaded at " << Begin + Offset;

      // The odd bytes at the end keep what was uploaded.
      const size_t Filled = Length / 3 * 3;
      ASSERT_OK(olMemFill(Queue, Block + Begin, 3, Pattern.data(), Filled));
      // On the host a download is like an upload, but needs as much again.
      for (auto [Offset, Count] :
           Device == Host ? Windows : std::vector<Range>{{0, Length}})
        ASSERT_OK(download(Queue, Target.Bytes + Begin + Offset,
                           Block + Begin + Offset, Count));
      ASSERT_OK(olSyncQueue(Queue));
      for (auto [Offset, Count] : Windows)
        for (size_t At = Offset; At < Offset + Count; ++At)
          ASSERT_EQ(Target.Bytes[Begin + At],
                    At < Filled ? Pattern[At % 3] : Source.Bytes[Begin + At])
              << "filled and downloaded at " << Begin + At;
    }
  }

  void expectExactOrRefused(ol_alloc_type_t Kind) {
    for (size_t Size : {2 * Gibibyte + 1, 4 * Gibibyte + 4097}) {
      SCOPED_TRACE(std::to_string(Size) + " bytes");
      const bool HasRoom =
          freeHostBytes() >= 3 * Size && freeBytesOf(*this) >= 2 * Size;
      // A driver hands out more managed memory than there is, and pins any.
      if (!HasRoom && testedBackend().isRealGpu())
        GTEST_SKIP() << "this needs a real GPU with more free memory";
      void *Block = nullptr;
      if (ol_result_t Result = tryAllocate(Kind, Size, &Block)) {
        EXPECT_FAILS(Result, OUT_OF_RESOURCES);
        continue;
      }
      // The host moves every kind and size with the same code.
      const bool IsNew = Device != Host ||
                         (Kind == OL_ALLOC_TYPE_DEVICE && Size > 4 * Gibibyte);
      expectExact(static_cast<uint8_t *>(Block), Size,
                  HasRoom && IsNew && runsAtFullSpeed()
                      ? std::vector<Range>{{0, Size}}
                      : windowsOf(Size));
      ASSERT_OK(olMemFree(Context, Block));
      ASSERT_OK(olxTrimMemory(Context, Device));
    }
    expectWorking();
  }
};

TEST_F(LargeMemory, OfTheDeviceIsExactOrRefused) {
  expectExactOrRefused(OL_ALLOC_TYPE_DEVICE);
}

TEST_F(LargeMemory, ThatIsPinnedIsExactOrRefused) {
  expectExactOrRefused(OL_ALLOC_TYPE_HOST);
}

TEST_F(LargeMemory, ThatIsManagedIsExactOrRefused) {
  expectExactOrRefused(OL_ALLOC_TYPE_MANAGED);
}

using LargeGrids = DeviceTest;

TEST_F(LargeGrids, RunWholeOrNotAtAll) {
  // An interpreter would take hours over 2^32 + 1024 work-items.
  const Grid Wide = line(scaled(1 << 22, 1 << 4) + 1, 1024);
  const auto Most =
      deviceInfo<ol_dimensions_t>(OL_DEVICE_INFO_MAX_WORK_SIZE_PER_DIMENSION);
  uint32_t *Count = allocate(1);
  for (const Grid &Shape : {Wide, Grid{2, {1, 65536, 1}, {1, 1, 1}}}) {
    ASSERT_OK(fill(Queue, Count, 0));
    ol_result_t Result = launch(Queue, kernel("countGroups"), Shape, Count);
    // An AMD GPU counts the work-items of an axis in 32 bits.
    const bool Fits = Shape.NumGroups.y <= Most.y &&
                      (testedBackend().Kind != OL_PLATFORM_BACKEND_AMDGPU ||
                       Shape.NumGroups.x < 1 << 22);
    if (Fits)
      EXPECT_OK(Result);
    else
      EXPECT_FAILS(Result, INVALID_ARGUMENT, "countGroups");
    EXPECT_EQ(read(Count, 1)[0],
              Fits ? Shape.NumGroups.x * Shape.NumGroups.y : 0);
  }
}

TEST(LargeFrames, FitTheHostsStackWithOrWithoutAQueue) {
  openSession();
  Workspace Space(hostDevice());
  ol_symbol_handle_t Kernel = Workspace::symbol(
      Space.load(readImage("HostSemantics-O2.so")), "largeFrame");
  for (ol_queue_handle_t On : {Space.Queue, ol_queue_handle_t{}}) {
    uint32_t *Out = Space.shared(64);
    ASSERT_OK(Space.launch(On, Kernel, OneGroup, Out, 1024U));
    EXPECT_EQ(Space.read(Out, 64), sequence(64, 1023 * 1024));
  }
}

} // namespace
} // namespace offload::test
