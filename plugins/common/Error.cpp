// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "common/Error.h"

#include <algorithm>

namespace offload {

char OffloadError::ID;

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

Error withScope(Error Err, ErrorScope Scope) {
  return llvm::handleErrors(std::move(Err),
                            [&](std::unique_ptr<OffloadError> Details) {
                              Details->Scope = std::max(Details->Scope, Scope);
                              return Error(std::move(Details));
                            });
}

std::string describeErrno(int Number) {
  return std::generic_category().message(Number);
}

} // namespace offload
