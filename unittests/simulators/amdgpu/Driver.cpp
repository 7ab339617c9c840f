// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Driver.h"

#include "Complaints.h"
#include "isa/Wave.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>

namespace fake_kfd {
namespace {

constexpr uint64_t DoorbellPageSize = 8192;
constexpr unsigned MaxComputeQueues = 24, NormalPriority = 7;

constinit std::atomic<Driver *> Current = nullptr;
constinit std::mutex CreationLock;

/// Its offset in the file. ROCr 5 tells pages apart by the upper word alone.
uint64_t doorbellPageOf(unsigned Gpu) { return uint64_t{Gpu + 1} << 32; }

int describeApertures(kfd_ioctl_get_process_apertures_new_args &Args) {
  auto *Apertures = reinterpret_cast<kfd_process_device_apertures *>(
      Args.kfd_process_device_apertures_ptr);
  for (unsigned Gpu = 0; Gpu < std::min(Args.num_of_nodes, NumGpus); ++Gpu)
    Apertures[Gpu] = {GroupAperture,   GroupAperture + UINT32_MAX,
                      PrivateAperture, PrivateAperture + UINT32_MAX,
                      64 << 10,        (uint64_t{1} << 47) - 1,
                      FirstGpuId + Gpu};
  Args.num_of_nodes = NumGpus;
  return 0;
}

/// Below zero it asks.
int setXnack(int32_t &Mode) {
  const int32_t Fixed = sharing() >= Sharing::Xnack;
  const int32_t Wanted = std::exchange(Mode, Fixed);
  return Wanted < 0 || Wanted == Fixed ? 0 : EPERM;
}

template <typename T>
int setMapped(AddressSpace &Memory, T &Args, bool Mapped) {
  const int Problem = Memory.setMapped(
      Args.handle,
      {reinterpret_cast<uint32_t *>(Args.device_ids_array_ptr), Args.n_devices},
      Mapped);
  Args.n_success = Problem == 0 ? Args.n_devices : 0;
  return Problem;
}

} // namespace

Driver::Driver() {
  for (unsigned Gpu = 0; Gpu < NumGpus; ++Gpu) {
    void *Page = mmap(nullptr, DoorbellPageSize, PROT_READ | PROT_WRITE,
                      MAP_SHARED, File, doorbellPageOf(Gpu));
    if (Page == MAP_FAILED)
      stop("cannot map the doorbells");
    Doorbells[Gpu] = static_cast<uint64_t *>(Page);
  }
  // A thread that never sleeps answers a doorbell as promptly as a GPU.
  if (SkipsKernels)
    std::thread([this] {
      for (;; std::this_thread::yield())
        forEachEngine([](Engine &Each) { Each.catchUp(); });
    }).detach();
}

Driver &Driver::get() {
  if (Driver *Made = Current)
    return *Made;
  const std::lock_guard Held(CreationLock);
  [[maybe_unused]] static const int Registered =
      pthread_atfork(nullptr, nullptr, [] { Current = nullptr; });
  if (!Current)
    Current = new Driver;
  return *Current;
}

Driver *Driver::owning(int File) {
  Driver *Made = Current;
  struct stat Ours, Theirs;
  const bool IsSame =
      Made && fstat(Made->File, &Ours) == 0 && fstat(File, &Theirs) == 0 &&
      Ours.st_ino == Theirs.st_ino && Ours.st_dev == Theirs.st_dev;
  return IsSame ? Made : nullptr;
}

int Driver::createQueue(kfd_ioctl_create_queue_args &Args) {
  const std::lock_guard Held(EnginesLock);
  const bool Computes = Args.queue_type == KFD_IOC_QUEUE_TYPE_COMPUTE_AQL;
  const auto IsRival = [&](const auto &Each) {
    return Each.second->Args.gpu_id == Args.gpu_id &&
           Each.second->Args.queue_type == Args.queue_type;
  };
  if (std::ranges::count_if(Engines, IsRival) >= MaxComputeQueues)
    return ENOMEM;
  for (Args.queue_id = 1; Engines.contains(Args.queue_id);)
    ++Args.queue_id;
  const unsigned Gpu = Args.gpu_id - FirstGpuId;
  Args.doorbell_offset = doorbellPageOf(Gpu) + Args.queue_id * 8;
  uint64_t &Doorbell = Doorbells[Gpu][Args.queue_id];
  Engines[Args.queue_id] =
      (Computes ? makeComputeEngine : makeCopyEngine)(*this, Args, Doorbell);
  if (!SkipsKernels)
    Engines[Args.queue_id]->start();
  return 0;
}

int Driver::updateQueue(const kfd_ioctl_update_queue_args &Args) {
  const std::shared_lock Held(EnginesLock);
  const auto Found = Engines.find(Args.queue_id);
  if (Found == Engines.end())
    return EINVAL;
  Found->second->Suspended = Args.queue_percentage == 0;
  Found->second->wake();
  if (Args.queue_percentage != 0) {
    Counters[FakeKfdRaisedRings] += Args.queue_priority > NormalPriority;
    Counters[FakeKfdLoweredRings] += Args.queue_priority < NormalPriority;
  }
  return 0;
}

int Driver::destroyQueue(uint32_t Id) {
  std::unique_lock Held(EnginesLock);
  const auto Found = Engines.find(Id);
  if (Found == Engines.end())
    return EINVAL;
  // It keeps its doorbell until it has halted, for which it needs the lock.
  Engine &Gone = *Found->second;
  Held.unlock();
  Gone.halt();
  Counters[FakeKfdStoppedRings] +=
      Gone.Args.queue_type == KFD_IOC_QUEUE_TYPE_COMPUTE_AQL;
  Held.lock();
  Engines.erase(Id);
  return 0;
}

int Driver::setAttributes(const kfd_ioctl_svm_args &Args) {
  if (sharing() < Sharing::Hmm || Args.op != KFD_IOCTL_SVM_OP_SET_ATTR)
    return EINVAL;
  if (!isMapped(Args.start_addr, Args.size))
    return EFAULT;
  for (const auto &[Type, Value] : std::span(Args.attrs, Args.nattr))
    if (Type == KFD_IOCTL_SVM_ATTR_ACCESS ||
        Type == KFD_IOCTL_SVM_ATTR_ACCESS_IN_PLACE)
      Memory.share(Args.start_addr, Args.size, Value - FirstGpuId);
    else if (Type == KFD_IOCTL_SVM_ATTR_PREFETCH_LOC)
      Counters[Value == 0 ? FakeKfdBytesMovedToHost : FakeKfdBytesMovedToGpu] +=
          static_cast<int64_t>(Args.size);
  return 0;
}

void interruptHost() { Driver::get().Interrupts.setAllSignals(); }

void Driver::noteSignalChange() {
  if (SkipsKernels)
    return;
  forEachEngine([](Engine &Each) { Each.noteSignalChange(); });
}

void Driver::raiseMemoryFault(unsigned Gpu, uint64_t Address) {
  if (Gpus[Gpu].Evicted.exchange(true))
    return;
  kfd_event_data Details = {};
  Details.memory_exception_data = {
      {.NotPresent = 1}, Address, FirstGpuId + Gpu};
  Interrupts.announce(KFD_IOC_EVENT_MEMORY, Details);
}

bool Driver::reset(unsigned Gpu) {
  kfd_event_data Details = {};
  Details.hw_exception_data = {KFD_HW_EXCEPTION_WHOLE_GPU_RESET,
                               KFD_HW_EXCEPTION_GPU_HANG, 1, FirstGpuId + Gpu};
  return Gpus[Gpu].Evicted =
             Interrupts.announce(KFD_IOC_EVENT_HW_EXCEPTION, Details);
}

int Driver::control(unsigned long Request, void *Data) {
// Newer versions of a request have more fields, so only its number counts.
#define ON(Name, Type, ...)                                                    \
  case _IOC_NR(AMDKFD_IOC_##Name): {                                           \
    [[maybe_unused]] auto &Args =                                              \
        *static_cast<kfd_ioctl_##Type##_args *>(Data);                         \
    __VA_ARGS__;                                                               \
  }
  // clang-format off
  switch (_IOC_NR(Request)) {
  ON(GET_VERSION, get_version, Args = {1, 11}; return 0)
  ON(GET_PROCESS_APERTURES_NEW, get_process_apertures_new, return describeApertures(Args))
  ON(GET_CLOCK_COUNTERS, get_clock_counters,
     Args.gpu_clock_counter = Args.cpu_clock_counter = Args.system_clock_counter = nanoseconds();
     Args.system_clock_freq = 1'000'000'000; return 0)
  ON(SET_XNACK_MODE, set_xnack_mode, return setXnack(Args.xnack_enabled))
  ON(SVM, svm, return setAttributes(Args))
  ON(AVAILABLE_MEMORY, get_available_memory, Args.available = Memory.available(Args.gpu_id - FirstGpuId); return 0)
  ON(ALLOC_MEMORY_OF_GPU, alloc_memory_of_gpu, return Memory.allocate(Args))
  ON(FREE_MEMORY_OF_GPU, free_memory_of_gpu, return Memory.release(Args.handle))
  ON(MAP_MEMORY_TO_GPU, map_memory_to_gpu, return setMapped(Memory, Args, true))
  ON(UNMAP_MEMORY_FROM_GPU, unmap_memory_from_gpu, return setMapped(Memory, Args, false))
  ON(CREATE_EVENT, create_event, return Interrupts.create(Args))
  ON(DESTROY_EVENT, destroy_event, return Interrupts.destroy(Args.event_id))
  ON(SET_EVENT, set_event, return Interrupts.set(Args.event_id))
  ON(RESET_EVENT, reset_event, return Interrupts.set(Args.event_id, false))
  ON(WAIT_EVENTS, wait_events, return Interrupts.wait(Args))
  ON(CREATE_QUEUE, create_queue, return createQueue(Args))
  ON(UPDATE_QUEUE, update_queue, return updateQueue(Args))
  ON(DESTROY_QUEUE, destroy_queue, return destroyQueue(Args.queue_id))
  case _IOC_NR(AMDKFD_IOC_ACQUIRE_VM):
  case _IOC_NR(AMDKFD_IOC_SET_CU_MASK):
  case _IOC_NR(AMDKFD_IOC_SET_MEMORY_POLICY):
  case _IOC_NR(AMDKFD_IOC_SET_SCRATCH_BACKING_VA):
  case _IOC_NR(AMDKFD_IOC_SET_TRAP_HANDLER):
    return 0;
  default:
    return ENOTTY;
  }
  // clang-format on
#undef ON
}

} // namespace fake_kfd

using fake_kfd::Driver;

int64_t fakeKfdCount(FakeKfdCounter Counter) {
  return Counter == FakeKfdInterruptEvents
             ? static_cast<int64_t>(Driver::get().Interrupts.count())
             : Driver::get().Counters[Counter].load();
}

void fakeKfdPause(unsigned Gpu, bool Paused) {
  Driver::get().Gpus[Gpu].Paused = Paused;
  Driver::get().forEachEngine([](fake_kfd::Engine &Each) { Each.wake(); });
}

void fakeKfdLimitMemory(unsigned Gpu, size_t Bytes) {
  Driver::get().Memory.limit(Gpu, Bytes);
}

void fakeKfdFailNextCopy(unsigned Gpu) {
  Driver::get().Gpus[Gpu].FailsNextCopy = true;
}

bool fakeKfdResetGpu(unsigned Gpu) { return Driver::get().reset(Gpu); }
