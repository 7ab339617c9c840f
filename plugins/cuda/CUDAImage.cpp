// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cuda/CUDAImage.h"

#include "common/ELFImage.h"

namespace offload {
namespace {

bool isCubin(StringRef Bytes) {
  return ELFImage::machineOf(Bytes) == llvm::ELF::EM_CUDA;
}

} // namespace

bool CUDAImage::recognizes(StringRef Bytes) {
  return isCubin(Bytes) || isFatbin(Bytes) || isPTX(Bytes);
}

Expected<CUDAImage> CUDAImage::read(StringRef Bytes, unsigned Capability) {
  if (isFatbin(Bytes))
    return readFatbin(Bytes, Capability);
  CUDAImage Image;
  if (Error Err = isCubin(Bytes) ? readCubin(Bytes, Capability, Image)
                                 : readPTX(Bytes, Capability, Image))
    return Err;
  return Image;
}

Expected<llvm::MutableArrayRef<char>> CUDAImage::allocate(size_t Size) {
  auto Buffer = llvm::WritableMemoryBuffer::getNewMemBuffer(Size);
  if (!Buffer)
    return makeError(OL_ERRC_OUT_OF_RESOURCES,
                     "there is no memory to unpack {0} bytes of the image",
                     Size);
  llvm::MutableArrayRef<char> Bytes = Buffer->getBuffer();
  Storage.push_back(std::move(Buffer));
  return Bytes;
}

} // namespace offload
