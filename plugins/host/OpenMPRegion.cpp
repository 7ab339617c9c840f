// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/OpenMPRegion.h"

#include <cstring>

namespace offload::host {
namespace {

constexpr size_t FewWords = 16;
constexpr size_t MaxWords = 1024;

template <size_t> using WordParam = uintptr_t;

/// The caller removes a function's arguments, so surplus ones do no harm.
template <size_t... Index>
void callWithWords(void *Code, const LaunchTy &Launch,
                   std::index_sequence<Index...>) {
  uintptr_t Words[sizeof...(Index)] = {};
  for (size_t I = 0; I < Launch.NumArgs; ++I)
    std::memcpy(&Words[I], Launch.Args[I], sizeof(uintptr_t));
  reinterpret_cast<void (*)(WordParam<Index>...)>(Code)(Words[Index]...);
}

} // namespace

Error runOpenMPRegion(GenericQueueTy &Queue, const HostKernelTy &Kernel,
                      const LaunchTy &Launch) {
  if (Launch.NumArgs > MaxWords ||
      llvm::any_of(ArrayRef(Launch.ArgSizes, Launch.NumArgs),
                   [](size_t Size) { return Size != sizeof(uintptr_t); }))
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "an OpenMP region takes at most {0} arguments, each of "
                     "the size of a pointer",
                     MaxWords);
  if (Error Err = Queue.finish())
    return Err;
  if (Launch.NumArgs <= FewWords)
    callWithWords(Kernel.Code, Launch, std::make_index_sequence<FewWords>());
  else
    callWithWords(Kernel.Code, Launch, std::make_index_sequence<MaxWords>());
  return Error::success();
}

} // namespace offload::host
