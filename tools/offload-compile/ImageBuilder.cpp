// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ImageBuilder.h"

#include "AMDGPU.h"
#include "Compiler.h"
#include "KernelMetadata.h"
#include "SPIRV.h"
#include "common/ImageContainer.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Object/OffloadBinary.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;

namespace offload::compiler {
namespace {

constexpr StringRef GPUTriple = "nvptx64-nvidia-cuda";
/// The GPU whose operations the host has.
constexpr StringRef HostAsGPU = "sm_70";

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
  return (Kind == Format::CodeObject ? AMDGPUTriple : GPUTriple).str();
}

/// What tells clang which GPU to compile for.
std::vector<std::string> targetFlags(const Target &For) {
  if (For.Product == Format::SPIRV)
    return {"--target=" + SPIRVSourceTriple.str(), "-fno-discard-value-names",
            // For this triple, clang's calls of __cxa_atexit are malformed.
            "-fno-use-cxa-atexit"};
  if (For.Product == Format::CodeObject)
    return {"--target=" + AMDGPUTriple.str(), "-mcpu=" + For.Architecture,
            "-mcode-object-version=" +
                std::to_string(codeObjectVersion(For.Architecture)),
            // For this triple the default would hide variables.
            "-fvisibility=protected"};
  return {"--target=" + GPUTriple.str(), "-march=" + For.Architecture,
          "--cuda-feature=+ptx" + std::to_string(For.PTXVersion),
          "-Wno-unknown-cuda-version"};
}

} // namespace

Expected<Target> Target::parse(StringRef Name) {
  Target Result = {Name.str(), Format::Cubin, Name.str(), 0};
  StringRef Rest = Name;
  if (Name == "host") {
    Result.Product = Format::Host;
    Result.Architecture = HostAsGPU;
  } else if (Rest.consume_front("compute_")) {
    Result.Product = Format::PTX;
    Result.Architecture = "sm_" + Rest.str();
  } else if (isAMDGPUTarget(Name)) {
    Result.Product = Format::CodeObject;
    return Result;
  } else if (Name == "spirv64") {
    Result.Product = Format::SPIRV;
    Result.Architecture = "";
    return Result;
  }
  Expected<unsigned> Version = oldestPTXVersion(Result.Architecture);
  if (!Version) {
    consumeError(Version.takeError());
    return createStringError(
        "unknown target '" + Name +
        "'; there are host, sm_NN, compute_NN, gfxNNN, amdgpu and spirv64");
  }
  Result.PTXVersion = *Version;
  return Result;
}

Expected<std::unique_ptr<Module>> ImageBuilder::runClang(const Target &For,
                                                         DebugInfo Wanted,
                                                         LLVMContext &Context) {
  std::string Bitcode = Scratch.file("source.bc");
  std::string Rules = Scratch.file("source.d");
  bool IsC = sys::path::extension(Options.Source) == ".c";
  std::vector<std::string> Command = {
      Tools.Clang,       "-nogpulib",
      "-nostdlibinc",    "-fno-math-errno",
      "-fno-exceptions", "-O" + std::to_string(Options.OptLevel),
      "-Xclang",         "-disable-llvm-passes"};
  append_range(Command, targetFlags(For));
  append_values(Command, "-c", "-emit-llvm", "-o", Bitcode);
  append_values(Command, "-MD", "-MF", Rules, "-MQ", Options.Output);
  if (IsC)
    append_values(Command, "-xc", "-std=gnu23");
  else
    append_values(Command, "-xc++", "-std=gnu++20", "-fno-rtti",
                  "-fno-threadsafe-statics");
  Command.push_back("-D" + RequiredGroupMacro.str());
  // clang's -g gives only line numbers for some of these triples.
  if (Wanted == DebugInfo::Full)
    append_values(Command, "-Xclang", "-debug-info-kind=constructor", "-Xclang",
                  "-dwarf-version=5");
  else
    Command.emplace_back("-gline-directives-only");
  // Say each warning once, and not for each target.
  if (std::exchange(HasWarned, true))
    Command.emplace_back("-w");
  append_range(Command, Options.SourceFlags);
  Command.push_back(sys::path::is_absolute(Options.Source) ||
                            isAlnum(Options.Source.front())
                        ? Options.Source
                        : "./" + Options.Source);
  if (Error Err = runProgram(Command))
    return Err;

  Expected<std::string> Found = readFile(Rules);
  if (!Found)
    return Found.takeError();
  if (!StringRef(Dependencies).contains(*Found))
    Dependencies += *Found;

  SMDiagnostic Problem;
  std::unique_ptr<Module> M = parseIRFile(Bitcode, Problem, Context);
  if (!M)
    return createStringError("reading clang's output: " + Problem.getMessage());
  // Names of symbols derive from it, and builds should repeat.
  M->setModuleIdentifier(sys::path::filename(Options.Source));
  return M;
}

/// Only debug information tells the parameters' names and types.
Expected<std::unique_ptr<Module>>
ImageBuilder::compileSource(const Target &For, LLVMContext &Context) {
  auto Source = runClang(For, DebugInfo::Full, Context);
  if (!Source)
    return Source;
  // ptxas takes no more than line numbers with optimised code.
  std::unique_ptr<Module> Lines;
  if (Options.Debug &&
      (For.Product == Format::PTX || For.Product == Format::Cubin))
    if (Error Err = runClang(For, DebugInfo::Lines, Context).moveInto(Lines))
      return Err;
  if (Error Err = attachKernelMetadata(Lines ? *Lines : **Source, **Source))
    return Err;
  if (!Options.Debug)
    StripDebugInfo(**Source);
  return std::move(Lines ? Lines : *Source);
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
      M, {.OptLevel = Options.OptLevel, .Note = [](const std::string &Text) {
            WithColor::note(errs(), "offload-compile") << Text << "\n";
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
      compileForAMDGPU(M, {For.Architecture, Options.OptLevel, Tools.OCML});
  if (!Object)
    return Object.takeError();
  std::string Input = Scratch.file("kernels.o");
  std::string Output = Scratch.file("kernels.hsaco");
  if (Error Err = writeFile(Input, *Object))
    return Err;
  if (Error Err = runProgram(
          {Tools.Lld, "-shared", "--no-undefined", Input, "-o", Output}))
    return Err;
  return addFile(Format::CodeObject, For.Architecture, Output);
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
  std::vector<std::string> Command = {Tools.Ptxas, "-arch=" + For.Architecture,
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
    WithColor::warning(errs(), "offload-compile")
        << Tools.Ptxas << " does not know " << For.Name
        << ", so the image has only PTX for it\n";
    return Error::success();
  }
  errs() << Log;
  if (Failure)
    return Failure;
  return addFile(Format::Cubin, For.Architecture, Output);
}

Error ImageBuilder::add(const Target &For) {
  LLVMContext Context;
  Expected<std::unique_ptr<Module>> M = compileSource(For, Context);
  if (!M)
    return M.takeError();
  if (Options.Emit == Format::Bitcode) {
    raw_string_ostream Stream(
        Images.emplace_back(Image{Format::Bitcode, For.Architecture}).Bytes);
    WriteBitcodeToFile(**M, Stream);
    return Error::success();
  }
  if (For.Product == Format::Host)
    return addHostImage(**M);
  if (For.Product == Format::CodeObject)
    return addCodeObject(For, **M);
  if (For.Product == Format::SPIRV) {
    Expected<std::string> Words = compileToSPIRV(**M);
    if (Words)
      Images.push_back({Format::SPIRV, "", std::move(*Words)});
    return Words.takeError();
  }

  Expected<std::string> PTX =
      compileToPTX(**M, {For.Architecture, For.PTXVersion, Options.OptLevel,
                         Tools.Libdevice});
  if (!PTX)
    return PTX.takeError();
  Images.push_back({Format::PTX, For.Architecture, *PTX});
  if (For.Product == Format::PTX || Options.Emit == Format::PTX)
    return Error::success();
  return addCubin(For, *PTX);
}

std::string ImageBuilder::output() const {
  if (Options.Emit != Format::Container)
    return Images.back().Bytes;

  std::string Version = std::to_string(ContainerFormat);
  std::string Count = std::to_string(Images.size());
  std::string Container;
  for (const Image &Each : Images) {
    object::OffloadBinary::OffloadingImage Record;
    Record.TheImageKind = recordKindOf(Each.Kind);
    std::string Triple = tripleOf(Each.Kind);
    Record.StringData["triple"] = Triple;
    Record.StringData["arch"] = Each.Architecture;
    Record.StringData[ContainerFormatKey] = Version;
    Record.StringData[ContainerCountKey] = Count;
    Record.Image = MemoryBuffer::getMemBuffer(Each.Bytes);
    Container += object::OffloadBinary::write(Record);
  }
  return Container;
}

} // namespace offload::compiler
