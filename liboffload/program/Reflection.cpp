// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "program/Reflection.h"

#include "common/PluginInterface.h"
#include "program/CompilerModule.h"

namespace offload {
namespace {

constexpr int NotKnown = -1;

const char *textOrNull(const std::string &Text) {
  return Text.empty() ? nullptr : Text.c_str();
}

/// As the first plugin for which it compiles does. Gives nothing if no plugin
/// takes it.
Expected<ImageList> describeBitcode(const Settings &Config,
                                    const Image &Bitcode) {
  // Not the runtime's, which olInit may have limited.
  llvm::SmallVector<ImageFamily> Families;
  for (const std::unique_ptr<GenericPluginTy> &Plugin : createPlugins(Config))
    if (bitcodeProduct(Bitcode.Target, Plugin->Info.Family))
      Families.push_back(Plugin->Info.Family);
  ImageList Images;
  if (Families.empty())
    return Images;
  Expected<CompilerModule> Compiler = CompilerModule::open();
  if (!Compiler)
    return Compiler.takeError();
  Error First = Error::success();
  for (ImageFamily Family : Families)
    if (Images.empty())
      keepFirst(First, Compiler->compile(
                           Config, Bitcode, {Family}, [&](StringRef Product) {
                             return readImages(Product).moveInto(Images);
                           }));
  if (Images.empty() && First)
    return First;
  llvm::consumeError(std::move(First));
  return Images;
}

} // namespace

KernelReflection::KernelReflection(const std::string &Name,
                                   const std::string &Target,
                                   const KernelInfoTy &Info) {
  for (size_t I = 0; Info.Params && I < Info.Params->size(); ++I) {
    const KernelParamTy &Param = (*Info.Params)[I];
    olx_param_info_t &Listed = Params.emplace_back();
    Listed = {.Size = sizeof(Listed),
              .ArgSize = Param.Size,
              .Offset = Param.Offset,
              .Kind = Param.Kind,
              .Qualifiers = NotKnown};
    if (I >= Info.ParamDetails.size())
      continue;
    const ParamDetailsTy &Details = Info.ParamDetails[I];
    Listed.Name = textOrNull(Details.Name);
    Listed.TypeName = textOrNull(Details.TypeName);
    Listed.AddressSpace = Details.AddressSpace;
    Listed.Access = Details.Access;
    if (Details.Qualifiers)
      Listed.Qualifiers = int32_t(*Details.Qualifiers);
  }
  for (const olx_param_info_t &Param : Params)
    Pointers.push_back(&Param);

  auto Known = [](bool IsKnown, uint64_t Number) {
    return IsKnown ? int64_t(Number) : NotKnown;
  };
  Public = {sizeof(Public),
            Name.c_str(),
            Target.c_str(),
            Pointers.data(),
            Known(Info.Params.has_value(), Params.size()),
            Known(Info.MaxGroupSize != 0, Info.MaxGroupSize),
            Known(Info.KnowsStaticGroupMemory, Info.StaticGroupMemory),
            Known(Info.Registers.has_value(), Info.Registers.value_or(0)),
            Info.RequiredGroupShape.value_or(ol_dimensions_t{})};
}

Expected<ImageList> describeImages(const Settings &Config, StringRef Bytes) {
  Expected<ImageList> Images = readImages(Bytes);
  if (!Images)
    return Images;
  ImageList Described;
  std::optional<OffloadError> NotCompiled;
  for (std::unique_ptr<Image> &Read : *Images) {
    ImageList Found;
    if (!Read->IsBitcode) {
      Found.push_back(std::move(Read));
    } else if (Error Err = describeBitcode(Config, *Read).moveInto(Found)) {
      if (codeOf(Err) == OL_ERRC_INVALID_BINARY)
        return Err;
      NotCompiled = takeDetails(std::move(Err));
    }
    llvm::move(Found, std::back_inserter(Described));
  }
  if (!Described.empty())
    return Described;
  if (NotCompiled)
    return llvm::make_error<OffloadError>(*NotCompiled);
  return badImage(
      "the image is in no format that this library's backends know");
}

} // namespace offload
