// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// An image inside an archive or a string lies at any address.

#include "support/Images.h"
#include "support/Workspace.h"

#include <filesystem>

namespace offload::test {
namespace {

class UnalignedImages : public DeviceTest {
protected:
  /// What each function that takes an image makes of it.
  std::string answersFor(const char *Bytes, size_t Size) {
    std::string Answers;
    const auto Note = [&](ol_result_t Result) {
      Answers += Result ? Result->Details : "done";
      return !Result;
    };
    const auto NoteName = [](const olx_kernel_info_t *Kernel, void *Text) {
      *static_cast<std::string *>(Text) += Kernel->Name;
      return true;
    };
    Note(olxIterateImageKernels(Bytes, Size, NoteName, &Answers));
    std::vector<ol_device_handle_t> Suited;
    Note(olIterateCompatibleDevices(Bytes, Size, collect, &Suited));
    bool Valid = false;
    Note(olIsValidBinary(Device, Bytes, Size, &Valid));
    ol_program_handle_t Program = nullptr;
    if (Note(olCreateProgram(Context, Device, Bytes, Size, &Program))) {
      ++NumLoaded;
      std::vector<ol_symbol_handle_t> Kernels;
      must(olIterateSymbols(Program, OL_SYMBOL_KIND_KERNEL, collect, &Kernels));
      Answers += std::to_string(Kernels.size()) + " kernels";
      must(olDestroyProgram(Program));
    }
    return Answers + testing::PrintToString(Suited) + (Valid ? "valid" : "");
  }

  size_t NumLoaded = 0;
};

TEST_F(UnalignedImages, OfEveryFormatAreTakenLikeAlignedOnes) {
  for (const auto &File :
       std::filesystem::directory_iterator(programFolder() + "/images")) {
    const std::string Name = File.path().filename();
    // A container, each backend's plain image, nvcc's forms and HIP's bundles.
    if (!(Name.starts_with("Globals.") || Name.starts_with("Nvcc.") ||
          Name.ends_with(".bundle")))
      continue;
    const std::string Image = readImage(Name);
    const std::string Wanted = answersFor(Image.data(), Image.size());
    for (size_t Offset : {1, 2, 4}) {
      // No slack at the end, so that ASan sees an overrun.
      std::vector<char> Shifted(Offset + Image.size());
      std::ranges::copy(Image, &Shifted[Offset]);
      EXPECT_EQ(answersFor(&Shifted[Offset], Image.size()), Wanted)
          << Name << " at " << Offset;
    }
  }
  EXPECT_GE(NumLoaded, 8U);
}

} // namespace
} // namespace offload::test
