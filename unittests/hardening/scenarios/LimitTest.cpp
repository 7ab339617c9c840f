// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The limits of docs/settings.md that a test can afford to reach. The core's
// tests lower the others.

#include "support/Gate.h"
#include "support/Images.h"
#include "support/Process.h"
#include "support/ZeroPages.h"

#include <array>
#include <cstring>

namespace offload::test {
namespace {

using Limits = DeviceTest;

TEST_F(Limits, ImageAbove16GiBIsRefusedUnread) {
  const ZeroPages Huge((size_t{16} << 30) + 1);
  // Padding may follow a container's records, so this one is sound.
  const std::string Image = readImage("Basic.bin");
  std::memcpy(Huge.Bytes, Image.data(), Image.size());
  ASSERT_EQ(mprotect(Huge.Bytes + MiB, Huge.Size - MiB, PROT_NONE), 0);

  ol_program_handle_t Program = nullptr;
  EXPECT_FAILS(
      olCreateProgram(Context, Device, Huge.Bytes, Huge.Size, &Program),
      INVALID_BINARY, "17179869185 bytes", "limit");
  std::vector<const olx_kernel_info_t *> Kernels;
  EXPECT_FAILS(olxIterateImageKernels(Huge.Bytes, Huge.Size, collect, &Kernels),
               INVALID_BINARY, "limit");
  bool Valid = true;
  EXPECT_OK(olIsValidBinary(Device, Huge.Bytes, Huge.Size, &Valid));
  EXPECT_FALSE(Valid);
  std::vector<ol_device_handle_t> Suited;
  EXPECT_OK(
      olIterateCompatibleDevices(Huge.Bytes, Huge.Size, collect, &Suited));
  EXPECT_TRUE(Suited.empty());
  EXPECT_OK(olCreateProgram(Context, Device, Huge.Bytes, MiB, &Program));
}

TEST_F(Limits, ArgumentsOfAnUndescribedKernelAreBounded) {
  Workspace OnHost(Host);
  ol_symbol_handle_t Kernel =
      symbol(OnHost.load(readImage("HostPlain.so")), "unpack");
  struct Block {
    uint32_t Value, *Out;
  };
  std::vector<Block> Bytes(MiB / sizeof(Block) + 1, {7, OnHost.shared()});
  uint32_t &Out = *Bytes[0].Out;
  std::vector<void *> Pointers(4097, Bytes.data());
  const auto Launch = [&](const std::vector<size_t> &Sizes) {
    Out = 0;
    return olLaunchKernel(nullptr, Host, Kernel, &OneItem, nullptr,
                          Sizes.size(), Pointers.data(), Sizes.data());
  };
  for (const std::vector<size_t> &Sizes :
       {std::vector<size_t>(4096, 256), {MiB}}) {
    EXPECT_OK(Launch(Sizes));
    EXPECT_EQ(Out, 7U);
  }
  for (const std::vector<size_t> &Sizes :
       {std::vector<size_t>(4097, 16), {MiB + 1}, {MiB, 1}, {SIZE_MAX, 17}}) {
    EXPECT_FAILS(Launch(Sizes), INVALID_ARGUMENT, "4096", "1048576");
    EXPECT_EQ(Out, 0U);
  }
}

class PoolLimits : public UninitializedTest {
protected:
  static olx_memory_usage_t usage(const Workspace &Space,
                                  ol_alloc_type_t Kind) {
    olx_memory_usage_t Usage = {sizeof(Usage)};
    must(olxGetMemoryUsage(Space.Context, Space.Device, Kind, &Usage));
    return Usage;
  }
};

TEST_F(PoolLimits, BoundWhatEachPoolKeeps) {
  for (size_t Limit : {size_t{0}, 6 * MiB}) {
    const ScopedVariable Setting("OFFLOAD_POOL_LIMIT",
                                 std::to_string(Limit).c_str());
    openSession();
    for (ol_alloc_type_t Kind : AllKinds) {
      const Workspace Space(deviceUnderTest());
      std::vector<uint8_t *> Blocks(5);
      for (uint8_t *&Each : Blocks)
        Each = Space.allocate<uint8_t>(2 * MiB, Kind);
      Blocks.push_back(Space.allocate<uint8_t>(8 * MiB, Kind));
      for (uint8_t *Each : Blocks)
        ASSERT_OK(olMemFree(Space.Context, Each));
      EXPECT_EQ(usage(Space, Kind).PooledBytes, Limit) << "kind " << Kind;
    }
    closeSession();
  }
}

TEST_F(PoolLimits, BoundWhatAQueueKeepsForItself) {
  const ScopedVariable Setting("OFFLOAD_POOL_LIMIT", "4M");
  openSession();
  Workspace Space(deviceUnderTest());
  const auto Allocate = [&] {
    void *Block = nullptr;
    must(
        olxMemAllocOnQueue(Space.Queue, OL_ALLOC_TYPE_DEVICE, 2 * MiB, &Block));
    return Block;
  };
  const Gate Shut(Space, Space.Queue);
  const std::array Blocks = {Allocate(), Allocate(), Allocate()};
  for (void *Each : Blocks) {
    ASSERT_OK(Space.fill(Space.Queue, static_cast<uint32_t *>(Each), 1, 1));
    ASSERT_OK(olxMemFreeOnQueue(Space.Queue, Each));
  }
  EXPECT_EQ(Allocate(), Blocks[2]);
  // The first two have made room, and wait for the gate like any freed block.
  EXPECT_EQ(std::ranges::count(Blocks, Allocate()), 0);
}

TEST_F(PoolLimits, MakeNoFreeWaitForTheDriver) {
  const ScopedVariable Setting("OFFLOAD_POOL_LIMIT", "0");
  openSession();
  Workspace Space(deviceUnderTest()), Other(deviceUnderTest());
  std::vector<uint8_t *> Blocks;
  for (ol_alloc_type_t Kind : AllKinds)
    Blocks.push_back(Space.allocate<uint8_t>(2 * MiB, Kind));
  // A driver's own free would wait for this kernel.
  BusyKernel Busy(Other, Other.Queue);
  for (uint8_t *Each : Blocks)
    ASSERT_OK(olMemFree(Space.Context, Each));
  Busy.open();
  for (ol_alloc_type_t Kind : AllKinds)
    EXPECT_EQ(usage(Space, Kind).PooledBytes, 0U);
}

} // namespace
} // namespace offload::test
