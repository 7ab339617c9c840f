// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// offload-compile: builds a kernel source into an image for olCreateProgram.

#include "ImageBuilder.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;
using namespace offload::compiler;

namespace {

constexpr StringRef ToolName = "offload-compile";
/// Every GPU since Volta runs it.
constexpr StringRef PortablePTX = "compute_70";
/// What the target amdgpu stands for. Runtimes before ROCm 6.4 load no generic
/// code, so the GPUs that are common there are named too.
constexpr StringRef AMDGPUFamilies[] = {
    "gfx9-generic", "gfx906",        "gfx908",          "gfx90a",
    "gfx942",       "gfx950",        "gfx10-1-generic", "gfx10-3-generic",
    "gfx1030",      "gfx11-generic", "gfx1100",         "gfx1101",
    "gfx12-generic"};

cl::OptionCategory Category("Options");
cl::opt<std::string> Source(cl::Positional, cl::Required, cl::desc("SOURCE"),
                            cl::cat(Category));
cl::opt<std::string> Output("o", cl::Required, cl::value_desc("IMAGE"),
                            cl::desc("The file to write"), cl::cat(Category));
cl::list<std::string> TargetNames(
    "target", cl::CommaSeparated, cl::value_desc("TARGET,..."),
    cl::desc("host, sm_NN (PTX, and a cubin if ptxas is found), compute_NN "
             "(PTX alone), gfxNNN, amdgpu (every current AMD GPU), or "
             "spirv64 (Intel GPUs); by default host,compute_70"),
    cl::cat(Category));
cl::opt<Format> Emit(
    "emit", cl::init(Format::Container), cl::desc("What to write"),
    cl::values(clEnumValN(Format::Container, "container",
                          "the images of all targets (the default)"),
               clEnumValN(Format::Host, "host", "a bare shared object"),
               clEnumValN(Format::PTX, "ptx", "bare PTX"),
               clEnumValN(Format::Cubin, "cubin", "a bare cubin"),
               clEnumValN(Format::CodeObject, "hsaco",
                          "a bare AMD code object"),
               clEnumValN(Format::SPIRV, "spirv", "bare SPIR-V"),
               clEnumValN(Format::Bitcode, "bitcode",
                          "LLVM bitcode, to be compiled when it is loaded")),
    cl::cat(Category));
cl::list<std::string> IncludeFolders("I", cl::Prefix, cl::value_desc("FOLDER"),
                                     cl::desc("Look for headers there"),
                                     cl::cat(Category));
cl::list<std::string> Definitions("D", cl::Prefix,
                                  cl::value_desc("NAME[=VALUE]"),
                                  cl::desc("Define a macro"),
                                  cl::cat(Category));
cl::opt<unsigned> OptLevel("O", cl::Prefix, cl::init(2),
                           cl::value_desc("LEVEL"),
                           cl::desc("Optimise, from 0 to 3; by default 2"),
                           cl::cat(Category));
cl::opt<bool> Debug("g", cl::desc("Add debug information"), cl::cat(Category));
cl::list<std::string> ClangArgs("clang-arg", cl::value_desc("ARGUMENT"),
                                cl::desc("Pass an argument to clang"),
                                cl::cat(Category));
cl::opt<std::string> Depfile("depfile", cl::value_desc("FILE"),
                             cl::desc("Write the headers read, as a Make rule"),
                             cl::cat(Category));
cl::opt<std::string> ClangPath("clang", cl::value_desc("PROGRAM"),
                               cl::desc("The clang 22 to run"),
                               cl::cat(Category));
cl::opt<std::string> PtxasPath("ptxas", cl::value_desc("PROGRAM"),
                               cl::desc("The ptxas to run"), cl::cat(Category));

bool canGive(const Target &Chosen, Format Wanted) {
  if (Wanted == Format::Bitcode)
    return Chosen.Product != Format::SPIRV;
  return Chosen.Product == Wanted ||
         (Chosen.Product == Format::Cubin && Wanted == Format::PTX);
}

Expected<std::vector<Target>> chooseTargets() {
  std::vector<std::string> Names;
  for (const std::string &Name : TargetNames)
    if (Name == "amdgpu")
      Names.insert(Names.end(), std::begin(AMDGPUFamilies),
                   std::end(AMDGPUFamilies));
    else
      Names.push_back(Name);
  if (Names.empty()) {
    if (Emit == Format::Container || Emit == Format::Host)
      Names.emplace_back("host");
    if (Emit == Format::Container || Emit == Format::PTX ||
        Emit == Format::Bitcode)
      Names.emplace_back(PortablePTX);
  }
  std::vector<Target> Targets;
  for (const std::string &Name : Names) {
    if (any_of(Targets, [&](const Target &T) { return T.Name == Name; }))
      continue;
    Expected<Target> Parsed = Target::parse(Name);
    if (!Parsed)
      return Parsed.takeError();
    Targets.push_back(std::move(*Parsed));
  }
  if (Emit != Format::Container &&
      (Targets.size() != 1 || !canGive(Targets.front(), Emit)))
    return createStringError(
        "--emit needs exactly one target that gives its format: host for host, "
        "sm_NN or compute_NN for ptx, sm_NN for cubin, gfxNNN for hsaco, "
        "spirv64 for spirv, any but spirv64 for bitcode");
  return Targets;
}

Expected<BuildOptions> chooseOptions() {
  if (OptLevel > 3)
    return createStringError("-O takes a level from 0 to 3");
  if (std::error_code Code =
          sys::fs::access(Source, sys::fs::AccessMode::Exist))
    return createFileError(Source, Code);
  if (sys::fs::equivalent(Source, Output))
    return createStringError("the image would overwrite its source");
  BuildOptions Options = {{Source, Output, {}, OptLevel, Debug}, Emit};
  for (const std::string &Folder : IncludeFolders)
    append_values(Options.Source.Flags, "-I", Folder);
  for (const std::string &Definition : Definitions)
    append_values(Options.Source.Flags, "-D", Definition);
  append_range(Options.Source.Flags, ClangArgs);
  return Options;
}

void report(const Twine &Message) {
  WithColor::error(errs(), ToolName) << Message << '\n';
}

/// LLVM's code generators give up on some input in this way.
void exitOnFatalError(void *Scratch, const char *Reason, bool) {
  report(Reason);
  static_cast<ScratchFolder *>(Scratch)->remove();
  std::_Exit(1);
}

Error compile() {
  Expected<std::vector<Target>> Targets = chooseTargets();
  if (!Targets)
    return Targets.takeError();
  Expected<BuildOptions> Options = chooseOptions();
  if (!Options)
    return Options.takeError();
  Expected<Toolchain> Tools = Toolchain::find(ClangPath, PtxasPath);
  if (!Tools)
    return Tools.takeError();
  ScratchFolder Scratch;
  if (Error Err = Scratch.create())
    return Err;
  ScopedFatalErrorHandler Handler(exitOnFatalError, &Scratch);

  ImageBuilder Builder(*Options, *Tools, Scratch);
  for (const Target &Each : *Targets)
    if (Error Err = Builder.add(Each))
      return createStringError("compiling " + Source + " for " + Each.Name +
                               ": " + toString(std::move(Err)));
  if (!Depfile.empty())
    if (Error Err = writeFile(Depfile, Builder.dependencies()))
      return Err;
  return writeFile(Output, Builder.output());
}

} // namespace

int main(int Argc, char **Argv) {
  InitLLVM Initialized(Argc, Argv);
  setBugReportMsg("offload-compile crashed; this is a bug in liboffload.\n");
  cl::HideUnrelatedOptions(Category);
  cl::SetVersionPrinter([](raw_ostream &Stream) {
    Stream << ToolName << " " OFFLOAD_VERSION "\n";
  });
  cl::ParseCommandLineOptions(
      Argc, Argv, "Builds C or C++ kernels into an image for liboffload\n");
  if (Error Err = compile()) {
    report(toString(std::move(Err)));
    return 1;
  }
  return 0;
}
