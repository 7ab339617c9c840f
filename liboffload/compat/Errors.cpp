// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "compat/Errors.h"

#include <atomic>
#include <cstdlib>

namespace offload::compat {
namespace {

struct Copy {
  ol_result_t Original;
  ol_error_struct_t Recoded;
  Copy *Next;
};

/// Only grows, and no further than the library's own store of errors. It has no
/// lock that a fork could leave held.
constinit std::atomic<Copy *> Copies = nullptr;

} // namespace

ol_result_t copyWithCode(ol_result_t Error, ol_errc_t Code) {
  for (Copy *First = Copies.load();;) {
    for (Copy *Each = First; Each; Each = Each->Next)
      if (Each->Original == Error && Each->Recoded.Code == Code)
        return &Each->Recoded;
    auto *Made = static_cast<Copy *>(std::malloc(sizeof(Copy)));
    if (!Made)
      return Error;
    *Made = {Error, {Code, Error->Details}, First};
    if (Copies.compare_exchange_strong(First, Made))
      return &Made->Recoded;
    std::free(Made);
  }
}

} // namespace offload::compat
