// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/HandleTable.h"

namespace offload {
namespace {

struct KindDescription {
  const char *Name;
  ol_errc_t Code;
};

/// In the order of HandleKind.
constexpr KindDescription Kinds[] = {
    {"a platform", OL_ERRC_INVALID_PLATFORM},
    {"a device", OL_ERRC_INVALID_DEVICE},
    {"a context", OL_ERRC_INVALID_CONTEXT},
    {"a queue", OL_ERRC_INVALID_QUEUE},
    {"an event", OL_ERRC_INVALID_EVENT},
    {"a program", OL_ERRC_INVALID_ARGUMENT},
    {"a symbol", OL_ERRC_INVALID_ARGUMENT},
    {"a graph", OL_ERRC_INVALID_ARGUMENT},
};

size_t indexOf(HandleKind Kind) {
  return size_t(Kind) - size_t(HandleKind::Platform);
}

} // namespace

Error badHandle(HandleKind Wanted, const void *Handle) {
  auto [Name, Code] = Kinds[indexOf(Wanted)];
  if (!Handle)
    return makeError(OL_ERRC_INVALID_NULL_HANDLE, "the handle of {0} is null",
                     Name);
  auto Bits = reinterpret_cast<uintptr_t>(Handle);
  size_t Given = indexOf(HandleKind(Bits >> 60));
  if (Given >= std::size(Kinds) || (Bits >> 56) % 16 != 0)
    return makeError(Code, "{0} is needed, but {1} is not a handle at all",
                     Name, Handle);
  if (Given != indexOf(Wanted))
    return makeError(Code, "{0} is needed, but {1} is the handle of {2}", Name,
                     Handle, Kinds[Given].Name);
  return makeError(Code,
                   "{0} is the handle of {1} that no longer exists: it was "
                   "destroyed, or its owner was, or the library was shut down",
                   Handle, Name);
}

Error tooManyHandles(HandleKind Kind, size_t Limit) {
  return makeError(OL_ERRC_OUT_OF_RESOURCES,
                   "there is no room for the handle of {0}: at most {1} can be "
                   "live at once",
                   Kinds[indexOf(Kind)].Name, Limit);
}

} // namespace offload
