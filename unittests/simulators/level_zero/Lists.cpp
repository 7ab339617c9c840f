// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Command lists, and their commands but for launches.

#include "Kernels.h"

#include <bit>
#include <cstring>

namespace fakeze {
namespace {

List &listOf(ze_command_list_handle_t Handle) {
  return driver().find<List>(Handle);
}

void createList(ze_context_handle_t Handle, ze_device_handle_t Device,
                const ze_command_queue_desc_t *Desc,
                ze_command_list_handle_t *Out) {
  Driver &D = driver();
  Context &Owner = D.find<Context>(Handle);
  Gpu &On = D.find<Gpu>(Device);
  On.checkAlive();
  require(Owner.Gpus.contains(&On), "the device must be of the context");
  require(typed(Desc, ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC).index == 0,
          "the group has one engine");
  if (Desc->ordinal != ComputeOrdinal ||
      Desc->mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS)
    throw Refusal{ZE_RESULT_ERROR_UNSUPPORTED_FEATURE};
  const bool InOrder = (Desc->flags & ZE_COMMAND_QUEUE_FLAG_IN_ORDER) != 0;
  require((!InOrder || D.has(ZE_API_VERSION_1_7)) &&
              ((Desc->flags & ZE_COMMAND_QUEUE_FLAG_COPY_OFFLOAD_HINT) == 0 ||
               D.has(ZE_API_VERSION_1_14)),
          "the driver does not know that flag");
  List &Made = D.make<List>(&Owner);
  Made.Device = &On;
  Made.InOrder = InOrder;
  Made.UsesCopyEngines =
      (Desc->flags & ZE_COMMAND_QUEUE_FLAG_COPY_OFFLOAD_HINT) != 0;
  D.Lists.insert(&Made);
  D.Last.ListFlags = Desc->flags;
  D.Last.ListPriority = Desc->priority;
  handOut(Out, Made);
}

void createRegularList(ze_context_handle_t Handle, ze_device_handle_t Device,
                       const ze_command_list_desc_t *Desc,
                       ze_command_list_handle_t *Out) {
  Gpu &On = driver().find<Gpu>(Device);
  On.checkAlive();
  if (typed(Desc, ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC).flags !=
          ZE_COMMAND_LIST_FLAG_IN_ORDER ||
      Desc->commandQueueGroupOrdinal != ComputeOrdinal)
    throw Refusal{ZE_RESULT_ERROR_UNSUPPORTED_FEATURE};
  List &Made = driver().make<List>(&driver().find<Context>(Handle));
  Made.Device = &On;
  Made.IsImmediate = false;
  handOut(Out, Made);
}

List &withoutPendingRun(ze_command_list_handle_t Handle) {
  List &Own = listOf(Handle);
  require(Own.IsImmediate ||
              !driver().anyCommand([&](const List &, const Command &Each) {
                return Each.Recording == &Own;
              }),
          "a regular list must not be changed or appended while a run of it is "
          "pending");
  return Own;
}

void closeList(ze_command_list_handle_t Handle) {
  listOf(Handle).IsClosed = true;
}

void resetList(ze_command_list_handle_t Handle) {
  List &Own = withoutPendingRun(Handle);
  Own.IsClosed = false;
  Own.Recorded.clear();
}

void appendLists(ze_command_list_handle_t Handle, uint32_t Count,
                 ze_command_list_handle_t *Lists, ze_event_handle_t Signal,
                 uint32_t NumWaits, ze_event_handle_t *Waits) {
  List &On = listOf(Handle);
  const List &Run = withoutPendingRun(*Lists);
  require(Count == 1 && Run.IsClosed && Run.Parent == On.Parent &&
              Run.Device == On.Device,
          "a list takes one closed list of its context and device");
  On.append({.PrecedesAll = true, .Recording = &Run}, nullptr, NumWaits, Waits);
  for (Command Each : Run.Recorded) {
    Each.FollowsAll = Each.PrecedesAll = true;
    Each.Recording = &Run;
    On.append(std::move(Each), nullptr, 0, nullptr);
  }
  On.append({.FollowsAll = true, .Recording = &Run}, Signal, 0, nullptr);
}

void destroyList(ze_command_list_handle_t Handle) {
  List &Doomed = withoutPendingRun(Handle);
  require(Doomed.Commands.empty(), "a list must be idle when it is destroyed");
  Doomed.stop(Call::lock());
  driver().Lists.erase(&Doomed);
  driver().destroy(Doomed);
}

ze_result_t synchronize(ze_command_list_handle_t Handle, uint64_t Timeout) {
  const List &Own = listOf(Handle);
  const auto IsEmpty = [&] { return Own.Commands.empty(); };
  if (Timeout == UINT64_MAX) {
    driver().Progress.wait(Call::lock(), IsEmpty);
    Own.Device->checkAlive();
  } else if (Timeout != 0) {
    driver().Progress.wait_for(Call::lock(), std::chrono::nanoseconds(Timeout),
                               IsEmpty);
  }
  return IsEmpty() && !Own.IsStuck ? ZE_RESULT_SUCCESS : notReady();
}

void isImmediate(ze_command_list_handle_t Handle, ze_bool_t *Out) {
  *Out = listOf(Handle).IsImmediate;
}

void getContext(ze_command_list_handle_t Handle, ze_context_handle_t *Out) {
  handOut(Out, listOf(Handle).context());
}

void getDevice(ze_command_list_handle_t Handle, ze_device_handle_t *Out) {
  handOut(Out, *listOf(Handle).Device);
}

void appendBarrier(ze_command_list_handle_t Handle, ze_event_handle_t Signal,
                   uint32_t NumWaits, ze_event_handle_t *Waits) {
  listOf(Handle).append({.FollowsAll = NumWaits == 0, .PrecedesAll = true},
                        Signal, NumWaits, Waits);
}

void appendCopy(ze_command_list_handle_t Handle, void *To, const void *From,
                size_t Size, ze_event_handle_t Signal, uint32_t NumWaits,
                ze_event_handle_t *Waits) {
  List &On = listOf(Handle);
  Command Copy = {[=] { std::memcpy(To, From, Size); }};
  const Allocation *Target = On.access(Copy, To, Size),
                   *Source = On.access(Copy, From, Size);
  // Intel's driver does such an upload on the CPU, once the list is empty.
  if (Target && Target->Type == ZE_MEMORY_TYPE_DEVICE && Source &&
      Source->flag() == ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST &&
      Size <= 50 << 10 && NumWaits == 0 && On.InOrder)
    driver().Progress.wait(Call::lock(), [&] { return On.Commands.empty(); });
  On.append(std::move(Copy), Signal, NumWaits, Waits);
}

void appendRegion(ze_command_list_handle_t Handle, void *To,
                  const ze_copy_region_t *ToRegion, uint32_t ToRow,
                  uint32_t ToSlice, const void *From,
                  const ze_copy_region_t *FromRegion, uint32_t FromRow,
                  uint32_t FromSlice, ze_event_handle_t Signal,
                  uint32_t NumWaits, ze_event_handle_t *Waits) {
  List &On = listOf(Handle);
  const size_t Width = ToRegion->width, Height = ToRegion->height;
  const size_t Depth = std::max(ToRegion->depth, 1U);
  require(FromRegion->width == Width && FromRegion->height == Height &&
              FromRegion->depth == ToRegion->depth && Width != 0 && Height != 0,
          "both regions must have one extent");
  Command Copy;
  const auto FirstByte = [&](const void *Base, const ze_copy_region_t &Region,
                             size_t Row, size_t Slice) {
    char *First = static_cast<char *>(const_cast<void *>(Base)) +
                  Region.originX + Region.originY * Row +
                  Region.originZ * Slice;
    const Allocation *Whole = driver().allocationAt(First);
    require(!On.UsesCopyEngines ||
                (Row < 256 << 10 &&
                 (!Whole || uintptr_t(First) - Whole->Start <= UINT32_MAX)),
            "Intel's driver gets such a region wrong for a copy engine");
    // Intel's driver takes a range over several mappings as plain memory.
    if (Whole && Whole->Type != ZE_MEMORY_TYPE_HOST_IMPORTED)
      On.access(Copy, First, (Depth - 1) * Slice + (Height - 1) * Row + Width);
    return First;
  };
  Copy.Run = [=, Target = FirstByte(To, *ToRegion, ToRow, ToSlice),
              Source = FirstByte(From, *FromRegion, FromRow, FromSlice)] {
    for (size_t Z = 0; Z < Depth; ++Z)
      for (size_t Y = 0; Y < Height; ++Y)
        std::memcpy(Target + Z * ToSlice + Y * ToRow,
                    Source + Z * FromSlice + Y * FromRow, Width);
  };
  On.append(std::move(Copy), Signal, NumWaits, Waits);
}

void appendFill(ze_command_list_handle_t Handle, void *To, const void *Pattern,
                size_t Period, size_t Size, ze_event_handle_t Signal,
                uint32_t NumWaits, ze_event_handle_t *Waits) {
  List &On = listOf(Handle);
  require(std::has_single_bit(Period) && Period <= MaxFillPattern,
          "a pattern's size must be a power of two within the maximum");
  require((uintptr_t(To) | Size) % Period == 0 && Size != 0,
          "a fill's address and size must be multiples of its pattern's size");
  require(Size <= UINT32_MAX,
          "Intel's driver leaves out a part of such a fill");
  Command Fill = {
      [=, Bytes = std::string(static_cast<const char *>(Pattern), Period)] {
        std::memcpy(To, Bytes.data(), Period);
        for (size_t Done = Period; Done < Size; Done *= 2)
          std::memcpy(static_cast<char *>(To) + Done, To,
                      std::min(Done, Size - Done));
      }};
  require(On.access(Fill, To, Size) || driver().ReachesSystemMemory,
          "the device cannot fill plain host memory");
  On.append(std::move(Fill), Signal, NumWaits, Waits);
}

void appendPrefetch(ze_command_list_handle_t Handle, const void *Address,
                    size_t Size) {
  List &On = listOf(Handle);
  Command Prefetch;
  const Allocation *Found = On.access(Prefetch, Address, Size);
  require(Found && Found->Type == ZE_MEMORY_TYPE_SHARED,
          "only shared memory can be prefetched");
  On.append(std::move(Prefetch), nullptr, 0, nullptr);
}

void appendTimestamp(ze_command_list_handle_t Handle, uint64_t *To,
                     ze_event_handle_t Signal, uint32_t NumWaits,
                     ze_event_handle_t *Waits) {
  List &On = listOf(Handle);
  Command Write = {[To] {
    const Lock Held(driver().Mutex);
    *To = driver().clock();
  }};
  require(On.access(Write, To, sizeof(*To)) && uintptr_t(To) % sizeof(*To) == 0,
          "a timestamp needs aligned memory of the context");
  On.append(std::move(Write), Signal, NumWaits, Waits);
}

} // namespace
} // namespace fakeze

using namespace fakeze;

ze_result_t zeGetCommandListProcAddrTable(ze_api_version_t,
                                          ze_command_list_dditable_t *Table) {
  FAKE_ZE_ENTRY(CommandList, CreateImmediate, createList);
  FAKE_ZE_ENTRY(CommandList, Create, createRegularList);
  FAKE_ZE_ENTRY(CommandList, Close, closeList);
  FAKE_ZE_ENTRY(CommandList, Reset, resetList);
  FAKE_ZE_ENTRY(CommandList, Destroy, destroyList);
  FAKE_ZE_ENTRY(CommandList, AppendBarrier, appendBarrier);
  FAKE_ZE_ENTRY(CommandList, AppendMemoryCopy, appendCopy);
  FAKE_ZE_ENTRY(CommandList, AppendMemoryCopyRegion, appendRegion);
  FAKE_ZE_ENTRY(CommandList, AppendMemoryFill, appendFill);
  FAKE_ZE_ENTRY(CommandList, AppendMemoryPrefetch, appendPrefetch);
  FAKE_ZE_ENTRY(CommandList, AppendWriteGlobalTimestamp, appendTimestamp);
  FAKE_ZE_ENTRY(CommandList, AppendLaunchKernel, appendLaunch);
  FAKE_ZE_ENTRY(CommandList, AppendLaunchCooperativeKernel, appendCooperative);
  if (driver().has(ZE_API_VERSION_1_6))
    FAKE_ZE_ENTRY(CommandList, HostSynchronize, synchronize);
  if (driver().has(ZE_API_VERSION_1_9)) {
    FAKE_ZE_ENTRY(CommandList, IsImmediate, isImmediate);
    FAKE_ZE_ENTRY(CommandList, GetContextHandle, getContext);
    FAKE_ZE_ENTRY(CommandList, GetDeviceHandle, getDevice);
  }
  return ZE_RESULT_SUCCESS;
}

ze_result_t
zeGetCommandListExpProcAddrTable(ze_api_version_t,
                                 ze_command_list_exp_dditable_t *Table) {
  if (driver().has(ZE_API_VERSION_1_9)) {
    Entry<appendLists>::Name = "zeCommandListImmediateAppendCommandListsExp";
    Table->pfnImmediateAppendCommandListsExp = Entry<appendLists>::call;
  }
  return ZE_RESULT_SUCCESS;
}
