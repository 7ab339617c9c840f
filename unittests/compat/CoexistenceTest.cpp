// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The library and both drop-ins in one process, in every order of loading. The
// program links to none of them.

#include "support/Images.h"
#include "support/Process.h"

#include <OffloadExt.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <dlfcn.h>

namespace offload::test {
namespace {

enum Api { Head, LLVM22, LLVM23 };
using Order = std::array<Api, 3>;

std::vector<Order> everyOrder() {
  std::vector<Order> Orders;
  Order Next = {Head, LLVM22, LLVM23};
  do
    Orders.push_back(Next);
  while (std::ranges::next_permutation(Next).found);
  return Orders;
}

class Coexistence : public testing::TestWithParam<Order> {
protected:
  /// Globally, so that each could capture the others' references.
  void load() {
    constexpr const char *Files[] = {"liboffload.so.1",
                                     "offload/llvm-22/libLLVMOffload.so",
                                     "offload/llvm-23/libLLVMOffload.so"};
    for (Api Each : GetParam()) {
      const std::string Path = programFolder() + "/../lib/" + Files[Each];
      Libraries[Each] = dlopen(Path.c_str(), RTLD_NOW | RTLD_GLOBAL);
      ASSERT_NE(Libraries[Each], nullptr) << dlerror();
    }
  }

  /// The arguments must have the parameters' types.
  template <typename... Ts>
  ol_errc_t call(Api Library, const char *Name, Ts... Values) {
    auto *Function = reinterpret_cast<ol_result_t (*)(Ts...)>(
        dlsym(Libraries[Library], Name));
    ol_result_t Result = invoke(Function, Values...);
    return Result ? Result->Code : OL_ERRC_SUCCESS;
  }

private:
  /// The types agree with the callee's only as far as the ABI cares.
  template <typename Fn, typename... Ts>
#ifdef __clang__
  [[clang::no_sanitize("function")]]
#endif
  static ol_result_t invoke(Fn *Function, Ts... Values) {
    return Function(Values...);
  }

  void *Libraries[3] = {};
};

#define ASSERT_CALL(...) ASSERT_EQ(call(__VA_ARGS__), OL_ERRC_SUCCESS)

TEST_P(Coexistence, SharesDevicesMemoryAndReferences) {
  if (ranInOwnProcess())
    return;
  ASSERT_NO_FATAL_FAILURE(load());
  ASSERT_CALL(LLVM22, "olInit");
  ASSERT_CALL(LLVM23, "olInit", nullptr);
  ASSERT_CALL(Head, "olInit", nullptr);
  ol_device_handle_t Device = nullptr;
  ASSERT_CALL(
      LLVM22, "olIterateDevices",
      +[](ol_device_handle_t First, void *Out) {
        *static_cast<ol_device_handle_t *>(Out) = First;
        return false;
      },
      &Device);

  // Each twin must reach the function of its own library.
  ol_code_location_t Here = {"test", __FILE__, __LINE__, 1};
  ol_context_handle_t Context = nullptr;
  ol_queue_handle_t Queues[3] = {};
  ASSERT_CALL(Head, "olCreateContext", size_t{1}, &Device, &Context);
  ASSERT_CALL(Head, "olCreateQueueWithCodeLoc", Context, Device, &Queues[Head],
              &Here);
  for (Api Old : {LLVM22, LLVM23})
    ASSERT_CALL(Old, "olCreateQueueWithCodeLoc", Device, &Queues[Old], &Here);

  const std::string Image = readImage("Basic.bin");
  ol_program_handle_t Program = nullptr;
  ol_symbol_handle_t Kernel = nullptr;
  ASSERT_CALL(LLVM23, "olCreateProgram", Device, Image.data(), Image.size(),
              &Program);
  ASSERT_CALL(Head, "olGetSymbol", Program, "countGroups",
              OL_SYMBOL_KIND_KERNEL, &Kernel);
  uint32_t *Count = nullptr;
  ASSERT_CALL(LLVM22, "olMemAlloc", Device, OL_ALLOC_TYPE_HOST, sizeof(*Count),
              &Count);
  *Count = 0;
  const ol_kernel_launch_size_args_t Shape = {1, {5, 1, 1}, {32, 1, 1}, 0};
  void *Argument = static_cast<void *>(&Count);
  const size_t Size = sizeof(void *);
  ASSERT_CALL(LLVM22, "olLaunchKernel", Queues[LLVM22], Device, Kernel,
              Argument, Size, &Shape);
  for (Api Each : {LLVM23, Head})
    ASSERT_CALL(Each, "olLaunchKernel", Queues[Each], Device, Kernel, &Shape,
                nullptr, size_t{1}, &Argument, &Size);
  for (ol_queue_handle_t Queue : Queues)
    ASSERT_CALL(Head, "olSyncQueue", Queue);
  EXPECT_EQ(*Count, 15U);

  // What one drop-in made outlives its reference, and the other can free it.
  ASSERT_CALL(LLVM22, "olShutDown");
  EXPECT_EQ(call(Head, "olMemFree", Context, Count), OL_ERRC_NOT_FOUND);
  size_t Bytes = 0;
  ASSERT_CALL(Head, "olGetMemInfo", OLX_IMPLICIT_CONTEXT, Count,
              OL_MEM_INFO_SIZE, sizeof(Bytes), &Bytes);
  EXPECT_EQ(Bytes, sizeof(*Count));
  ASSERT_CALL(LLVM23, "olMemFree", Count);
  ASSERT_CALL(LLVM23, "olShutDown");
  ASSERT_CALL(Head, "olShutDown");
  EXPECT_EQ(call(LLVM22, "olShutDown"), OL_ERRC_UNINITIALIZED);
}

INSTANTIATE_TEST_SUITE_P(LoadOrders, Coexistence,
                         testing::ValuesIn(everyOrder()));

} // namespace
} // namespace offload::test
