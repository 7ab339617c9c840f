// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "images/ImageBuilder.h"

#include "image/ImageContainer.h"
#include "neutral/Operations.h"
#include "targets/amdgpu/AMDGPU.h"
#include "targets/host/Host.h"
#include "targets/ptx/PTX.h"
#include "targets/spirv/SPIRV.h"

#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/Object/OffloadBinary.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;

namespace offload::compiler {
namespace {

/// What the target amdgpu stands for. Runtimes before ROCm 6.4 load no generic
/// code, so the GPUs that are common there are named too.
constexpr StringRef AMDGPUFamilies[] = {
    "gfx9-generic", "gfx906",        "gfx908",          "gfx90a",
    "gfx942",       "gfx950",        "gfx10-1-generic", "gfx10-3-generic",
    "gfx1030",      "gfx11-generic", "gfx1100",         "gfx1101",
    "gfx12-generic"};

object::ImageKind recordKindOf(Format Kind) {
  if (Kind == Format::Host || Kind == Format::CodeObject ||
      Kind == Format::SPIRV)
    return object::IMG_Object;
  return Kind == Format::PTX ? object::IMG_PTX : object::IMG_Cubin;
}

std::string tripleOf(Format Kind) {
  if (Kind == Format::Host)
    return hostTriple();
  if (Kind == Format::SPIRV)
    return SPIRVTriple.str();
  return (Kind == Format::CodeObject ? AMDGPUTriple : NeutralTriple).str();
}

} // namespace

Expected<Target> Target::parse(StringRef Name) {
  if (Name == "host")
    return Target{Name.str(), Format::Host};
  if (Name == "spirv64")
    return Target{Name.str(), Format::SPIRV, {Dialect::Intel}};
  if (isAMDGPUTarget(Name))
    return Target{Name.str(),
                  Format::CodeObject,
                  {.Vendor = Dialect::AMD,
                   .Processor = Name.str(),
                   .CodeObjectVersion = codeObjectVersion(Name)}};
  StringRef Rest = Name;
  const bool IsPortable = Rest.consume_front("compute_");
  const std::string Processor = IsPortable ? "sm_" + Rest.str() : Name.str();
  const std::optional<unsigned> Version =
      expectedToOptional(oldestPTXVersion(Processor));
  if (!Version)
    return createStringError(
        "unknown target '" + Name +
        "'; there are host, sm_NN, compute_NN, gfxNNN, amdgpu and spirv64");
  // ptxas takes no more than line numbers with optimised code.
  return Target{
      Name.str(),
      IsPortable ? Format::PTX : Format::Cubin,
      {.Processor = Processor, .PTXVersion = *Version, .WantsLinesOnly = true}};
}

Expected<std::vector<Target>> Target::parseAll(ArrayRef<std::string> Names) {
  std::vector<Target> Targets;
  for (const StringRef Given : Names)
    for (const StringRef Name :
         Given == "amdgpu" ? ArrayRef(AMDGPUFamilies) : ArrayRef(Given)) {
      if (any_of(Targets, [&](const Target &T) { return T.Name == Name; }))
        continue;
      Expected<Target> Parsed = parse(Name);
      if (!Parsed)
        return Parsed.takeError();
      Targets.push_back(std::move(*Parsed));
    }
  return Targets;
}

Error ImageBuilder::addBitcode(const Target &For, Module &M) {
  if (For.Product == Format::CodeObject)
    if (Error Err = convertToAMDGCN(M, For.Source.Processor))
      return Err;
  if (!Options.Debug)
    StripDebugInfo(M);
  raw_string_ostream Stream(
      Images.emplace_back(Image{Format::Bitcode, For.Source.Processor}).Bytes);
  WriteBitcodeToFile(M, Stream);
  return Error::success();
}

Error ImageBuilder::addFile(Format Kind, StringRef Architecture,
                            StringRef Path) {
  Expected<std::string> Bytes = readFile(Path);
  if (!Bytes)
    return Bytes.takeError();
  Images.push_back({Kind, Architecture.str(), std::move(*Bytes)});
  return Error::success();
}

Error ImageBuilder::addHostImage(Module &M) {
  Expected<std::string> Object = compileForHost(
      M, {.OptLevel = Options.OptLevel, .Note = [&](const std::string &Text) {
            WithColor::note(errs(), Options.Tool) << Text << "\n";
          }});
  if (!Object)
    return Object.takeError();
  std::string Input = Scratch.file("host.o");
  std::string Output = Scratch.file("host.so");
  if (Error Err = writeFile(Input, *Object))
    return Err;
  std::vector<std::string> Command = {
      Tools.Clang, "-shared", "-nostartfiles", "-static-libgcc",
      "-Wl,-Bsymbolic,--as-needed,-z,defs,-z,noexecstack,--build-id=none"};
  append_values(Command, Input, "-lm", "-o", Output);
  if (!Tools.Lld.empty())
    Command.push_back("--ld-path=" + Tools.Lld);
  if (Error Err = runProgram(Command))
    return Err;
  return addFile(Format::Host, "", Output);
}

Error ImageBuilder::addCodeObject(const Target &For, Module &M) {
  if (Tools.Lld.empty())
    return createStringError("ld.lld was not found beside " + Tools.Clang +
                             "; install lld 22");
  Expected<std::string> Object =
      compileForAMDGPU(M, {For.Source.Processor, Options.OptLevel, Tools.OCML});
  if (!Object)
    return Object.takeError();
  std::string Input = Scratch.file("kernels.o");
  std::string Output = Scratch.file("kernels.hsaco");
  if (Error Err = writeFile(Input, *Object))
    return Err;
  if (Error Err = runProgram(
          {Tools.Lld, "-shared", "--no-undefined", Input, "-o", Output}))
    return Err;
  return addFile(Format::CodeObject, For.Source.Processor, Output);
}

Error ImageBuilder::addCubin(const Target &For, StringRef PTX) {
  bool Required = Options.Emit == Format::Cubin;
  if (Tools.Ptxas.empty())
    return Required ? createStringError("ptxas was not found; install the CUDA "
                                        "toolkit, or name it with --ptxas")
                    : Error::success();
  std::string Input = Scratch.file("kernels.ptx");
  std::string Output = Scratch.file("kernels.cubin");
  std::string LogPath = Scratch.file(For.Name + ".log");
  if (Error Err = writeFile(Input, PTX))
    return Err;
  std::vector<std::string> Command = {Tools.Ptxas,
                                      "-arch=" + For.Source.Processor,
                                      Options.OptLevel == 0 ? "-O0" : "-O3"};
  append_values(Command, Input, "-o", Output);
  if (Options.Debug)
    Command.emplace_back("-lineinfo");
  Error Failure = runProgram(Command, LogPath);

  std::string Log = expectedToOptional(readFile(LogPath)).value_or("");
  if (Failure && !Required &&
      (StringRef(Log).contains("for option 'gpu-name'") ||
       StringRef(Log).contains("Unsupported .version"))) {
    consumeError(std::move(Failure));
    WithColor::warning(errs(), Options.Tool)
        << Tools.Ptxas << " does not know " << For.Name
        << ", so the image has only PTX for it\n";
    return Error::success();
  }
  errs() << Log;
  if (Failure)
    return Failure;
  return addFile(Format::Cubin, For.Source.Processor, Output);
}

Error ImageBuilder::add(const Target &For, Module &M) {
  if (Options.Emit == Format::Bitcode)
    return addBitcode(For, M);
  if (For.Product == Format::Host)
    return addHostImage(M);
  if (For.Product == Format::CodeObject)
    return addCodeObject(For, M);
  if (For.Product == Format::SPIRV) {
    Expected<std::string> Words = compileToSPIRV(M, Options.OptLevel);
    if (Words)
      Images.push_back({Format::SPIRV, "", std::move(*Words)});
    return Words.takeError();
  }

  Expected<std::string> PTX =
      compileToPTX(M, {For.Source.Processor, For.Source.PTXVersion,
                       Options.OptLevel, Tools.Libdevice});
  if (!PTX)
    return PTX.takeError();
  Images.push_back({Format::PTX, For.Source.Processor, *PTX});
  if (For.Product == Format::PTX || Options.Emit == Format::PTX)
    return Error::success();
  return addCubin(For, *PTX);
}

std::string ImageBuilder::output() const {
  if (Options.Emit != Format::Container)
    return Images.back().Bytes;

  std::string Container;
  for (const Image &Each : Images)
    Container += packImage({Each.Bytes, tripleOf(Each.Kind), Each.Architecture},
                           recordKindOf(Each.Kind), Images.size());
  return Container;
}

} // namespace offload::compiler
