// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the implementation of an entry point returns.

#ifndef OFFLOAD_API_RESULT_H
#define OFFLOAD_API_RESULT_H

#include "support/Error.h"

namespace offload::api {

class [[nodiscard]] Result {
public:
  Result(Error Err) : Err(std::move(Err)) {}
  Result(llvm::ErrorSuccess) : Err(Error::success()) {}
  /// For failures on hot paths, which must not allocate.
  Result(const ol_error_struct_t &Fixed)
      : Err(Error::success()), Fixed(&Fixed) {}

  /// What the caller of \p Function gets.
  ol_result_t publish(const char *Function) && {
    return LLVM_UNLIKELY(Err) ? publishError(Function, std::move(Err)) : Fixed;
  }

private:
  [[gnu::cold, gnu::noinline]] static ol_result_t
  publishError(const char *Function, Error Err);

  Error Err;
  ol_result_t Fixed = OL_SUCCESS;
};

} // namespace offload::api

#endif // OFFLOAD_API_RESULT_H
