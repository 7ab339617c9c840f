// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cuda/CUDAImage.h"

#include "common/ELFImage.h"
#include "common/ParamRecords.h"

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

Expected<std::vector<ImageInfoTy>> CUDAImage::describe(StringRef Bytes) {
  std::vector<CUDAImage> Images;
  if (Error Err = isFatbin(Bytes)
                      ? readWholeFatbin(Bytes).moveInto(Images)
                      : read(Bytes, AnyGPU).moveInto(Images.emplace_back()))
    return Err;
  std::vector<ImageInfoTy> Described;
  for (const CUDAImage &Image : Images) {
    ImageInfoTy &Info = Described.emplace_back(ImageInfoTy{Image.Target});
    for (const auto &[Name, Kernel] : Image.Kernels)
      if (Kernel.IsExported && !isCompilersOwn(Name))
        Info.Kernels.emplace_back(Name, Kernel.Info);
  }
  return Described;
}

Error CUDAImage::applyParamRecords() {
  auto Found = Variables.extract(ParamRecordsVariable.str());
  if (!Found || !Found.mapped().InitialValue || !Found.mapped().Size)
    return Error::success();
  return readParamRecords(
      {static_cast<const char *>(Found.mapped().InitialValue),
       *Found.mapped().Size},
      [&](StringRef Name) {
        auto Named = Kernels.find(Name.str());
        return Named == Kernels.end() ? nullptr : &Named->second.Info;
      });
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
