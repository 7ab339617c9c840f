// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The least that a program can do on ROCr: a ring for each queue, a block of
// arguments for each place in it, fences of agent scope, and a signal only for
// an event or a sync. It checks nothing, and serves one thread.

#include "drivers/Drivers.h"

#include <cstring>
#include <deque>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#define HSA(Name) DRIVER_FUNCTION("libhsa-runtime64.so.1", Name)
#define ROCR_CALL(...) DRIVER_CALL("libhsa-runtime64.so.1", __VA_ARGS__)

namespace bench {
namespace {

constexpr uint32_t RingSize = 4096, BlockSize = 64;

union Packet {
  hsa_kernel_dispatch_packet_t Kernel;
  hsa_barrier_and_packet_t Barrier;
};

constexpr uint16_t headerOf(hsa_packet_type_t Type, hsa_fence_scope_t Scope) {
  return Type | 1 << HSA_PACKET_HEADER_BARRIER |
         Scope << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
         Scope << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;
}

/// The benchmark's arguments need no padding.
Packet packetFor(const Launch &Work, char *Block) {
  for (size_t Index = 0, Size = 0; Index < Work.NumArgs;
       Size += Work.ArgSizes[Index++])
    std::memcpy(Block + Size, Work.Args[Index], Work.ArgSizes[Index]);
  return {.Kernel = {.header = headerOf(HSA_PACKET_TYPE_KERNEL_DISPATCH,
                                        HSA_FENCE_SCOPE_AGENT),
                     .setup = 1,
                     .workgroup_size_x = Launch::GroupSize,
                     .workgroup_size_y = 1,
                     .workgroup_size_z = 1,
                     .grid_size_x = Work.Groups * Launch::GroupSize,
                     .grid_size_y = 1,
                     .grid_size_z = 1,
                     .kernel_object = reinterpret_cast<uint64_t>(Work.Kernel),
                     .kernarg_address = Block}};
}

struct Ring {
  /// Leaves a place between the last kernel that has started and the next
  /// packet, since that kernel may still read its arguments.
  void awaitRoom(size_t Count) {
    while (Written + Count - Read >= RingSize)
      Read = HSA(hsa_queue_load_read_index_scacquire)(Native);
  }
  void push(const Packet &Next, size_t Count = 1) {
    HSA(hsa_queue_store_write_index_relaxed)(Native, Written + Count);
    for (; Count > 0; --Count) {
      auto *Place = reinterpret_cast<uint32_t *>(
          static_cast<Packet *>(Native->base_address) + Written++ % RingSize);
      uint32_t Words[sizeof(Packet) / 4];
      std::memcpy(Words, &Next, sizeof(Packet));
      std::memcpy(Place + 1, Words + 1, sizeof(Packet) - 4);
      __atomic_store_n(Place, Words[0], __ATOMIC_RELEASE);
    }
    HSA(hsa_signal_store_screlease)(Native->doorbell_signal,
                                    static_cast<int64_t>(Written - 1));
  }

  hsa_queue_t *Native;
  char *Blocks;
  uint64_t Written = 0, Read = 0;
};

struct PacketChain {
  char *Block;
  Packet Each;
  size_t Count;
};

class ROCrDriver final : public LaunchingDriver {
public:
  ROCrDriver() {
    ROCR_CALL(hsa_init);
    ROCR_CALL(hsa_iterate_agents, noteAgent, this);
  }

  ~ROCrDriver() override {
    for (hsa_signal_t Each : Signals)
      ROCR_CALL(hsa_signal_destroy, Each);
    ROCR_CALL(hsa_executable_destroy, Executable);
    ROCR_CALL(hsa_code_object_reader_destroy, Reader);
    ROCR_CALL(hsa_shut_down);
  }

  void load(std::string_view Image) override {
    ROCR_CALL(hsa_code_object_reader_create_from_memory, Image.data(),
              Image.size(), &Reader);
    ROCR_CALL(hsa_executable_create_alt, HSA_PROFILE_BASE,
              HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR, nullptr, &Executable);
    ROCR_CALL(hsa_executable_load_agent_code_object, Executable, GPU, Reader,
              nullptr, nullptr);
    ROCR_CALL(hsa_executable_freeze, Executable, nullptr);
  }

  void *kernel(const char *Name) override {
    hsa_executable_symbol_t Symbol = {};
    void *Object = nullptr;
    ROCR_CALL(hsa_executable_get_symbol_by_name, Executable,
              (Name + std::string(".kd")).c_str(), &GPU, &Symbol);
    ROCR_CALL(hsa_executable_symbol_get_info, Symbol,
              HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT,
              static_cast<void *>(&Object));
    return Object;
  }

  Queue createQueue() override {
    hsa_queue_t *Native = nullptr;
    ROCR_CALL(hsa_queue_create, GPU, RingSize, HSA_QUEUE_TYPE_SINGLE, nullptr,
              nullptr, UINT32_MAX, UINT32_MAX, &Native);
    return reinterpret_cast<Queue>(new Ring{Native, allocateBlocks(RingSize)});
  }

  void destroy(Queue Line) override {
    const std::unique_ptr<Ring> Gone(&ringOf(Line));
    ROCR_CALL(hsa_queue_destroy, Gone->Native);
    ROCR_CALL(hsa_amd_memory_pool_free, Gone->Blocks);
  }

  void sync(Queue Line) override {
    Event End = record(Line);
    sync(End);
    destroy(End);
  }

  void launch(Queue Line, const Launch &Work) override {
    Ring &To = ringOf(Line);
    To.awaitRoom(1);
    To.push(packetFor(Work, To.Blocks + To.Written % RingSize * BlockSize));
  }

  Event record(Queue Line) override {
    if (Signals.empty() || HSA(hsa_signal_load_scacquire)(Signals.front()) != 0)
      ROCR_CALL(hsa_amd_signal_create, 0, 0, nullptr,
                HSA_AMD_SIGNAL_AMD_GPU_ONLY, &Signals.emplace_front());
    const hsa_signal_t Done = Signals.front();
    Signals.pop_front();
    HSA(hsa_signal_silent_store_relaxed)(Done, 1);
    ringOf(Line).awaitRoom(1);
    ringOf(Line).push(
        {.Barrier = {.header = headerOf(HSA_PACKET_TYPE_BARRIER_AND,
                                        HSA_FENCE_SCOPE_SYSTEM),
                     .completion_signal = Done}});
    return reinterpret_cast<Event>(Done.handle);
  }

  void sync(Event Awaited) override {
    while (HSA(hsa_signal_load_scacquire)(signalOf(Awaited)) != 0) {
    }
  }
  void destroy(Event Done) override { Signals.push_back(signalOf(Done)); }

  Graph makeChain(Queue, const Launch &Work, size_t Count) override {
    char *Block = allocateBlocks(1);
    return reinterpret_cast<Graph>(
        new PacketChain{Block, packetFor(Work, Block), Count});
  }
  void launchGraph(Queue Line, Graph Chain) override {
    const auto &Run = *reinterpret_cast<PacketChain *>(Chain);
    ringOf(Line).awaitRoom(Run.Count);
    ringOf(Line).push(Run.Each, Run.Count);
  }
  void destroyGraph(Graph Chain) override {
    const std::unique_ptr<PacketChain> Gone(
        reinterpret_cast<PacketChain *>(Chain));
    ROCR_CALL(hsa_amd_memory_pool_free, Gone->Block);
  }

private:
  static Ring &ringOf(Queue Line) { return *reinterpret_cast<Ring *>(Line); }
  static hsa_signal_t signalOf(Event Mark) {
    return {reinterpret_cast<uint64_t>(Mark)};
  }

  static hsa_status_t noteAgent(hsa_agent_t Agent, void *Data) {
    auto &Self = *static_cast<ROCrDriver *>(Data);
    hsa_device_type_t Type = {};
    ROCR_CALL(hsa_agent_get_info, Agent, HSA_AGENT_INFO_DEVICE, &Type);
    if (Type == HSA_DEVICE_TYPE_CPU)
      ROCR_CALL(hsa_amd_agent_iterate_memory_pools, Agent, notePool, Data);
    else if (Type == HSA_DEVICE_TYPE_GPU && Self.GPU.handle == 0)
      Self.GPU = Agent;
    return HSA_STATUS_SUCCESS;
  }

  static hsa_status_t notePool(hsa_amd_memory_pool_t Pool, void *Data) {
    auto &Self = *static_cast<ROCrDriver *>(Data);
    uint32_t Flags = 0;
    HSA(hsa_amd_memory_pool_get_info)(
        Pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &Flags);
    if ((Flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT) != 0 &&
        Self.Arguments.handle == 0)
      Self.Arguments = Pool;
    return HSA_STATUS_SUCCESS;
  }

  char *allocateBlocks(size_t Count) {
    void *Blocks = nullptr;
    ROCR_CALL(hsa_amd_memory_pool_allocate, Arguments, Count * BlockSize, 0,
              &Blocks);
    ROCR_CALL(hsa_amd_agents_allow_access, 1, &GPU, nullptr, Blocks);
    return static_cast<char *>(Blocks);
  }

  hsa_agent_t GPU = {};
  hsa_amd_memory_pool_t Arguments = {};
  hsa_code_object_reader_t Reader = {};
  hsa_executable_t Executable = {};
  /// Those that no event names, the one that was given up first at the front.
  std::deque<hsa_signal_t> Signals;
};

} // namespace

std::unique_ptr<Driver> openROCr() { return std::make_unique<ROCrDriver>(); }

} // namespace bench
