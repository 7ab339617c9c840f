// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// An error that sticks to a queue or a device.

#ifndef OFFLOAD_DEVICE_FAILURE_H
#define OFFLOAD_DEVICE_FAILURE_H

#include "support/Error.h"
#include "support/Mutex.h"
#include "support/Ref.h"

#include <atomic>
#include <mutex>

namespace offload {

/// One incident, shared by every queue that it reaches.
class Failure : public RefCounted<Failure> {
public:
  explicit Failure(const OffloadError &Cause);

  /// An error that stands for this failure.
  [[gnu::cold, gnu::noinline]] Error raise();
  /// What the caller of the API gets. The failure then counts as reported.
  ol_result_t report();
  bool isReported() const { return Reported; }
  /// True the first time that it is asked with this number.
  bool isNewTo(uint64_t Listener);

  const ErrorScope Scope;
  const uint64_t Incident;

private:
  const ol_result_t Stored;
  std::atomic<bool> Reported = false;
  Mutex<Rank::Table> Lock;
  llvm::SmallVector<uint64_t, 2> Listeners;

  friend class FailureError;
};

class FailureError : public llvm::ErrorInfo<FailureError> {
public:
  static char ID;

  explicit FailureError(Ref<Failure> Cause) : Cause(std::move(Cause)) {}

  void log(llvm::raw_ostream &OS) const override;
  std::error_code convertToErrorCode() const override;

  Ref<Failure> Cause;
};

/// Keeps the first failure that it is given. Reading takes no lock.
class FirstFailure {
public:
  ~FirstFailure();

  Failure *get() const { return First.load(std::memory_order_acquire); }
  /// Says whether \p Candidate was the first.
  bool set(const Ref<Failure> &Candidate);

  Error check() const {
    Failure *Current = get();
    return LLVM_UNLIKELY(Current) ? Current->raise() : Error::success();
  }

private:
  std::atomic<Failure *> First = nullptr;
};

/// Takes the failure out of \p Err. If it is not one, gives null and leaves it.
Ref<Failure> extractFailure(Error &Err);

} // namespace offload

#endif // OFFLOAD_DEVICE_FAILURE_H
