// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The driver's own binaries, memory and commands beside ours, on any Level Zero
// GPU.

#include "LevelZeroTest.h"

namespace offload::test {
namespace {

class Native : public DeviceTest {
protected:
  /// What the driver compiles the image to.
  std::string compile(const char *Image, const char *Options) {
    const std::string Code = readImage(Image);
    const ze_module_desc_t Input = {
        ZE_STRUCTURE_TYPE_MODULE_DESC,
        nullptr,
        ZE_MODULE_FORMAT_IL_SPIRV,
        Code.size(),
        reinterpret_cast<const uint8_t *>(Code.data()),
        Options};
    ze_module_handle_t Module = nullptr;
    size_t Size = 0;
    EXPECT_EQ(ZE(zeModuleCreate, ZeContext, ZeDevice, &Input, &Module, nullptr),
              ZE_RESULT_SUCCESS);
    ZE(zeModuleGetNativeBinary, Module, &Size, nullptr);
    std::string Binary(Size, '\0');
    ZE(zeModuleGetNativeBinary, Module, &Size,
       reinterpret_cast<uint8_t *>(Binary.data()));
    ZE(zeModuleDestroy, Module);
    return Binary;
  }

  ze_context_handle_t ZeContext = nativeOf<ze_context_handle_t>(Context);
  ze_device_handle_t ZeDevice =
      deviceInfo<ze_device_handle_t>(OL_DEVICE_INFO_NATIVE_HANDLE);
};

TEST_F(Native, BinariesRunWithOrWithoutTheirSpirv) {
  for (const char *Options :
       {"-ze-take-global-address",
        "-ze-take-global-address -exclude-ir-from-zebin"}) {
    SCOPED_TRACE(Options);
    const std::string Unaligned = "x" + compile("Globals.spv", Options);
    ol_program_handle_t Program = nullptr;
    ASSERT_OK(olCreateProgram(Context, Device, &Unaligned[1],
                              Unaligned.size() - 1, &Program));
    ol_symbol_handle_t Kernel = symbol(Program, "readTable");
    auto *Table = ask<uint32_t *>(
        olGetSymbolInfo,
        symbol(Program, "Table", OL_SYMBOL_KIND_GLOBAL_VARIABLE),
        OL_SYMBOL_INFO_GLOBAL_VARIABLE_ADDRESS);
    uint32_t *Out = shared(64);
    EXPECT_FAILS(launch(Queue, Kernel, OneGroup), INVALID_ARGUMENT,
                 "readTable");
    EXPECT_FAILS(launch(Queue, Kernel, OneGroup, Out, 1), INVALID_ARGUMENT);
    ASSERT_OK(fill(Queue, Table, 7, 64));
    ASSERT_OK(launch(Queue, Kernel, OneGroup, Out));
    EXPECT_EQ(read(Out, 64), sequence(64, 7, 0));
  }
}

TEST_F(Native, BinaryThatIsCutOffIsRefused) {
  const std::string Binary = compile("Globals.spv", "");
  ol_program_handle_t Program = nullptr;
  EXPECT_FAILS(tryLoad(Binary.substr(0, Binary.size() / 2), &Program),
               INVALID_BINARY);
}

TEST_F(Native, MemoryServesKernelsCopiesAndFills) {
  const ze_device_mem_alloc_desc_t Plain = {
      ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  void *Memory = nullptr;
  ASSERT_ZE(zeMemAllocDevice, ZeContext, &Plain, 512, 4, ZeDevice, &Memory);
  auto *Words = static_cast<uint32_t *>(Memory);
  ASSERT_OK(storeThroughStruct(*this, Words));
  ASSERT_OK(fill(Queue, Words + 64, 64));
  EXPECT_EQ(read(Words, 65), sequence(65));
  ASSERT_OK(upload(nullptr, Words, sequence(2, 8).data(), 8));
  EXPECT_EQ(Workspace(Device).read(Words, 2), sequence(2, 8));
  ASSERT_ZE(zeMemFree, ZeContext, Memory);
}

TEST_F(Native, CommandsKeepTheirPlaceAmongOurs) {
  constexpr uint32_t Rounds = 20;
  uint32_t *Words = shared(2 * Rounds + 1);
  ol_symbol_handle_t Add = kernel("slowAdd");
  for (uint32_t *At = Words; At < Words + 2 * Rounds; At += 2) {
    ASSERT_OK(launch(Queue, Add, OneItem, 1000, 1, At, At + 1));
    ASSERT_ZE(zeCommandListAppendMemoryCopy,
              ask<ze_command_list_handle_t>(olGetQueueInfo, Queue,
                                            OL_QUEUE_INFO_NATIVE_HANDLE),
              At + 2, At + 1, 4, nullptr, 0, nullptr);
  }
  ASSERT_OK(olSyncQueue(Queue));
  EXPECT_EQ(Words[2 * Rounds], 1000 * Rounds);
}

using OtherContext = DeviceTest;

TEST_F(OtherContext, LendsItsMemoryToCopiesButNotToFills) {
  const Workspace Other(Device);
  uint32_t *Own = allocate(64);
  for (ol_alloc_type_t Kind : AllKinds) {
    uint32_t *Theirs = Other.allocate(64, Kind);
    ASSERT_OK(fill(Queue, Own, Kind + 1, 64));
    ASSERT_OK(olMemcpy(Queue, Theirs, Device, Own, Device, 256));
    EXPECT_EQ(read(Theirs, 64), sequence(64, Kind + 1, 0));
    EXPECT_FAILS(fill(Queue, Theirs, 0), INVALID_CONTEXT, "another context");
  }
}

} // namespace
} // namespace offload::test
