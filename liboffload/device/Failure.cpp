// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "device/Failure.h"

#include "device/ErrorStore.h"

namespace offload {

char FailureError::ID;

Failure::Failure(const OffloadError &Cause)
    : Scope(std::max(Cause.Scope, ErrorScope::Queue)), Incident(Cause.Incident),
      Stored(storeError(Cause.Code, Cause.Text, Scope)) {}

Error Failure::raise() { return llvm::make_error<FailureError>(this); }

ol_result_t Failure::report() {
  Reported = true;
  return Stored;
}

bool Failure::isNewTo(uint64_t Listener) {
  std::lock_guard Guard(Lock);
  if (llvm::is_contained(Listeners, Listener))
    return false;
  Listeners.push_back(Listener);
  return true;
}

void FailureError::log(llvm::raw_ostream &OS) const {
  OS << Cause->Stored->Details;
}

std::error_code FailureError::convertToErrorCode() const {
  return llvm::inconvertibleErrorCode();
}

FirstFailure::~FirstFailure() {
  if (Failure *Current = get())
    Current->Release();
}

bool FirstFailure::set(const Ref<Failure> &Candidate) {
  Failure *None = nullptr;
  if (!First.compare_exchange_strong(None, Candidate.get()))
    return false;
  Candidate->Retain();
  return true;
}

Ref<Failure> extractFailure(Error &Err) {
  Ref<Failure> Found;
  Err = llvm::handleErrors(std::move(Err), [&](const FailureError &Raised) {
    Found = Raised.Cause;
  });
  return Found;
}

} // namespace offload
