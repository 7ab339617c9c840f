// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "front/Clang.h"

#include "base/Backend.h"
#include "front/Repairs.h"
#include "neutral/KernelMetadata.h"
#include "neutral/Operations.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace offload::compiler {
namespace {

std::vector<std::string> neutralFlags(const Dialect &For) {
  return {"--target=" + NeutralTriple.str(), "-march=" + For.Processor,
          "--cuda-feature=+ptx" + std::to_string(For.PTXVersion),
          "-Wno-unknown-cuda-version", "-D" + variadicArgumentMacro()};
}

std::vector<std::string> neutralFlagsWith(ArrayRef<std::string> Macros) {
  std::vector<std::string> Flags = neutralFlags({});
  append_values(Flags, "-U__NVPTX__", "-U__PTX__", "-U__CUDA_ARCH__");
  for (const std::string &Macro : Macros)
    Flags.push_back("-D" + Macro);
  return Flags;
}

bool hasAssembly(Module &M) {
  for (Function &F : M)
    for (const CallBase *Call : allOf<CallBase>(F))
      if (const auto *Code = dyn_cast<InlineAsm>(Call->getCalledOperand());
          Code && !Code->getAsmString().trim().empty())
        return true;
  return !M.getModuleInlineAsm().empty();
}

} // namespace

/// clang's own C and C++ for amdgcn differ, and lack kernel templates. So only
/// a source that needs them gets them.
Expected<Clang::Words> Clang::flagsFor(const Dialect &For) {
  if (For.Vendor == Dialect::NVIDIA)
    return neutralFlags(For);
  if (For.Vendor == Dialect::Intel)
    return neutralFlagsWith({"__SPIRV__", "__SPIRV64__"});

  const Words Own = {"--target=amdgcn-amd-amdhsa", "-mcpu=" + For.Processor,
                     "-mcode-object-version=" +
                         std::to_string(For.CodeObjectVersion),
                     // For this triple the default would hide variables.
                     "-fvisibility=protected"};
  if (For.NeedsOwnRules)
    return Own;
  Words Preprocessing = Own;
  append_values(Preprocessing, "-E", "-dD", "-w");
  Expected<std::string> Text = run(Preprocessing);
  if (!Text)
    return Text.takeError();
  const Regex OwnMacro("^#define (__(AMD|amdgcn_|gfx|GFX)[^ ]*) (.*)");
  Words Macros;
  for (StringRef Line : split(*Text, '\n'))
    if (SmallVector<StringRef> Parts;
        Line.starts_with("#define __") && OwnMacro.match(Line, &Parts))
      Macros.push_back((Parts[1] + "=" + Parts[3]).str());
  Words Neutral = neutralFlagsWith(Macros);
  if (StringRef(*Text).contains("__builtin_amdgcn_") ||
      (StringRef(*Text).contains("asm") && mayHaveAssembly(Neutral)))
    return Own;
  return Neutral;
}

/// Only clang can tell the word from a statement. AMD's constraints make it
/// fail here.
bool Clang::mayHaveAssembly(Words Flags) {
  LLVMContext Context;
  const auto M =
      expectedToOptional(toModule(std::move(Flags), Context, /*Quiet=*/true));
  return !M || hasAssembly(**M);
}

Expected<std::string> Clang::run(Words Flags, bool Quiet) {
  const std::string Output = Scratch.file("source.out");
  const std::string Rules = Scratch.file("source.d");
  Words Command = {Tools.Clang,       "-nogpulib",
                   "-nostdlibinc",    "-fno-math-errno",
                   "-fno-exceptions", "-O" + std::to_string(Source.OptLevel)};
  append_range(Command, Flags);
  append_values(Command, "-isystem", Tools.Headers, "-o", Output);
  const bool IsC = sys::path::extension(Source.Path) == ".c";
  append_values(Command, "-isystem", Tools.Headers + "/system");
  for (const std::string &Folder : Tools.CxxHeaders)
    if (!IsC)
      append_values(Command, "-isystem", Folder);
  for (const std::string &Folder : Tools.CHeaders)
    append_values(Command, "-idirafter", Folder);
  append_values(Command, "-MD", "-MF", Rules, "-MQ", Source.Output);
  if (IsC)
    append_values(Command, "-xc", "-std=gnu23");
  else // The GNU C++ library counts on the macro.
    append_values(Command, "-xc++", "-std=gnu++20", "-fno-rtti",
                  "-D_GNU_SOURCE");
  Command.push_back("-D" + RequiredGroupMacro.str());
  // Say each warning once, and not for each target.
  if (!Results.empty())
    Command.emplace_back("-w");
  append_range(Command, Source.Flags);
  Command.push_back(sys::path::is_absolute(Source.Path) ||
                            isAlnum(Source.Path.front())
                        ? Source.Path
                        : "./" + Source.Path);
  if (Error Err = runProgram(Command, Quiet ? Scratch.file("source.log") : ""))
    return Err;

  Expected<std::string> Found = readFile(Rules);
  if (!Found)
    return Found.takeError();
  if (!StringRef(Dependencies).contains(*Found))
    Dependencies += *Found;
  return readFile(Output);
}

Expected<std::unique_ptr<Module>>
Clang::toModule(Words Flags, LLVMContext &Context, bool Quiet) {
  append_values(Flags, "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-c");
  Expected<std::string> Bitcode =
      Results.contains(Flags) ? Results[Flags] : run(Flags, Quiet);
  if (!Bitcode)
    return Bitcode.takeError();
  if (!Quiet)
    Results[Flags] = *Bitcode;
  // Names of symbols derive from the module's, and builds should repeat.
  const StringRef Name = sys::path::filename(Source.Path);
  if (auto M = expectedToOptional(parseBitcodeFile({*Bitcode, Name}, Context)))
    return std::move(*M);

  Flags.back() = "-S";
  Expected<std::string> Text = run(Flags, /*Quiet=*/true);
  if (!Text)
    return Text.takeError();
  SMDiagnostic Problem;
  if (auto M =
          parseAssembly({narrowInsertedTruths(*Text), Name}, Problem, Context))
    return M;
  return createStringError("clang wrote what LLVM cannot read: " +
                           Problem.getMessage());
}

Expected<std::unique_ptr<Module>> Clang::compile(const Dialect &For,
                                                 LLVMContext &Context) {
  Expected<Words> Flags = flagsFor(For);
  if (!Flags)
    return Flags.takeError();
  // Only debug information tells the parameters' names and types, and clang's
  // -g gives too little for these triples.
  Words Full = *Flags;
  append_values(Full, "-Xclang", "-debug-info-kind=constructor", "-Xclang",
                "-dwarf-version=5");
  auto Described = toModule(Full, Context);
  if (!Described)
    return Described;
  std::unique_ptr<Module> Lines;
  if (Source.Debug && For.WantsLinesOnly) {
    Flags->emplace_back("-gline-directives-only");
    if (Error Err = toModule(*Flags, Context).moveInto(Lines))
      return Err;
  }
  if (Error Err =
          attachKernelMetadata(Lines ? *Lines : **Described, **Described))
    return Err;
  if (!Source.Debug) {
    stripNonLineTableDebugInfo(**Described);
    (*Described)->addModuleFlag(Module::Max, LinesForErrorsFlag, 1);
  }
  std::unique_ptr<Module> M = std::move(Lines ? Lines : *Described);
  if (M->getTargetTriple().isNVPTX())
    passVariadicCopies(*M);
  return M;
}

} // namespace offload::compiler
