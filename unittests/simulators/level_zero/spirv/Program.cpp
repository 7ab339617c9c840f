// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Program.h"

#include "ControlFlow.h"
#include "Lanewise.h"
#include "Variables.h"

#include <spirv-tools/libspirv.h>
#include <stdexcept>

namespace fakeze::spirv {
namespace {

void validate(std::span<const uint32_t> Words) {
  const std::unique_ptr<spv_context_t, decltype(&spvContextDestroy)> Rules(
      spvContextCreate(SPV_ENV_UNIVERSAL_1_4), spvContextDestroy);
  spv_diagnostic Problem = nullptr;
  const spv_result_t Verdict =
      spvValidateBinary(Rules.get(), Words.data(), Words.size(), &Problem);
  const std::string Log = Problem ? Problem->error : "the module is invalid";
  spvDiagnosticDestroy(Problem);
  if (Verdict != SPV_SUCCESS)
    throw BuildFailure{Log};
}

class Interpreted final : public Program {
public:
  explicit Interpreted(const Module &Source) {
    placeVariables(Source);
    for (const EntryPoint &Each : Source.EntryPoints)
      Kernels[Each.Name] = translateKernel(Source, Globals, Each);
    const Dispatch OneItem = {.MemoryAt = [](uint64_t) { return Range(); }};
    if (const auto Broken =
            run(translateInitialisers(Source, Globals), OneItem))
      throw BuildFailure{*Broken};
  }

  void *addressOf(uint32_t Variable) const override {
    const auto Found = Globals.find(Variable);
    return reinterpret_cast<void *>(Found == Globals.end() ? 0 : Found->second);
  }

  Range variableAt(uint64_t Address) const override {
    const auto Base = uintptr_t(Memory.get());
    const Range Found = Variables.variableAt(Address - Base);
    return {Base + Found.Start, Found.Size};
  }

  std::optional<std::string> run(const std::string &Name,
                                 const Dispatch &Given) const override {
    return run(Kernels.at(Name), Given);
  }

private:
  void placeVariables(const Module &Source) {
    for (const Id Each : Source.GlobalVariables)
      Globals[Each] = Variables.add(Source.typeOf(Each).Element->Size,
                                    Source.alignmentOf(Each));
    Memory = Storage(Variables.size(), Variables.alignment());
    for (auto &[Variable, Address] : Globals)
      Address += uintptr_t(Memory.get());
  }

  std::optional<std::string> run(const Kernel &Code,
                                 const Dispatch &Given) const try {
    DividesRoughly = Given.DividesRoughly;
    Launch(*this, Code, Given).run();
    return std::nullopt;
  } catch (const Violation &Broken) {
    return Broken.What;
  } catch (const std::bad_alloc &) {
    return "the host has too little memory for the kernel's variables";
  }

  Layout Variables;
  Storage Memory;
  VariableAddresses Globals;
  std::map<std::string, Kernel> Kernels;
};

} // namespace

std::unique_ptr<Program> Program::build(std::string_view Binary,
                                        std::string &Log) try {
  std::vector<uint32_t> Words(Binary.size() / sizeof(uint32_t));
  Binary.copy(reinterpret_cast<char *>(Words.data()),
              Words.size() * sizeof(uint32_t));
  validate(Words);
  return std::make_unique<Interpreted>(Module(Words));
} catch (const BuildFailure &Failure) {
  Log = Failure.Log;
  return nullptr;
} catch (const std::out_of_range &) {
  // The validator does not check the operands of every instruction.
  Log = "an operand is not of the kind that its instruction takes";
  return nullptr;
} catch (const std::bad_alloc &) {
  Log = "the host has too little memory for the module's variables";
  return nullptr;
}

} // namespace fakeze::spirv
