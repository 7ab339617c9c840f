// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The fake driver's objects. One lock guards them all.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_DRIVER_H
#define OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_DRIVER_H

#include "FakeLevelZero.h"

#include <level_zero/ze_ddi.h>

#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <vector>

namespace fakeze {

using Lock = std::unique_lock<std::mutex>;

constexpr uint64_t MaxPlainAllocation = 0xFFFF0000;
constexpr uint32_t MaxGroupSize = 1024;
constexpr uint32_t MaxGroupMemory = 64 << 10;
constexpr uint32_t MaxArgumentBytes = 2048;
constexpr size_t MaxFillPattern = 16;
constexpr uint64_t TimerHz = 19'200'000;
constexpr uint32_t TimestampBits = 36;
/// The first group of engines only copies.
constexpr uint32_t ComputeOrdinal = 1;

/// Ends a call with its result.
struct Refusal {
  ze_result_t Result;
};
void noteViolation(const std::string &What);
/// Unless it holds, the caller has broken a rule of the specification.
void require(bool Holds, const char *Rule,
             ze_result_t Result = ZE_RESULT_ERROR_INVALID_ARGUMENT);

struct Object : std::enable_shared_from_this<Object> {
  virtual ~Object() = default;
  /// As fakeZeLive names it; null for what is never destroyed.
  virtual const char *kind() const { return nullptr; }

  /// Must outlive it.
  Object *Parent = nullptr;
  size_t NumChildren = 0;
};

struct Platform : Object {};

struct Gpu : Object {
  void checkAlive() const {
    if (Lost)
      throw Refusal{ZE_RESULT_ERROR_DEVICE_LOST};
  }

  int Index = 0;
  uint64_t MemorySize = uint64_t(8) << 30;
  uint64_t UsedMemory = 0;
  bool Paused = false;
  bool Lost = false;
};

struct Context : Object {
  const char *kind() const override { return "context"; }

  std::set<Gpu *> Gpus;
  /// The only one that gets the plain memory that is mapped in it.
  Gpu *First = nullptr;
};

struct Allocation {
  /// As an indirect-access flag.
  uint32_t flag() const;

  Context *Owner = nullptr;
  ze_memory_type_t Type = ZE_MEMORY_TYPE_UNKNOWN;
  Gpu *Home = nullptr;
  size_t Size = 0;
  uintptr_t Start = 0;
  /// Its place among all allocations and commands.
  uint64_t Serial = 0;
  bool IsVariable = false;
  /// It has another address on the GPUs.
  bool IsImported = false;
  std::set<Gpu *> ResidentOn;
  /// For mapped memory. Each driver's mapping serves one GPU.
  std::set<Gpu *> MappedOn;
};

struct EventPool : Object {
  const char *kind() const override { return "event pool"; }

  bool IsHostVisible = false, IsShared = false;
  std::set<Gpu *> Gpus;
  std::vector<bool> Taken;
};

struct Event : Object {
  const char *kind() const override { return "event"; }
  EventPool &pool() const { return *static_cast<EventPool *>(Parent); }

  uint32_t Index = 0;
  bool HasHostScope = false;
  bool Signalled = false;
  /// The unfinished commands that signal it, and all that name it.
  unsigned NumSignals = 0;
  unsigned NumUses = 0;
  /// The list that last took it to signal, until a query finds it signalled or
  /// it is reset.
  std::optional<std::weak_ptr<Object>> RemembersList;
  /// An in-order list has made it a value of its counter.
  bool IsCounter = false;
};

struct Command {
  /// Runs without the lock.
  std::function<void()> Run;
  std::vector<Event *> Waits;
  Event *Signal = nullptr;
  bool FollowsAll = false;
  bool PrecedesAll = false;
  /// The GPU is lost when its turn comes.
  bool Faults = false;
  bool IsRunning = false;
  uint64_t Serial = 0;
  std::vector<const Allocation *> Memory;
  uint32_t IndirectAccess = 0;
  const Object *Kernel = nullptr;
  /// The regular list that it is a run of.
  const Object *Recording = nullptr;
};

struct List : Object {
  const char *kind() const override { return "list"; }
  Context &context() const { return *static_cast<Context *>(Parent); }

  void append(Command Next, ze_event_handle_t Signal, uint32_t NumWaits,
              const ze_event_handle_t *Waits);
  /// Checks that a command may touch the range; null if it is plain host
  /// memory.
  Allocation *access(Command &For, const void *Address, size_t Size) const;
  void dropWaiting();
  /// Ends the thread.
  void stop(Lock &Held);

  Gpu *Device = nullptr;
  bool InOrder = false, UsesCopyEngines = false;
  /// A regular list only keeps its commands.
  bool IsImmediate = true, IsClosed = false;
  std::vector<Command> Recorded;
  /// They stay here while they run.
  std::list<Command> Commands;
  /// Some were dropped when the GPU was lost.
  bool IsStuck = false;
  std::condition_variable Wake;

private:
  void work();
  std::list<Command>::iterator pickNext();
  void retire(std::list<Command>::iterator Done);

  std::thread Worker;
  bool Stopping = false;
};

struct Driver {
  Driver();

  bool has(ze_api_version_t Wanted) const { return Version >= Wanted; }
  Allocation *allocationAt(const void *Address);
  void makeResident(Allocation &Memory, Gpu &On);
  void lose(Gpu &Device);
  void wakeLists();
  bool anyCommand(
      const std::function<bool(const List &, const Command &)> &Matches) const;
  uint64_t clock() const;

  template <typename T> T &find(const void *Handle) const {
    auto Found = Objects.find(Handle);
    T *Live = Found == Objects.end() ? nullptr
                                     : dynamic_cast<T *>(Found->second.get());
    require(Live, "a handle must be live and of the right kind");
    return *Live;
  }
  template <typename T> T &make(Object *Parent) {
    auto Made = std::make_shared<T>();
    if ((Made->Parent = Parent))
      ++Parent->NumChildren;
    Objects[static_cast<Object *>(Made.get())] = Made;
    return *Made;
  }
  void destroy(Object &Doomed);

  // From the environment.
  ze_api_version_t Version = ZE_API_VERSION_1_15;
  bool HasPeerAccess = true;
  bool ReachesSystemMemory = false;
  bool CachesMappings = false;

  std::mutex Mutex;
  /// A command has ended.
  std::condition_variable Progress;
  std::vector<Platform *> Platforms;
  std::vector<Gpu *> Gpus;
  std::map<const void *, std::shared_ptr<Object>> Objects;
  std::set<List *> Lists;
  std::map<uintptr_t, Allocation> Allocations;
  uint64_t NextSerial = 1;
  uint64_t ClockOffset = 0;
  unsigned NumRunning = 0;
  bool Exiting = false;
  FakeZeLastCalls Last = {};
};

Driver &driver();
/// Has exit wait for the running commands, before the handlers that are older.
void stopAtExit();

void makeMemoryResident(ze_context_handle_t Owner, ze_device_handle_t Device,
                        void *Address, size_t Size);

/// Of Intel's own; null if there is none.
void *extensionFunction(std::string_view Name);

template <typename HandleT> void handOut(HandleT *Out, Object &Made) {
  *Out = reinterpret_cast<HandleT>(&Made);
}

/// Checks the type of a struct, and gives it.
template <typename T> T &typed(T *Struct, ze_structure_type_t Type) {
  require(Struct && Struct->stype == Type, "a struct must have its stype");
  return *Struct;
}

/// The struct of that type in a chain, or null.
void *findChained(const void *Next, ze_structure_type_t Type);

/// One call of the API, which holds the lock.
class Call {
public:
  explicit Call(const char *Name);
  ~Call();
  static Lock &lock();

private:
  Lock Held;
};

/// Lets the lists' threads run, since whoever polls has taken a core from them.
ze_result_t notReady();

/// What the loader calls in place of a function that may throw a Refusal.
template <auto Function> struct Entry;
template <typename R, typename... Ts, R (*Function)(Ts...)>
struct Entry<Function> {
  static inline const char *Name = nullptr;
  static ze_result_t call(Ts... Arguments) try {
    const Call Counted(Name);
    if constexpr (std::is_void_v<R>)
      return Function(Arguments...), ZE_RESULT_SUCCESS;
    else
      return Function(Arguments...);
  } catch (const Refusal &Refused) {
    return Refused.Result;
  }
};

/// Enters Function in the table being filled, as the API function of that name.
#define FAKE_ZE_ENTRY(Group, Verb, Function)                                   \
  (::fakeze::Entry<Function>::Name = "ze" #Group #Verb,                        \
   Table->pfn##Verb = ::fakeze::Entry<Function>::call)

} // namespace fakeze

#endif // OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_DRIVER_H
