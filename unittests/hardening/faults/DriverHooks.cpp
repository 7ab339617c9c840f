// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Stands between the plugins and their drivers.

#include "Fault.h"

#include "amdgpu/HSA.h"
#include "cuda/CUDADriver.h"
#include "level_zero/ZeLoader.h"
#include "support/LoadedLibrary.h"

#include <iostream>

namespace offload::test {
namespace {

template <typename Status> struct Answers {
  Status Glitch, Shortage, NotReady;
};

Answers<CUresult> answersOf(CUresult) {
  return {CUDA_ERROR_UNKNOWN, CUDA_ERROR_OUT_OF_MEMORY, CUDA_ERROR_NOT_READY};
}
Answers<ze_result_t> answersOf(ze_result_t) {
  return {ZE_RESULT_ERROR_UNKNOWN, ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
          ZE_RESULT_NOT_READY};
}
Answers<hsa_status_t> answersOf(hsa_status_t) {
  return {HSA_STATUS_ERROR, HSA_STATUS_ERROR_OUT_OF_RESOURCES,
          HSA_STATUS_INFO_BREAK};
}

bool isRelease(std::string_view Function) {
  for (const char *Verb : {"Destroy", "Free", "Release", "Unload", "Unregister",
                           "destroy", "free", "shut_down", "unlock"})
    if (Function.find(Verb) != std::string_view::npos)
      return true;
  return false;
}

struct Hook {
  ol_platform_backend_t Backend;
  std::string_view Symbol;
  /// Takes the driver's function and gives ours. Null if it cannot fail.
  void *(*Install)(std::string_view Symbol, void *Address) = nullptr;
};

template <int Number, typename Function> struct Thunk {
  static constexpr decltype(Hook::Install) install = nullptr; // NOLINT
};

template <int Number, typename Status, typename... Ts>
  requires requires(Status Result) { answersOf(Result); }
struct Thunk<Number, Status (*)(Ts...)> {
  static void *install(std::string_view Symbol, void *Address) {
    Name = Symbol;
    Real = reinterpret_cast<decltype(Real)>(Address);
    return reinterpret_cast<void *>(&call);
  }

private:
  static Status call(Ts... Arguments) {
    // A wait counts as one call however long it polls, or no sweep would end.
    thread_local std::optional<std::tuple<Ts...>> Polled;
    const auto Answer = answersOf(Status());
    if (!isRepeated(Polled, Arguments...) && Fault::strikes(Name)) {
      if (Fault::kind() == FaultKind::Lie)
        return Status();
      // It happens all the same, so that any object that is left is a leak.
      if (isRelease(Name))
        Real(Arguments...);
      return Fault::kind() == FaultKind::Glitch ? Answer.Glitch
                                                : Answer.Shortage;
    }
    const Status Result = Real(Arguments...);
    Polled.reset();
    if (Result == Answer.NotReady)
      Polled.emplace(Arguments...);
    return Result;
  }

  static bool isRepeated(const std::optional<std::tuple<Ts...>> &Polled,
                         Ts... Arguments) {
    if constexpr ((std::is_scalar_v<Ts> && ...))
      return Polled == std::tuple(Arguments...);
    return false;
  }

  static inline std::string_view Name;
  static inline Status (*Real)(Ts...);
};

#define HOOK_AS(Backend, Symbol, Type)                                         \
  {OL_PLATFORM_BACKEND_##Backend, Symbol, Thunk<__COUNTER__, Type>::install},
#define HOOK_CUDA(Name)                                                        \
  HOOK_AS(CUDA, OFFLOAD_TEST_QUOTE(Name), decltype(&(Name)))
#define HOOK_OLD_CUDA(Symbol, Member)                                          \
  HOOK_AS(CUDA, Symbol, decltype(CUDADriver::Member))
#define HOOK_HSA(Name) HOOK_AS(AMDGPU, #Name, decltype(&(Name)))
#define HOOK_ZE(Name) HOOK_AS(LEVEL_ZERO, #Name, decltype(&(Name)))

// clang-format off
constexpr Hook Hooks[] = {
  OFFLOAD_CUDA_FUNCTIONS(HOOK_CUDA)
  HOOK_OLD_CUDA("cuEventElapsedTime", eventElapsedTime)
  HOOK_OLD_CUDA("cuMemPrefetchAsync", memPrefetchAsync)
  HOOK_OLD_CUDA("cuGraphAddKernelNode", graphAddKernelNode)
  HOOK_OLD_CUDA("cuGraphExecKernelNodeSetParams", graphExecKernelNodeSetParams)
  // Every poll makes these, and their failures are not errors.
  {OL_PLATFORM_BACKEND_CUDA, "cuStreamIsCapturing"},
  {OL_PLATFORM_BACKEND_CUDA, "cuThreadExchangeStreamCaptureMode"},
  OFFLOAD_HSA_FUNCTIONS(HOOK_HSA)
  OFFLOAD_ZE_FUNCTIONS(HOOK_ZE)
  OFFLOAD_ZE_OPTIONAL_FUNCTIONS(HOOK_ZE)
  {OL_PLATFORM_BACKEND_LEVEL_ZERO, "zelCheckIsLoaderInTearDown"}};
// clang-format on

} // namespace

std::vector<std::string> driverFunctions(ol_platform_backend_t Backend) {
  std::vector<std::string> Names;
  for (const Hook &Each : Hooks)
    if (Each.Backend == Backend && Each.Install)
      Names.emplace_back(Each.Symbol);
  return Names;
}

void *hookFor(std::string_view Symbol, void *Address) {
  if (!Symbol.starts_with("cu") && !Symbol.starts_with("hsa_") &&
      !Symbol.starts_with("ze"))
    return Address;
  for (const Hook &Each : Hooks)
    if (Each.Symbol == Symbol)
      return Each.Install ? Each.Install(Each.Symbol, Address) : Address;
  std::cerr << Symbol << " has no hook, so no sweep would fail it\n";
  std::abort();
}

} // namespace offload::test
