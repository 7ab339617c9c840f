// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The error that every layer below the C API returns.

#ifndef OFFLOAD_SUPPORT_ERROR_H
#define OFFLOAD_SUPPORT_ERROR_H

#include "OffloadAPI.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

#include <string>

namespace offload {

using llvm::ArrayRef;
using llvm::Error;
using llvm::Expected;
using llvm::StringRef;

/// How much a failure has spoilt.
enum class ErrorScope : uint8_t {
  Call,   ///< Nothing: the request was refused.
  Queue,  ///< One queue, for good.
  Device, ///< Every queue and allocator of the device, for good.
};

class OffloadError : public llvm::ErrorInfo<OffloadError> {
public:
  static char ID;

  OffloadError(ol_errc_t Code, std::string Text,
               ErrorScope Scope = ErrorScope::Call);

  void log(llvm::raw_ostream &OS) const override;
  std::error_code convertToErrorCode() const override;

  ol_errc_t Code;
  ErrorScope Scope;
  std::string Text;
  /// Equal in copies, so that one failure met on two queues counts once.
  uint64_t Incident;
};

/// Makes an error whose sentence is formatted as by llvm::formatv.
template <typename... Ts>
[[gnu::cold, gnu::noinline]] Error makeError(ol_errc_t Code, const char *Format,
                                             Ts... Values) {
  return llvm::make_error<OffloadError>(Code,
                                        llvm::formatv(Format, Values...).str());
}

/// Consumes an error. One of LLVM's own gets \p Fallback as its code.
OffloadError takeDetails(Error Err, ol_errc_t Fallback = OL_ERRC_UNKNOWN);

/// Puts what was being attempted before the sentence. Success passes through.
Error prependContext(Error Err, const std::string &Context);

template <typename... Ts>
[[gnu::cold, gnu::noinline]] Error withContext(Error Err, const char *Format,
                                               const Ts &...Values) {
  if (!Err)
    return Error::success();
  return prependContext(std::move(Err), llvm::formatv(Format, Values...).str());
}

/// These look at an error without consuming it.
ol_errc_t codeOf(const Error &Err);
ErrorScope scopeOf(const Error &Err);

/// Marks an error as spoiling at least \p Scope.
Error withScope(Error Err, ErrorScope Scope);

/// Keeps in \p First the earlier of the two errors.
void keepFirst(Error &First, Error Next);

/// The system's sentence for an errno value.
std::string describeErrno(int Number);

} // namespace offload

#endif // OFFLOAD_SUPPORT_ERROR_H
