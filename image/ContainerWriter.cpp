// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Only offload-compile has this, since it needs more of LLVM.

#include "image/ImageContainer.h"

#include "llvm/Object/OffloadBinary.h"

namespace offload {

std::string packImage(const ContainedImage &Packed, uint16_t Kind,
                      size_t NumImages) {
  const std::string Version = std::to_string(ContainerFormat);
  const std::string Count = std::to_string(NumImages);
  llvm::object::OffloadBinary::OffloadingImage Record;
  Record.TheImageKind = llvm::object::ImageKind(Kind);
  Record.StringData["triple"] = Packed.Triple;
  Record.StringData["arch"] = Packed.Architecture;
  Record.StringData[ContainerFormatKey] = Version;
  Record.StringData[ContainerCountKey] = Count;
  Record.Image = llvm::MemoryBuffer::getMemBuffer(Packed.Bytes);
  return llvm::object::OffloadBinary::write(Record).str().str();
}

} // namespace offload
