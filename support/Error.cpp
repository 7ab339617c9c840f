// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Error.h"

#include <algorithm>
#include <atomic>

namespace offload {

char OffloadError::ID;

OffloadError::OffloadError(ol_errc_t Code, std::string Text, ErrorScope Scope)
    : Code(Code), Scope(Scope), Text(std::move(Text)) {
  static std::atomic<uint64_t> NextIncident = 0;
  Incident = NextIncident.fetch_add(1, std::memory_order_relaxed);
}

void OffloadError::log(llvm::raw_ostream &OS) const { OS << Text; }

std::error_code OffloadError::convertToErrorCode() const {
  return llvm::inconvertibleErrorCode();
}

OffloadError takeDetails(Error Err, ol_errc_t Fallback) {
  OffloadError Details(Fallback, "");
  llvm::handleAllErrors(
      std::move(Err), [&](const OffloadError &Ours) { Details = Ours; },
      [&](const llvm::ErrorInfoBase &Other) {
        Details.Text = Other.message();
      });
  return Details;
}

Error prependContext(Error Err, const std::string &Context) {
  return llvm::handleErrors(std::move(Err),
                            [&](std::unique_ptr<OffloadError> Details) {
                              Details->Text = Context + ": " + Details->Text;
                              return Error(std::move(Details));
                            });
}

static const OffloadError *detailsOf(const Error &Err) {
  const OffloadError *Found = nullptr;
  llvm::visitErrors(Err, [&](const llvm::ErrorInfoBase &Details) {
    if (Details.isA<OffloadError>())
      Found = static_cast<const OffloadError *>(&Details);
  });
  return Found;
}

ol_errc_t codeOf(const Error &Err) {
  const OffloadError *Details = detailsOf(Err);
  return Details ? Details->Code : OL_ERRC_UNKNOWN;
}

ErrorScope scopeOf(const Error &Err) {
  const OffloadError *Details = detailsOf(Err);
  return Details ? Details->Scope : ErrorScope::Call;
}

Error withScope(Error Err, ErrorScope Scope) {
  return llvm::handleErrors(std::move(Err),
                            [&](std::unique_ptr<OffloadError> Details) {
                              Details->Scope = std::max(Details->Scope, Scope);
                              return Error(std::move(Details));
                            });
}

void keepFirst(Error &First, Error Next) {
  if (First)
    llvm::consumeError(std::move(Next));
  else
    First = std::move(Next);
}

std::string describeErrno(int Number) {
  return std::generic_category().message(Number);
}

} // namespace offload
