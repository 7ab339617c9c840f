// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Open files, for code that runs inside the application.

#ifndef OFFLOAD_COMPILER_MODULE_FILES_H
#define OFFLOAD_COMPILER_MODULE_FILES_H

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>
#include <utility>

namespace offload::compiler {

/// Failures leave their reason in errno.
class OpenFile {
public:
  /// Takes what open gives, also -1.
  explicit OpenFile(int Descriptor = -1) : Descriptor(Descriptor) {}
  OpenFile(OpenFile &&Other) noexcept
      : Descriptor(std::exchange(Other.Descriptor, -1)) {}
  ~OpenFile();

  /// Its descriptor is none of a standard stream, even if those are closed.
  static OpenFile inMemory();

  explicit operator bool() const { return Descriptor >= 0; }
  int get() const { return Descriptor; }

  // Neither moves the file's position.
  bool writeAt(uint64_t Offset, llvm::StringRef Bytes) const;
  std::optional<std::string> readAll() const;

private:
  int Descriptor;
};

template <typename T> llvm::StringRef bytesOf(const T &Value) {
  static_assert(std::has_unique_object_representations_v<T>);
  return {reinterpret_cast<const char *>(&Value), sizeof(T)};
}

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_MODULE_FILES_H
