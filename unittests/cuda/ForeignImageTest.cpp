// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Images.h"
#include "support/Workspace.h"

namespace offload::test {
namespace {

/// The images are for sm_90, except where their names say otherwise.
class ForeignImages : public DeviceTest {
protected:
  bool isValid(std::string_view Image) {
    bool Valid = false;
    must(olIsValidBinary(Device, Image.data(), Image.size(), &Valid));
    return Valid;
  }

  void expectRuns(std::string_view Image) {
    EXPECT_TRUE(isValid(Image));
    ol_program_handle_t Program = load(Image);
    ol_symbol_handle_t Kernel = symbol(Program, "reverseAndScale");
    uint32_t *In = shared(64), *Out = shared(64);
    std::ranges::copy(sequence(64), In);
    ASSERT_OK(launch(Queue, Kernel, OneGroup, short{2}, In, Out));
    EXPECT_EQ(read(Out, 64), sequence(64, 1000 + 2 * 63, -2));

    EXPECT_FAILS(launch(Queue, Kernel, OneGroup, 2, In, Out), INVALID_ARGUMENT);
    EXPECT_FAILS(launch(Queue, Kernel, line(1, 65), short{2}, In, Out),
                 INVALID_ARGUMENT, "reverseAndScale");
    EXPECT_EQ(ask<uint32_t>(olGetSymbolInfo, Kernel,
                            OL_SYMBOL_INFO_KERNEL_STATIC_BLOCK_MEM_SIZE),
              256U);
    ol_symbol_handle_t Bias =
        symbol(Program, "Bias", OL_SYMBOL_KIND_GLOBAL_VARIABLE);
    EXPECT_EQ(read(ask<uint32_t *>(olGetSymbolInfo, Bias,
                                   OL_SYMBOL_INFO_GLOBAL_VARIABLE_ADDRESS),
                   1)[0],
              1000U);
    ASSERT_OK(olDestroyProgram(Program));
  }

  void expectRefused(std::string_view Image, const std::string &Reason = "") {
    ol_program_handle_t Program = nullptr;
    EXPECT_FAILS(tryLoad(Image, &Program), INVALID_BINARY, Reason);
    EXPECT_FALSE(isValid(Image));
  }

  static std::string replaced(std::string Text, const std::string &Old,
                              const std::string &New) {
    EXPECT_NE(Text.find(Old), std::string::npos) << Old;
    for (size_t At = 0; (At = Text.find(Old, At)) != std::string::npos;
         At += New.size())
      Text.replace(At, Old.size(), New);
    return Text;
  }

  /// For sm_80, and without a final NUL.
  const std::string Ptx = readImage("Nvcc.ptx");
};

TEST_F(ForeignImages, CubinsRun) {
  for (const char *Name : {"Nvcc.sm_90.cubin", "Nvcc.sm_90a.cubin"}) {
    SCOPED_TRACE(Name);
    expectRuns(readImage(Name));
  }
}

TEST_F(ForeignImages, FatbinsRunCompressedOrNot) {
  for (const char *Name : {"Nvcc.plain.fatbin", "Nvcc.compressed.fatbin",
#if NVCC_VERSION >= 12008
                           "Nvcc.lz4.fatbin",
#endif
                           "Nvcc.text.fatbin"}) {
    SCOPED_TRACE(Name);
    expectRuns(readImage(Name));
  }
  EXPECT_LT(readImage("Nvcc.compressed.fatbin").size(),
            readImage("Nvcc.plain.fatbin").size());
}

TEST_F(ForeignImages, PtxRunsHoweverItIsFramed) {
  for (const std::string &Text :
       {Ptx, Ptx + '\0', Ptx.substr(0, Ptx.rfind('}') + 1),
        replaced(Ptx, "\n", "\r\n"), "\xEF\xBB\xBF" + Ptx,
        "// caf\xC3\xA9\n" + Ptx, "\n \t\r\n\n" + Ptx,
        "/* .version 1.0\n*/" + Ptx, Ptx.substr(Ptx.find(".version")),
        Ptx + "// the end", "\xEF\xBB\xBF\r\n" + replaced(Ptx, "\n", " \r\n"),
        "/*" + std::string(100 * KiB, '*') + "*/" + Ptx})
    expectRuns(Text);
}

TEST_F(ForeignImages, RequiredGroupShapeIsEnforced) {
  const std::string Text = replaced(Ptx, ".maxntid", ".reqntid");
  expectRuns(Text);
  uint32_t *Words = shared(64);
  for (const Grid &Shape : {line(1, 32), Grid{2, {1, 1, 1}, {32, 2, 1}}})
    EXPECT_FAILS(launch(Queue, symbol(load(Text), "reverseAndScale"), Shape,
                        short{2}, Words, Words),
                 INVALID_ARGUMENT, "reverseAndScale", "64");
}

TEST_F(ForeignImages, BrokenPtxGivesTheCompilersLog) {
  ol_program_handle_t Program = nullptr;
  EXPECT_FAILS(tryLoad(replaced(Ptx, "%tid.x", "%misspelt"), &Program),
               INVALID_BINARY, "CUDA_ERROR_INVALID_PTX", "%misspelt");
  expectWorking();
}

TEST_F(ForeignImages, OtherArchitecturesAreRefusedByName) {
  expectRefused(readImage("Nvcc.sm_80.cubin"), "sm_80");
  expectRefused(readImage("Nvcc.sm_80.fatbin"), "sm_80");
  expectRefused(replaced(Ptx, "sm_80", "sm_100"), "sm_100");
#if NVCC_VERSION >= 12008
  expectRefused(readImage("Nvcc.sm_100.cubin"), "sm_100");
#endif
}

TEST_F(ForeignImages, CutOffMachineCodeIsRefused) {
  for (const char *Name : {"Nvcc.sm_90.cubin", "Nvcc.compressed.fatbin"}) {
    const std::string Image = readImage(Name);
    for (size_t Missing = 1; Missing < Image.size(); Missing += 29) {
      SCOPED_TRACE(Name + (" less " + std::to_string(Missing)));
      expectRefused(Image.substr(0, Image.size() - Missing));
    }
  }
  expectWorking();
}

} // namespace
} // namespace offload::test
