// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The parts of offload-info. Each exits on an error.

#ifndef OFFLOAD_TOOLS_OFFLOAD_INFO_INFO_H
#define OFFLOAD_TOOLS_OFFLOAD_INFO_INFO_H

#include "OffloadExt.h"

#include "llvm/Support/JSON.h"

void listDevices(bool AsJSON);
void listKernels(llvm::StringRef Path, bool AsJSON);

[[noreturn]] void fail(const llvm::Twine &Reason);

inline void check(ol_result_t Result) {
  if (Result != OL_SUCCESS)
    fail(Result->Details);
}

inline std::string validText(llvm::StringRef Text) {
  return llvm::json::isUTF8(Text) ? Text.str() : llvm::json::fixUTF8(Text);
}

#endif // OFFLOAD_TOOLS_OFFLOAD_INFO_INFO_H
