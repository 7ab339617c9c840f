// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "core/Reflection.h"

#include "common/ImageContainer.h"
#include "core/CompilerModule.h"
#include "core/ImageChoice.h"

namespace offload {
namespace {

constexpr int NotKnown = -1;

const char *textOrNull(const std::string &Text) {
  return Text.empty() ? nullptr : Text.c_str();
}

/// As the first plugin for which it compiles does. Gives nothing if no plugin
/// takes it.
Expected<std::vector<ImageInfoTy>>
describeBitcode(const Settings &Config,
                ArrayRef<std::unique_ptr<GenericPluginTy>> Plugins,
                StringRef Bytes) {
  Expected<Bitcode> Source = Bitcode::read(Bytes);
  if (!Source)
    return Source.takeError();
  Error First = Error::success();
  for (const std::unique_ptr<GenericPluginTy> &Plugin : Plugins) {
    if (!takesBitcode(*Plugin, *Source))
      continue;
    Expected<CompilerModule> Compiler = CompilerModule::open();
    auto Image = Compiler ? Compiler->compile(Config, Bytes, *Plugin, "")
                          : Compiler.takeError();
    if (Image) {
      llvm::consumeError(std::move(First));
      return Plugin->describeImage((*Image)->getBuffer());
    }
    keepFirst(First, Image.takeError());
  }
  if (First)
    return First;
  return std::vector<ImageInfoTy>();
}

} // namespace

KernelReflection::KernelReflection(const std::string &Name,
                                   const std::string &Target,
                                   const KernelInfoTy &Info) {
  for (size_t I = 0; Info.Params && I < Info.Params->size(); ++I) {
    const KernelParamTy &Param = (*Info.Params)[I];
    olx_param_info_t &Made = Params.emplace_back();
    Made = {.Size = sizeof(Made),
            .ArgSize = Param.Size,
            .Offset = Param.Offset,
            .Kind = Param.Kind,
            .Qualifiers = NotKnown};
    if (I >= Info.ParamDetails.size())
      continue;
    const ParamDetailsTy &Details = Info.ParamDetails[I];
    Made.Name = textOrNull(Details.Name);
    Made.TypeName = textOrNull(Details.TypeName);
    Made.AddressSpace = Details.AddressSpace;
    Made.Access = Details.Access;
    if (Details.Qualifiers)
      Made.Qualifiers = int32_t(*Details.Qualifiers);
  }
  for (const olx_param_info_t &Each : Params)
    Pointers.push_back(&Each);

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

Expected<std::vector<ImageInfoTy>> describeImages(const Settings &Config,
                                                  StringRef Bytes) {
  Expected<std::vector<ContainedImage>> Images = unpackImages(Bytes);
  if (!Images)
    return Images.takeError();
  // Not the runtime's, which olInit may have limited.
  auto Plugins = createPlugins(Config);
  std::vector<ImageInfoTy> Described;
  bool KnowsAny = false;
  std::optional<OffloadError> NotCompiled;
  for (const ContainedImage &Image : *Images) {
    if (Bitcode::recognizes(Image.Bytes)) {
      std::vector<ImageInfoTy> Found;
      if (Error Err =
              describeBitcode(Config, Plugins, Image.Bytes).moveInto(Found)) {
        if (codeOf(Err) == OL_ERRC_INVALID_BINARY)
          return Err;
        NotCompiled = takeDetails(std::move(Err));
      }
      KnowsAny |= !Found.empty();
      llvm::move(Found, std::back_inserter(Described));
      continue;
    }
    auto Reader = llvm::find_if(
        Plugins, [&](auto &Each) { return Each->recognizes(Image.Bytes); });
    if (Reader == Plugins.end())
      continue;
    KnowsAny = true;
    auto Copy = copyImage(Image.Bytes);
    if (!Copy)
      return Copy.takeError();
    auto Found = (*Reader)->describeImage((*Copy)->getBuffer());
    if (!Found)
      return Found.takeError();
    llvm::move(*Found, std::back_inserter(Described));
  }
  if (!KnowsAny && NotCompiled)
    return llvm::make_error<OffloadError>(*NotCompiled);
  if (!KnowsAny)
    return makeError(OL_ERRC_INVALID_BINARY,
                     "the image is in no format that this library's backends "
                     "know");
  return Described;
}

} // namespace offload
