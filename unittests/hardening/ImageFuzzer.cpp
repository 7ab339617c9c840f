// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ImageFuzzer.h"

#include "image/CUDAImage.h"
#include "program/Reflection.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace offload::test {
namespace {

void require(bool Holds, const char *Rule) {
  if (Holds)
    return;
  std::fprintf(stderr, "a reader broke a rule: %s\n", Rule);
  std::abort();
}

void checkRefusal(const Error &Err) {
  require(llvm::is_contained({OL_ERRC_INVALID_BINARY, OL_ERRC_UNSUPPORTED,
                              OL_ERRC_OUT_OF_RESOURCES,
                              OL_ERRC_HOST_TOOL_NOT_FOUND},
                             codeOf(Err)),
          "a refusal has a code that olCreateProgram documents");
}

/// Launches copy arguments to these places.
void checkLayout(const KernelInfoTy &Kernel) {
  if (!Kernel.Params)
    return;
  uint64_t End = 0;
  for (const KernelParamTy &Param : *Kernel.Params) {
    require(Param.Offset >= End, "parameters are in order and do not overlap");
    End = uint64_t(Param.Offset) + Param.Size;
    require(End <= UINT32_MAX, "parameters end below 4 GiB");
  }
}

/// Loading takes another path than describing: it chooses among a fatbin's
/// images, and reads variables.
void readAsCUDA(StringRef Bytes) {
  if (!CUDAImage::recognizes(Bytes))
    return;
  Image Keeper;
  auto Best = CUDAImage::readSuitable(llvm::cantFail(Keeper.keepCopy(Bytes)),
                                      {ImageFamily::NVIDIA, "sm_90"});
  if (!Best) {
    Error Err = Best.takeError();
    checkRefusal(Err);
    return llvm::consumeError(std::move(Err));
  }
  for (const auto &[Name, Kernel] : Best->front().KernelsByName)
    checkLayout(Kernel.Info);
  for (const auto &[Name, Variable] : Best->front().VariablesByName)
    if (Variable.InitialValue && Variable.Size.value_or(0) > 0) {
      // The sanitizer checks both ends.
      const auto *Value =
          static_cast<const volatile char *>(Variable.InitialValue);
      [[maybe_unused]] int Sum =
          Value[0] + Value[Variable.Size.value_or(1) - 1];
    }
}

} // namespace

Expected<size_t> examineImage(StringRef Bytes) {
  readAsCUDA(Bytes);
  Expected<ImageList> Images = describeImages({}, Bytes);
  if (!Images) {
    Error Err = Images.takeError();
    checkRefusal(Err);
    return Err;
  }
  size_t Kernels = 0;
  for (const std::unique_ptr<Image> &Read : *Images)
    for (const auto &[Name, Kernel] : Read->Kernels) {
      checkLayout(Kernel);
      const KernelReflection Reflection(Name, Read->Target, Kernel);
      ++Kernels;
    }
  return Kernels;
}

} // namespace offload::test

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it so.
extern "C" int LLVMFuzzerTestOneInput(const char *Bytes, size_t Size) {
  llvm::consumeError(offload::test::examineImage({Bytes, Size}).takeError());
  return 0;
}
