// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The readers of SPIR-V and of native binaries, without a driver.

#include "image/IntelImage.h"
#include "support/Images.h"

#include "llvm/BinaryFormat/ELF.h"

#include <gmock/gmock.h>

#include <random>

namespace offload {
namespace {

using testing::ElementsAre;
using Words = std::vector<uint32_t>;

/// A module whose one kernel, k, is the function 1.
class Assembly {
public:
  Assembly() {
    add(spv::OpMemoryModel,
        {spv::AddressingModelPhysical64, spv::MemoryModelOpenCL});
    add(spv::OpEntryPoint, {spv::ExecutionModelKernel, 1}, "k");
  }

  void add(spv::Op Opcode, Words Operands, StringRef Text = "") {
    if (!Text.empty()) {
      const size_t Start = Operands.size();
      Operands.resize(Start + Text.size() / 4 + 1);
      llvm::copy(Text, reinterpret_cast<char *>(&Operands[Start]));
    }
    Code.push_back((Operands.size() + 1) << spv::WordCountShift | Opcode);
    llvm::append_range(Code, Operands);
  }

  /// Parameters get the ids from 100 on.
  spirv::Module finish(const Words &ParamTypes) {
    add(spv::OpFunction, {0, 1, 0, 0});
    for (auto [Index, Type] : llvm::enumerate(ParamTypes))
      add(spv::OpFunctionParameter, {Type, uint32_t(100 + Index)});
    add(spv::OpLabel, {99});
    add(spv::OpFunctionEnd, {});
    return llvm::cantFail(spirv::Module::read(
        {reinterpret_cast<const char *>(Code.data()), 4 * Code.size()}));
  }

private:
  Words Code = {spv::MagicNumber, 0x10400, 0, 200, 0};
};

auto param(uint32_t Offset, uint32_t Size, olx_param_kind_t Kind) {
  return testing::FieldsAre(Offset, Size, Kind);
}

TEST(SPIRV, LaysOutVectorsPackedStructsAndImages) {
  enum : uint32_t {
    Byte = 2,
    Int,
    Int3,
    Packed,
    ToPacked,
    ToLocal,
    Image,
    Group
  };
  Assembly Module;
  Module.add(spv::OpDecorate, {Packed, spv::DecorationCPacked});
  Module.add(spv::OpDecorate, {Group, spv::DecorationFuncParamAttr,
                               spv::FunctionParameterAttributeByVal});
  Module.add(spv::OpGroupDecorate, {Group, 101});
  Module.add(spv::OpTypeInt, {Byte, 8, 0});
  Module.add(spv::OpTypeInt, {Int, 32, 0});
  Module.add(spv::OpTypeVector, {Int3, Int, 3});
  Module.add(spv::OpTypeStruct, {Packed, Byte, Int});
  Module.add(spv::OpTypePointer, {ToPacked, spv::StorageClassFunction, Packed});
  Module.add(spv::OpTypePointer, {ToLocal, spv::StorageClassWorkgroup, Int});
  Module.add(spv::OpTypeImage, {Image, 0, spv::Dim2D, 0, 0, 0, 0, 0,
                                spv::AccessQualifierWriteOnly});
  const KernelInfoTy Info =
      Module.finish({Byte, ToPacked, Int3, ToLocal, Image})
          .Kernels.at("k")
          .Info;
  EXPECT_THAT(*Info.Params,
              ElementsAre(param(0, 1, OLX_PARAM_KIND_VALUE),
                          param(1, 5, OLX_PARAM_KIND_VALUE),
                          param(16, 16, OLX_PARAM_KIND_VALUE),
                          param(32, 8, OLX_PARAM_KIND_GROUP_LOCAL),
                          param(40, 8, OLX_PARAM_KIND_VALUE)));
  EXPECT_EQ(Info.ParamDetails[4].Access, OLX_ACCESS_WRITE_ONLY);
  EXPECT_FALSE(Info.ParamDetails[0].Qualifiers);
}

TEST(SPIRV, ReadsTheKhronosTranslatorsRecords) {
  enum : uint32_t { Int = 2, ToGlobal };
  Assembly Module;
  Module.add(spv::OpExecutionMode,
             {1, spv::ExecutionModeMaxWorkgroupSizeINTEL, 8, 4, 2});
  Module.add(spv::OpString, {10}, "kernel_arg_type.k.Pair<int,int>*,uint,");
  Module.add(spv::OpString, {11}, "kernel_arg_type_qual.k.restrict const,,");
  Module.add(spv::OpName, {100}, "Pairs");
  Module.add(spv::OpTypeInt, {Int, 32, 0});
  Module.add(spv::OpTypePointer,
             {ToGlobal, spv::StorageClassCrossWorkgroup, Int});
  const KernelInfoTy Info = Module.finish({ToGlobal, Int}).Kernels.at("k").Info;
  EXPECT_EQ(Info.MaxGroupSize, 64U);
  EXPECT_THAT(
      Info.ParamDetails,
      ElementsAre(
          testing::FieldsAre("Pairs", "Pair<int,int>*",
                             OLX_ADDRESS_SPACE_GLOBAL, OLX_ACCESS_NONE,
                             OLX_QUALIFIER_CONST | OLX_QUALIFIER_RESTRICT),
          testing::FieldsAre("", "uint", OLX_ADDRESS_SPACE_PRIVATE,
                             OLX_ACCESS_NONE, 0U)));
}

TEST(SPIRV, SpellsOutConstantsWithTheirPaddingButNotOnesThatHoldThemselves) {
  enum : uint32_t { Byte = 2, Short, Both, One, Two, Whole, Endless };
  Assembly Module;
  Module.add(spv::OpTypeInt, {Byte, 8, 0});
  Module.add(spv::OpTypeInt, {Short, 16, 0});
  Module.add(spv::OpTypeStruct, {Both, Byte, Short});
  Module.add(spv::OpConstant, {Byte, One, 1});
  Module.add(spv::OpConstant, {Short, Two, 0x302});
  Module.add(spv::OpConstantComposite, {Both, Whole, One, Two});
  Module.add(spv::OpConstantComposite, {Both, Endless, Endless});
  const spirv::Module Read = Module.finish({});
  EXPECT_THAT(Read.Types.bytesOf(Whole), ElementsAre(1, 0, 2, 3));
  EXPECT_THAT(Read.Types.bytesOf(Endless), ElementsAre());
}

TEST(SPIRV, HidesWhatOffloadCompileAddsAndCountsEachKernelsOwnMemory) {
  const std::string Code = test::readImage("Language.spv");
  const spirv::Module Read = llvm::cantFail(spirv::Module::read(Code));
  const spirv::Module::Kernel &Traps = Read.Kernels.at("trapIfZero");
  EXPECT_TRUE(Traps.TakesTrapWord);
  EXPECT_EQ(Traps.Info.Params->size(), 1U);
  EXPECT_EQ(Traps.Info.StaticGroupMemory, 0U);
  EXPECT_EQ(Read.Kernels.at("addInEveryAddressSpace").Info.StaticGroupMemory,
            256U);
}

TEST(SPIRV, IsRefusedOrReadWhateverIsDoneToIt) {
  const std::string Code = test::readImage("Language.spv");
  std::mt19937 Random(Code.size());
  size_t NumRefused = 0;
  for (int Round = 0; Round < 300; ++Round) {
    Words Damaged(Code.size() / 4);
    llvm::copy(Code, reinterpret_cast<char *>(Damaged.data()));
    const uint32_t Others[] = {0, UINT32_MAX, uint32_t(Random() % 200)};
    for (int Blow = 0; Blow < 3; ++Blow)
      Damaged[1 + Random() % (Damaged.size() / 3)] = Others[Random() % 3];
    Expected<IntelImage> Read = IntelImage::read(
        {reinterpret_cast<const char *>(Damaged.data()), Code.size()});
    if (!Read) {
      EXPECT_EQ(takeDetails(Read.takeError()).Code, OL_ERRC_INVALID_BINARY);
      ++NumRefused;
      continue;
    }
    for (const spirv::Module::Variable &Each : Read->Source->Variables)
      Read->Source->Types.bytesOf(Each.Initializer);
  }
  EXPECT_GT(NumRefused, 0U);
}

TEST(NativeBinary, IsFoundInAnArchiveWithItsSpirv) {
  const auto Member = [](const std::string &Bytes) {
    return llvm::formatv("{0,-48}{1,-10}`\n", "name/", Bytes.size()).str() +
           Bytes;
  };
  llvm::ELF::Elf64_Ehdr Header = {{0x7F, 'E', 'L', 'F', llvm::ELF::ELFCLASS64,
                                   llvm::ELF::ELFDATA2LSB,
                                   llvm::ELF::EV_CURRENT},
                                  llvm::ELF::ET_REL,
                                  llvm::ELF::EM_INTELGT};
  Header.e_ehsize = sizeof(Header);
  const std::string Source = Member(test::readImage("Language.spv"));
  const std::string Archive =
      "!<arch>\n" + Source +
      Member({reinterpret_cast<const char *>(&Header), sizeof(Header)});
  EXPECT_FALSE(IntelImage::recognizes("!<arch>\n" + Source));
  EXPECT_FALSE(IntelImage::recognizes(StringRef(Archive).drop_back()));
  ASSERT_TRUE(IntelImage::recognizes(Archive));
  const IntelImage Read = llvm::cantFail(IntelImage::read(Archive));
  EXPECT_TRUE(Read.IsNative);
  EXPECT_EQ(Read.VariablesByName.at("First").Size, 16U);
}

} // namespace
} // namespace offload
