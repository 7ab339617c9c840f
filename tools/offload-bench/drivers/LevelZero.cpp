// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The best plain code for Intel's driver: immediate lists that keep their
// order, events that count and so need no reset, and regular lists for graphs.

#include "drivers/Drivers.h"

#include <level_zero/ze_api.h>
#include <utility>
#include <vector>

#define ZE_CALL(...) DRIVER_CALL("libze_loader.so.1", __VA_ARGS__)

namespace bench {
namespace {

constexpr uint32_t MaxEvents = 64;

/// A list must not be appended again while it runs, so two take turns.
struct ListChain {
  struct Copy {
    ze_command_list_handle_t List;
    ze_event_handle_t Done;
    bool HasRun;
  } Copies[2];
  size_t NumRuns;
};

class LevelZeroDriver final : public LaunchingDriver {
public:
  LevelZeroDriver() {
    ze_driver_handle_t Handle = nullptr;
    uint32_t One = 1;
    ze_init_driver_type_desc_t GPUs = {ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC,
                                       nullptr, ZE_INIT_DRIVER_TYPE_FLAG_GPU};
    ZE_CALL(zeInitDrivers, &One, &Handle, &GPUs);
    ZE_CALL(zeDeviceGet, Handle, &One, &Device);
    const ze_context_desc_t Plain = {ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    ZE_CALL(zeContextCreate, Handle, &Plain, &Context);
    const ze_event_pool_counter_based_exp_desc_t Counting = {
        ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC, nullptr,
        ZE_EVENT_POOL_COUNTER_BASED_EXP_FLAG_IMMEDIATE};
    const ze_event_pool_desc_t Visible = {
        ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, &Counting,
        ZE_EVENT_POOL_FLAG_HOST_VISIBLE, MaxEvents};
    ZE_CALL(zeEventPoolCreate, Context, &Visible, 1, &Device, &Pool);
  }

  ~LevelZeroDriver() override {
    for (ze_event_handle_t Each : SpareEvents)
      ZE_CALL(zeEventDestroy, Each);
    for (ze_kernel_handle_t Each : Kernels)
      ZE_CALL(zeKernelDestroy, Each);
    ZE_CALL(zeEventPoolDestroy, Pool);
    ZE_CALL(zeModuleDestroy, Module);
    ZE_CALL(zeContextDestroy, Context);
  }

  void load(std::string_view Image) override {
    const ze_module_desc_t Input = {
        ZE_STRUCTURE_TYPE_MODULE_DESC, nullptr, ZE_MODULE_FORMAT_IL_SPIRV,
        Image.size(), reinterpret_cast<const uint8_t *>(Image.data())};
    ZE_CALL(zeModuleCreate, Context, Device, &Input, &Module, nullptr);
  }

  void *kernel(const char *Name) override {
    const ze_kernel_desc_t Wanted = {ZE_STRUCTURE_TYPE_KERNEL_DESC, nullptr, 0,
                                     Name};
    ZE_CALL(zeKernelCreate, Module, &Wanted, &Kernels.emplace_back());
    ZE_CALL(zeKernelSetGroupSize, Kernels.back(), Launch::GroupSize, 1, 1);
    return Kernels.back();
  }

  Queue createQueue() override {
    const ze_command_queue_desc_t InOrder = {
        .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
        .flags = ZE_COMMAND_QUEUE_FLAG_IN_ORDER,
        .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
    ze_command_list_handle_t List = nullptr;
    ZE_CALL(zeCommandListCreateImmediate, Context, Device, &InOrder, &List);
    return reinterpret_cast<Queue>(List);
  }

  void destroy(Queue Line) override {
    ZE_CALL(zeCommandListDestroy, listOf(Line));
  }
  void sync(Queue Line) override {
    ZE_CALL(zeCommandListHostSynchronize, listOf(Line), UINT64_MAX);
  }
  void launch(Queue Line, const Launch &Work) override {
    append(listOf(Line), Work);
  }

  Event record(Queue Line) override {
    ze_event_handle_t Mark = takeEvent();
    ZE_CALL(zeCommandListAppendBarrier, listOf(Line), Mark, 0, nullptr);
    return reinterpret_cast<Event>(Mark);
  }
  void sync(Event Awaited) override {
    ZE_CALL(zeEventHostSynchronize,
            reinterpret_cast<ze_event_handle_t>(Awaited), UINT64_MAX);
  }
  void destroy(Event Done) override {
    SpareEvents.push_back(reinterpret_cast<ze_event_handle_t>(Done));
  }

  Graph makeChain(Queue, const Launch &Work, size_t Count) override {
    auto *Chain = new ListChain();
    const ze_command_list_desc_t InOrder = {ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
                                            nullptr, 0,
                                            ZE_COMMAND_LIST_FLAG_IN_ORDER};
    for (ListChain::Copy &Each : Chain->Copies) {
      ZE_CALL(zeCommandListCreate, Context, Device, &InOrder, &Each.List);
      for (size_t Added = 0; Added < Count; ++Added)
        append(Each.List, Work);
      ZE_CALL(zeCommandListClose, Each.List);
      Each.Done = takeEvent();
    }
    return reinterpret_cast<Graph>(Chain);
  }

  void launchGraph(Queue Line, Graph Chain) override {
    auto &Lists = *reinterpret_cast<ListChain *>(Chain);
    ListChain::Copy &Next = Lists.Copies[Lists.NumRuns++ % 2];
    if (std::exchange(Next.HasRun, true))
      ZE_CALL(zeEventHostSynchronize, Next.Done, UINT64_MAX);
    ZE_CALL(zeCommandListImmediateAppendCommandListsExp, listOf(Line), 1,
            &Next.List, Next.Done, 0, nullptr);
  }

  void destroyGraph(Graph Chain) override {
    const std::unique_ptr<ListChain> Gone(reinterpret_cast<ListChain *>(Chain));
    for (const ListChain::Copy &Each : Gone->Copies) {
      ZE_CALL(zeCommandListDestroy, Each.List);
      SpareEvents.push_back(Each.Done);
    }
  }

private:
  static ze_command_list_handle_t listOf(Queue Line) {
    return reinterpret_cast<ze_command_list_handle_t>(Line);
  }

  static void append(ze_command_list_handle_t List, const Launch &Work) {
    auto *Kernel = static_cast<ze_kernel_handle_t>(Work.Kernel);
    for (uint32_t Index = 0; Index < Work.NumArgs; ++Index)
      ZE_CALL(zeKernelSetArgumentValue, Kernel, Index, Work.ArgSizes[Index],
              Work.Args[Index]);
    const ze_group_count_t Groups = {Work.Groups, 1, 1};
    ZE_CALL(zeCommandListAppendLaunchKernel, List, Kernel, &Groups, nullptr, 0,
            nullptr);
  }

  ze_event_handle_t takeEvent() {
    if (SpareEvents.empty()) {
      const ze_event_desc_t Next = {ZE_STRUCTURE_TYPE_EVENT_DESC, nullptr,
                                    NumEvents++, ZE_EVENT_SCOPE_FLAG_HOST};
      ZE_CALL(zeEventCreate, Pool, &Next, &SpareEvents.emplace_back());
    }
    ze_event_handle_t Taken = SpareEvents.back();
    SpareEvents.pop_back();
    return Taken;
  }

  ze_device_handle_t Device = nullptr;
  ze_context_handle_t Context = nullptr;
  ze_module_handle_t Module = nullptr;
  ze_event_pool_handle_t Pool = nullptr;
  uint32_t NumEvents = 0;
  std::vector<ze_event_handle_t> SpareEvents;
  std::vector<ze_kernel_handle_t> Kernels;
};

} // namespace

std::unique_ptr<Driver> openLevelZero() {
  return std::make_unique<LevelZeroDriver>();
}

} // namespace bench
