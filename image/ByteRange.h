// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Bounds-checked reads from untrusted bytes at any alignment.

#ifndef OFFLOAD_IMAGE_BYTERANGE_H
#define OFFLOAD_IMAGE_BYTERANGE_H

#include "llvm/ADT/StringRef.h"

#include <cstring>
#include <optional>

namespace offload {

inline std::optional<llvm::StringRef> sliceAt(llvm::StringRef Bytes,
                                              uint64_t Offset, uint64_t Size) {
  if (Offset > Bytes.size() || Size > Bytes.size() - Offset)
    return std::nullopt;
  return Bytes.substr(Offset, Size);
}

template <typename T>
std::optional<T> readAt(llvm::StringRef Bytes, uint64_t Offset) {
  std::optional<llvm::StringRef> Slice = sliceAt(Bytes, Offset, sizeof(T));
  if (!Slice)
    return std::nullopt;
  T Value;
  std::memcpy(&Value, Slice->bytes_begin(), sizeof(T));
  return Value;
}

} // namespace offload

#endif // OFFLOAD_IMAGE_BYTERANGE_H
