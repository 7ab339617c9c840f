// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "image/Image.h"

namespace offload {

Expected<llvm::MutableArrayRef<char>> Image::allocate(size_t Size) {
  auto Buffer = llvm::WritableMemoryBuffer::getNewMemBuffer(Size);
  if (!Buffer)
    return makeError(OL_ERRC_OUT_OF_RESOURCES,
                     "there is no memory for {0} bytes of the image", Size);
  llvm::MutableArrayRef<char> Memory = Buffer->getBuffer();
  Storage.push_back(std::move(Buffer));
  return Memory;
}

Expected<StringRef> Image::keepCopy(StringRef Original) {
  Expected<llvm::MutableArrayRef<char>> Copy = allocate(Original.size());
  if (!Copy)
    return Copy.takeError();
  llvm::copy(Original, Copy->begin());
  return StringRef(Copy->data(), Copy->size());
}

Error missingSymbol(const char *Kind, StringRef Name) {
  return makeError(OL_ERRC_NOT_FOUND, "the program has no {0} '{1}'", Kind,
                   Name);
}

} // namespace offload
