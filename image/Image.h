// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// An image as the library sees it, whatever its format. No reader needs a
// driver. Formats.h picks the reader.

#ifndef OFFLOAD_IMAGE_IMAGE_H
#define OFFLOAD_IMAGE_IMAGE_H

#include "image/KernelInfo.h"
#include "support/Error.h"

#include "llvm/Support/MemoryBuffer.h"

#include <map>

namespace offload {

/// The formats that one backend takes.
enum class ImageFamily : uint8_t { Host, NVIDIA, AMD, Intel };

/// What a device can run.
struct ImageTarget {
  ImageFamily Family = ImageFamily::Host;
  /// As in sm_90 or gfx90a:xnack-. It is also what bitcode is compiled for.
  std::string Processor;
  /// Whether the driver takes AMD's generic targets, or SPIR-V.
  bool TakesPortableCode = true;
};

template <typename T> using NameMap = std::map<std::string, T, std::less<>>;

struct ImageVariable {
  bool IsExported = false;
  std::optional<uint64_t> Size;
  /// Null if the image stores no bytes.
  const void *InitialValue = nullptr;
};

/// Each format's reader derives from it, with what its plugin needs besides.
/// One from Formats.h owns its bytes.
struct Image {
  Image() = default;
  Image(Image &&) = default;
  Image &operator=(Image &&) = default;
  virtual ~Image() = default;

  /// Both give aligned memory that lives as long as the image, with a NUL after
  /// it. The first is zeroed.
  Expected<llvm::MutableArrayRef<char>> allocate(size_t Size);
  Expected<StringRef> keepCopy(StringRef Original);

  /// What OL_PROGRAM_INFO_IMAGE_BASE gives.
  StringRef Bytes;
  /// What the driver is to load: the bytes, or what was unpacked from them.
  StringRef Code;
  /// As offload-compile names it: host, sm_90, compute_90, gfx90a or spirv64.
  std::string Target;
  /// Its container's `compile-opts` and `link-opts`, joined by a space.
  std::string BuildOptions;
  /// How well it suits the device that it was read for: higher is better.
  unsigned Rank = 0;
  /// Those that it defines and exports.
  std::vector<std::pair<std::string, KernelInfoTy>> Kernels;
  std::vector<std::string> Variables;
  /// Whether it may have constructors or destructors.
  bool HasLifeStages = false;
  /// It must be compiled first, and has no symbols. Target is its triple.
  bool IsBitcode = false;
  /// The images of one bundle share theirs.
  std::vector<std::shared_ptr<llvm::MemoryBuffer>> Storage;
};

/// \p Kind is "kernel" or "variable".
Error missingSymbol(const char *Kind, StringRef Name);

template <typename T>
Expected<const T &> findSymbol(const NameMap<T> &Symbols, const char *Kind,
                               StringRef Name) {
  auto Found = Symbols.find(std::string_view(Name));
  if (Found == Symbols.end())
    return missingSymbol(Kind, Name);
  return Found->second;
}

/// For a format that holds one image.
template <typename T> Expected<std::vector<T>> asList(Expected<T> Only) {
  std::vector<T> List(1);
  if (Error Err = std::move(Only).moveInto(List.front()))
    return Err;
  return List;
}

/// A reader's refusal, formatted as by llvm::formatv.
template <typename... Ts> Error badImage(const char *Format, Ts... Values) {
  return makeError(OL_ERRC_INVALID_BINARY, Format, std::move(Values)...);
}

} // namespace offload

#endif // OFFLOAD_IMAGE_IMAGE_H
