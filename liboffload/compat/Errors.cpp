// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "compat/Errors.h"

#include <atomic>
#include <cstdlib>

namespace offload::compat {
namespace {

constexpr auto OldSymbolKind = static_cast<ol_errc_t>(24);

constexpr ol_error_struct_t WrongKindWithoutDetails = {
    OldSymbolKind, "the symbol is of the wrong kind"};
constexpr ol_error_struct_t ContextIsGone = {
    OL_ERRC_INVALID_ARGUMENT,
    "another thread has destroyed the implicit context"};

struct Copy {
  ol_result_t Original;
  ol_error_struct_t Renumbered;
  Copy *Next;
};

/// Only grows, and no further than the library's own store of errors. It has no
/// lock that a fork could leave held.
constinit std::atomic<Copy *> Copies = nullptr;

} // namespace

ol_result_t renumberError(ol_result_t Error) {
  if (Error->Code == OL_ERRC_INVALID_CONTEXT)
    return &ContextIsGone;
  for (Copy *First = Copies.load();;) {
    for (Copy *Each = First; Each; Each = Each->Next)
      if (Each->Original == Error)
        return &Each->Renumbered;
    auto *Made = static_cast<Copy *>(std::malloc(sizeof(Copy)));
    if (!Made)
      return &WrongKindWithoutDetails;
    *Made = {Error, {OldSymbolKind, Error->Details}, First};
    if (Copies.compare_exchange_strong(First, Made))
      return &Made->Renumbered;
    std::free(Made);
  }
}

} // namespace offload::compat
