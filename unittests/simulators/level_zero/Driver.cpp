// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Calls, violations, the controls and the process.

#include "Driver.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <pthread.h>
#include <unistd.h>
#include <utility>

namespace fakeze {
namespace {

constexpr int GpusPerDriver = 2;

struct Ledger {
  std::map<std::string_view, uint64_t> Calls;
  uint64_t AllCalls = 0;
  size_t Violations = 0;
  struct {
    std::string Function;
    uint64_t Skip = 0, Count = 0;
    ze_result_t Result = ZE_RESULT_SUCCESS;
  } Failing;
};

Ledger &ledger() {
  static auto *Kept = new Ledger;
  return *Kept;
}

thread_local const char *CurrentName = "the GPU";
thread_local Lock *CurrentLock = nullptr;
bool IsForkedChild = false;

const char *setting(const char *Name, const char *Default) {
  const char *Value = std::getenv(Name);
  return Value ? Value : Default;
}

void onExit() {
  if (IsForkedChild) {
    // The layer would report the parent's objects as the child's leaks.
    std::fflush(nullptr);
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    return;
  }
  Driver &D = driver();
  Lock Held(D.Mutex);
  // A kernel may spin for ever.
  if (!std::exchange(D.Exiting, true))
    D.Progress.wait_for(Held, std::chrono::seconds(20),
                        [&] { return D.NumRunning == 0; });
  if (ledger().Violations != 0)
    _exit(FakeZeViolationStatus);
}

} // namespace

void noteViolation(const std::string &What) {
  ++ledger().Violations;
  std::fprintf(stderr, "fake Level Zero: violation in %s: %s\n", CurrentName,
               What.c_str());
}

void require(bool Holds, const char *Rule, ze_result_t Result) {
  if (Holds)
    return;
  noteViolation(Rule);
  throw Refusal{Result};
}

void stopAtExit() { std::atexit(onExit); }

Driver::Driver() {
  const char *Minor = std::strchr(setting("FAKE_ZE_VERSION", ""), '.');
  if (Minor)
    Version = ze_api_version_t(ZE_MAKE_VERSION(1, std::stoi(Minor + 1)));
  HasPeerAccess = std::stoi(setting("FAKE_ZE_PEER_ACCESS", "1")) != 0;
  ReachesSystemMemory = std::stoi(setting("FAKE_ZE_SYSTEM_MEMORY", "0")) != 0;
  CachesMappings = std::stoi(setting("FAKE_ZE_CACHES_MAPPINGS", "0")) != 0;
  for (int Left = std::stoi(setting("FAKE_ZE_DRIVERS", "1")); Left > 0;
       --Left) {
    Platforms.push_back(&make<Platform>(nullptr));
    for (int I = 0; I < GpusPerDriver; ++I) {
      Gpus.push_back(&make<Gpu>(Platforms.back()));
      Gpus.back()->Index = int(Gpus.size()) - 1;
    }
  }
  pthread_atfork(nullptr, nullptr, [] { IsForkedChild = true; });
}

Driver &driver() {
  static auto *Kept = new Driver;
  return *Kept;
}

void Driver::destroy(Object &Doomed) {
  require(Doomed.NumChildren == 0,
          "an object must outlive those that were made from it",
          ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE);
  if (Doomed.Parent)
    --Doomed.Parent->NumChildren;
  Objects.erase(&Doomed);
}

uint64_t Driver::clock() const {
  using Ticks = std::chrono::duration<uint64_t, std::ratio<1, TimerHz>>;
  static const auto Start = std::chrono::steady_clock::now();
  const auto Passed = std::chrono::steady_clock::now() - Start;
  return (std::chrono::duration_cast<Ticks>(Passed).count() + ClockOffset) %
         (uint64_t(1) << TimestampBits);
}

void *findChained(const void *Next, ze_structure_type_t Type) {
  while (Next && static_cast<const ze_base_desc_t *>(Next)->stype != Type)
    Next = static_cast<const ze_base_desc_t *>(Next)->pNext;
  return const_cast<void *>(Next);
}

Call::Call(const char *Name) {
  if (IsForkedChild)
    throw Refusal{ZE_RESULT_ERROR_UNINITIALIZED};
  Held = Lock(driver().Mutex);
  Ledger &L = ledger();
  ++L.Calls[Name];
  ++L.AllCalls;
  if (auto &Order = L.Failing;
      Order.Count != 0 && (Order.Function.empty() || Order.Function == Name)) {
    if (Order.Skip == 0) {
      --Order.Count;
      throw Refusal{Order.Result};
    }
    --Order.Skip;
  }
  CurrentName = Name;
  CurrentLock = &Held;
}

ze_result_t notReady() {
  Call::lock().unlock();
  std::this_thread::yield();
  return ZE_RESULT_NOT_READY;
}

Call::~Call() { CurrentLock = nullptr; }

Lock &Call::lock() { return *CurrentLock; }

} // namespace fakeze

using namespace fakeze;

uint64_t fakeZeCalls(const char *Function) {
  const Lock Held(driver().Mutex);
  if (!Function)
    return ledger().AllCalls;
  const auto Found = ledger().Calls.find(Function);
  return Found == ledger().Calls.end() ? 0 : Found->second;
}

void fakeZeFail(const char *Function, uint64_t Skip, uint64_t Count,
                uint32_t Result) {
  const Lock Held(driver().Mutex);
  ledger().Failing = {Function ? Function : "", Skip, Count,
                      ze_result_t(Result)};
}

size_t fakeZeLive(const char *Kind) {
  const Lock Held(driver().Mutex);
  const auto IsWanted = [&](const char *Own) {
    return Own && (!Kind || std::strcmp(Kind, Own) == 0);
  };
  size_t Count = IsWanted("allocation") ? driver().Allocations.size() : 0;
  for (const auto &[Handle, Live] : driver().Objects)
    Count += IsWanted(Live->kind());
  return Count;
}

size_t fakeZeTakeViolations() {
  const Lock Held(driver().Mutex);
  return std::exchange(ledger().Violations, 0);
}

void fakeZePause(int Gpu, bool Paused) {
  const Lock Held(driver().Mutex);
  driver().Gpus.at(Gpu)->Paused = Paused;
  driver().wakeLists();
}

void fakeZeLose(int Gpu) {
  const Lock Held(driver().Mutex);
  driver().lose(*driver().Gpus.at(Gpu));
}

size_t fakeZeSetMemorySize(int Gpu, size_t Bytes) {
  const Lock Held(driver().Mutex);
  return std::exchange(driver().Gpus.at(Gpu)->MemorySize, Bytes);
}

void fakeZeSetClock(uint64_t Ticks) {
  const Lock Held(driver().Mutex);
  driver().ClockOffset += Ticks - driver().clock();
}

FakeZeLastCalls fakeZeLastCalls() {
  const Lock Held(driver().Mutex);
  return driver().Last;
}
