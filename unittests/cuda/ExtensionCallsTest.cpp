// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Which driver calls the extensions make.

#include "CudaTest.h"

namespace offload::test {
namespace {

class ExtensionCalls : public CountingTest {
protected:
  olx_graph_handle_t recordCounting(int Launches) {
    return record({Queue}, [&] {
      must(fill(Queue, Count, 0));
      while (Launches-- > 0)
        must(launch(Queue, Kernel, OneItem, Count));
    });
  }

  ol_symbol_handle_t Kernel = kernel("countGroups");
  uint32_t *Count = allocate(1);
};

TEST_F(ExtensionCalls, AGraphIsOneCall) {
  olx_graph_handle_t Graph = recordCounting(100);
  EXPECT_EQ(driverCallsIn([&] { must(olxLaunchGraph(Queue, Graph)); }), 1U);
  EXPECT_EQ(read(Count, 1).front(), 100U);
}

TEST_F(ExtensionCalls, AGraphThatTheDriverRefusesIsReplayed) {
  const FailingCalls Refused("cuGraphInstantiateWithFlags",
                             CUDA_ERROR_OUT_OF_MEMORY);
  olx_graph_handle_t Graph = recordCounting(3);
  EXPECT_EQ(driverCallsIn([&] { must(olxLaunchGraph(Queue, Graph)); }), 4U);
  EXPECT_EQ(read(Count, 1).front(), 3U);
}

TEST_F(ExtensionCalls, TheDriverGetsNoGraphWhoseMemoryMayBeUnregistered) {
  Workspace OnHost(Host);
  uint32_t *Out = OnHost.shared(MiB), *OnDevice = allocate(1);
  void *Pinned = nullptr;
  ASSERT_OK(olMemRegister(Device, Out, 4 * MiB,
                          OL_MEMORY_REGISTER_FLAG_LOCK_MEMORY, &Pinned));
  olx_graph_handle_t Graph = record({Queue}, [&] {
    must(fill(Queue, OnDevice, 6));
    must(download(Queue, Out, OnDevice, 4));
  });
  ASSERT_OK(
      olMemUnregister(Device, Out, OL_MEMORY_REGISTER_FLAG_UNLOCK_MEMORY));
  EXPECT_EQ(driverCallsIn([&] { must(olxLaunchGraph(Queue, Graph)); },
                          "cuGraphLaunch"),
            0U);
  ASSERT_OK(olSyncQueue(Queue));
  EXPECT_EQ(*Out, 6U);
}

TEST_F(ExtensionCalls, StridedWorkTakesAFewCallsForAnyNumberOfRows) {
  constexpr size_t Height = 40, Depth = 50, Size = 300 * Height * Depth;
  Workspace Far(devicesOf(OL_PLATFORM_BACKEND_CUDA).at(1));
  std::vector<uint8_t> Pageable(Size);
  const auto SideAt = [](void *Start, ol_device_handle_t Owner) {
    return olx_strided_memory_t{sizeof(olx_strided_memory_t), Start, Owner, 290,
                                290 * (Height + 1)};
  };
  const olx_strided_memory_t Near = SideAt(allocate<uint8_t>(Size), Device);
  for (size_t Width : {1, 256})
    for (const olx_strided_memory_t &Other :
         {SideAt(allocate<uint8_t>(Size), Device),
          SideAt(shared<uint8_t>(Size), nullptr),
          SideAt(Pageable.data(), nullptr),
          SideAt(Far.allocate<uint8_t>(Size), Far.Device)}) {
      const auto Submit = [&] {
        must(olxMemFill3D(Queue, &Near, 1, &Width, Width, Height, Depth));
        must(olxMemcpy3D(Queue, &Other, &Near, Width, Height, Depth));
        must(olxMemcpy3D(Queue, &Near, &Other, Width, Height, Depth));
        must(olSyncQueue(Queue));
      };
      uint64_t Copies = 0;
      const uint64_t Launches = driverCallsIn(
          [&] { Copies = driverCallsIn(Submit, "cuMemcpy3DAsync"); },
          "cuLaunchKernelEx");
      EXPECT_GE(Launches + Copies, 4U);
      EXPECT_LE(Launches + Copies, Other.Ptr == Pageable.data() ? 12U : 4U);
    }
}

TEST_F(ExtensionCalls, AnErrorHandlerAddsNoWaitAndNoMarker) {
  ASSERT_OK(olxSetErrorHandler(
      Context, [](ol_result_t, ol_queue_handle_t, void *) { FAIL(); },
      nullptr));
  const Pause Paused;
  const auto Submit = [&] {
    for (int Round = 0; Round < 100; ++Round)
      must(launch(Queue, Kernel, OneItem, Count));
    must(olxDeliverErrors(Context));
  };
  EXPECT_EQ(driverCallsIn(Submit, "cuEventRecord"), 0U);
}

TEST_F(ExtensionCalls, AStreamOfAnotherGpuIsNotWrapped) {
  Workspace Far(devicesOf(OL_PLATFORM_BACKEND_CUDA).at(1));
  ol_queue_handle_t Wrapped = nullptr;
  EXPECT_FAILS(olxWrapQueue(Context, Device,
                            ask<void *>(olGetQueueInfo, Far.Queue,
                                        OL_QUEUE_INFO_NATIVE_HANDLE),
                            &Wrapped),
               INVALID_ARGUMENT, "context");
}

TEST_F(ExtensionCalls, ForeignPTXTellsOnlyWhatItRecords) {
  const olx_kernel_info_t *Info = nullptr;
  ASSERT_OK(olxGetKernelInfo(symbol(load(R"(
    .version 7.0
    .target sm_52
    .address_size 64
    .visible .entry k(.param .u64 .ptr .global A, .param .u64 B, .param .f64 C,
                      .param .u32 D) { ret; })"),
                                    "k"),
                             &Info));
  const olx_param_kind_t Kinds[] = {OLX_PARAM_KIND_POINTER,
                                    OLX_PARAM_KIND_UNKNOWN,
                                    OLX_PARAM_KIND_VALUE, OLX_PARAM_KIND_VALUE};
  ASSERT_EQ(Info->NumParams, std::ssize(Kinds));
  for (size_t Index = 0; Index < std::size(Kinds); ++Index) {
    const olx_param_info_t &Param = *Info->Params[Index];
    EXPECT_EQ(Param.Kind, Kinds[Index]);
    EXPECT_FALSE(Param.Name || Param.TypeName);
    EXPECT_EQ(Param.Qualifiers, -1);
    EXPECT_EQ(Param.Access, OLX_ACCESS_UNKNOWN);
  }
}

} // namespace
} // namespace offload::test
