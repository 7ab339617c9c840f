// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A checked view of an ELF image, over LLVM's reader.

#ifndef OFFLOAD_IMAGE_ELFIMAGE_H
#define OFFLOAD_IMAGE_ELFIMAGE_H

#include "image/Image.h"

#include "llvm/BinaryFormat/ELF.h"

namespace offload {

/// Points into the bytes that it was read from.
struct ELFImage {
  struct Section {
    StringRef Name;
    StringRef Bytes; ///< Empty if the file stores none.
    uint64_t Size;
  };

  /// A defined function or variable.
  struct Symbol {
    ImageVariable asVariable() const {
      return {IsExported, Size, Bytes.empty() ? nullptr : Bytes.data()};
    }

    StringRef Name;
    bool IsFunction;
    bool IsExported; ///< Global or weak, and not hidden.
    uint8_t Other;   ///< st_other, where vendors keep flags.
    uint64_t Size;
    StringRef Bytes; ///< Empty if the file stores none.
    uint32_t Index;  ///< In its table.
  };

  /// The e_machine of anything that starts like an ELF file.
  static std::optional<uint16_t> machineOf(StringRef Bytes);

  /// Takes untrusted, 8-byte aligned bytes. Gives INVALID_BINARY unless they
  /// are 64-bit little-endian ELF whose tables, sections, segments and symbols
  /// all lie within them.
  static Expected<ELFImage> read(StringRef Bytes);

  const Section *findSection(StringRef Name) const;

  llvm::ELF::Elf64_Ehdr Header;
  std::vector<Section> Sections;
  /// From the dynamic symbol table if there is one, else from the static one.
  std::vector<Symbol> Symbols;
};

} // namespace offload

#endif // OFFLOAD_IMAGE_ELFIMAGE_H
