// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Backend.h"

#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <mutex>

using namespace llvm;

namespace offload::compiler {
namespace {

void registerTargets() {
  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  InitializeNativeTargetAsmParser();
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmPrinter();
  LLVMInitializeAMDGPUAsmParser();
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  LLVMInitializeSPIRVTargetInfo();
  LLVMInitializeSPIRVTarget();
  LLVMInitializeSPIRVTargetMC();
  LLVMInitializeSPIRVAsmPrinter();
}

/// Without a handler, LLVM prints an error and ends the process.
Error collectErrors(LLVMContext &Context, function_ref<void()> Work) {
  struct Collector : DiagnosticHandler {
    bool handleDiagnostics(const DiagnosticInfo &Info) override {
      if (Info.getSeverity() == DS_Error && Text.empty()) {
        raw_string_ostream Stream(Text);
        DiagnosticPrinterRawOStream Printer(Stream);
        Info.print(Printer);
      }
      return true;
    }
    std::string Text;
  };
  std::unique_ptr<DiagnosticHandler> Previous = Context.getDiagnosticHandler();
  auto Handler = std::make_unique<Collector>();
  const std::string &Text = Handler->Text;
  Context.setDiagnosticHandler(std::move(Handler));
  Work();
  Error Result = Text.empty() ? Error::success()
                              : createStringError(StringRef(Text).trim());
  Context.setDiagnosticHandler(std::move(Previous));
  return Result;
}

PipelineTuningOptions tuningFor(unsigned OptLevel) {
  PipelineTuningOptions Tuning;
  Tuning.LoopVectorization = Tuning.SLPVectorization = OptLevel > 1;
  return Tuning;
}

struct Pipeline {
  Pipeline(TargetMachine &Machine, unsigned OptLevel)
      : Builder(&Machine, tuningFor(OptLevel)) {
    Builder.registerModuleAnalyses(Modules);
    Builder.registerCGSCCAnalyses(Components);
    Builder.registerFunctionAnalyses(Functions);
    Builder.registerLoopAnalyses(Loops);
    Builder.crossRegisterProxies(Loops, Functions, Components, Modules);
  }

  template <typename ManagerTy> ManagerTy parse(StringRef Passes) {
    ManagerTy Manager;
    cantFail(Builder.parsePassPipeline(Manager, Passes));
    return Manager;
  }

  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Components;
  ModuleAnalysisManager Modules;
  PassBuilder Builder;
};

} // namespace

Expected<Backend> Backend::create(StringRef TripleName, StringRef Processor,
                                  StringRef Features, unsigned OptLevel) {
  static std::once_flag Registered;
  std::call_once(Registered, registerTargets);

  Triple TheTriple(TripleName);
  std::string Problem;
  const Target *TheTarget = TargetRegistry::lookupTarget(TheTriple, Problem);
  if (!TheTarget)
    return createStringError(Problem);
  std::unique_ptr<MCSubtargetInfo> Generic(
      TheTarget->createMCSubtargetInfo(TheTriple, "", ""));
  if (!Processor.empty() && !Generic->isCPUStringValid(Processor))
    return createStringError("LLVM knows no processor " + Processor);

  TargetOptions Options;
  Options.UseInitArray = true;
  return Backend(
      std::shared_ptr<TargetMachine>(TheTarget->createTargetMachine(
          TheTriple, Processor, Features, Options, Reloc::PIC_, std::nullopt,
          CodeGenOpt::getLevel(OptLevel).value_or(CodeGenOptLevel::Default))),
      OptLevel);
}

void Backend::adopt(Module &M) const {
  M.setTargetTriple(Machine->getTargetTriple());
  M.setDataLayout(Machine->createDataLayout());
  for (Function &F : M)
    for (StringRef Name : {"target-cpu", "target-features", "tune-cpu"})
      F.removeFnAttr(Name);
}

void Backend::run(Module &M, StringRef Passes) const {
  Pipeline Tools(*Machine, OptLevel);
  Tools.parse<ModulePassManager>(Passes).run(M, Tools.Modules);
}

void Backend::run(Function &F, StringRef Passes) const {
  Pipeline Tools(*Machine, OptLevel);
  Tools.parse<FunctionPassManager>(Passes).run(F, Tools.Functions);
}

bool Backend::runAll(Function &F, FunctionPassManager &Passes) const {
  Pipeline Tools(*Machine, OptLevel);
  return !Passes.run(F, Tools.Functions).areAllPreserved();
}

Error Backend::optimize(Module &M) const {
  std::string Problems;
  raw_string_ostream Stream(Problems);
  if (verifyModule(M, &Stream))
    return createStringError("the module is malformed: " + Problems);
  return collectErrors(M.getContext(), [&] {
    run(M, "default<O" + std::to_string(OptLevel) + ">,globaldce");
  });
}

Expected<std::string> Backend::emit(Module &M, CodeGenFileType Type) const {
  SmallString<0> Bytes;
  {
    raw_svector_ostream Stream(Bytes);
    legacy::PassManager Manager;
    if (Machine->addPassesToEmitFile(Manager, Stream, nullptr, Type))
      return createStringError("LLVM cannot generate code for " +
                               Machine->getTargetTriple().str());
    if (Error Err = collectErrors(M.getContext(), [&] { Manager.run(M); }))
      return Err;
  }
  return std::string(Bytes);
}

Error linkInto(Module &M, std::unique_ptr<Module> Library, bool OnlyNeeded) {
  Library->setTargetTriple(M.getTargetTriple());
  Library->setDataLayout(M.getDataLayout());
  return collectErrors(M.getContext(), [&] {
    Linker::linkModules(M, std::move(Library),
                        OnlyNeeded ? Linker::LinkOnlyNeeded : Linker::None);
  });
}

} // namespace offload::compiler
