// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What every entry point shares: the lock, counting, planned failures, and the
// checks of the driver's rules.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_CUDA_API_CALL_H
#define OFFLOAD_UNITTESTS_SIMULATORS_CUDA_API_CALL_H

#include "Concat.h"
#include "Driver.h"

namespace fakecuda {

/// Ends a call early.
struct Refusal {
  CUresult Result;
};

/// Fails the call for a reason that correct programs may meet.
inline void failIf(bool Condition, CUresult Result) {
  if (Condition)
    throw Refusal{Result};
}

/// The calling thread's stack of contexts; the last is current.
struct ContextStack {
  std::array<Gpu *, 16> Entries;
  size_t Depth;

  Gpu *&current() { return Entries[Depth]; }
};
ContextStack &threadContexts();

CUstreamCaptureMode &threadCaptureMode();

class Call {
public:
  explicit Call(std::string_view Symbol);
  void begin(bool NeedsInit);

  /// Fails the call, and records a violation, unless the rule was kept.
  template <typename... Ts>
  void require(bool Kept, CUresult Result, const Ts &...Otherwise) {
    if (Kept)
      return;
    State.reportViolation(Name, concat(Otherwise...));
    throw Refusal{Result};
  }
  template <typename... Ts> void requireValue(bool Kept, const Ts &...Text) {
    require(Kept, CUDA_ERROR_INVALID_VALUE, Text...);
  }
  template <typename T> T &output(T *Pointer) {
    requireValue(Pointer != nullptr, "an output pointer is null");
    return *Pointer;
  }

  Gpu &gpu(CUdevice Ordinal);
  int ordinalOf(const Gpu &Device) const;
  /// These and the lookups below fail the call if the context has failed.
  Gpu &context(CUcontext Handle);
  Gpu &currentContext();
  void requireCurrent(Gpu &Owner, const char *What);
  static Gpu &healthy(Gpu &Owner);

  std::shared_ptr<Stream> stream(CUstream Handle);
  template <typename Handle, typename T>
  std::shared_ptr<T> find(HandleTable<Handle, T> &Table, Handle Key) {
    auto Found = Table.find(Key);
    require(Found != Table.end(), CUDA_ERROR_INVALID_HANDLE, "the handle ",
            static_cast<void *>(Key), " is not live");
    healthy(Found->second->Owner);
    return Found->second;
  }

  AllocationRef allocate(MemoryKind Kind, Gpu &Owner, size_t Size);
  Point submit(Stream &Line, Work Item);
  void wait(const Point &End);
  /// Fails the call, and spoils the capture, unless that is null.
  void forbidDuring(Capture *Conflicting, CUresult Result);
  /// The implicit wait of calls that change a context's mappings.
  void drain(Gpu &Owner);

  Driver &State;
  Lock Held;

private:
  void checkCaptureMode();

  std::string_view Name;
};

template <typename Fn>
CUresult call(const char *Symbol, Fn Body, bool NeedsInit = true) {
  Call Current(Symbol);
  try {
    Current.begin(NeedsInit);
    Body(Current);
    return CUDA_SUCCESS;
  } catch (const Refusal &Refused) {
    return Refused.Result;
  }
}

/// Set by FAKE_CUDA_INERT.
extern const bool Inert;

/// For calls that submit or await work, which an inert driver skips unseen.
template <typename Fn> CUresult workCall(const char *Symbol, Fn Body) {
  return Inert ? CUDA_SUCCESS : call(Symbol, Body);
}

} // namespace fakecuda

#endif // OFFLOAD_UNITTESTS_SIMULATORS_CUDA_API_CALL_H
