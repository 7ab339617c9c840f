// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "core/Program.h"

#include "core/Handles.h"
#include "core/ImageChoice.h"
#include "core/Runtime.h"

namespace offload {
namespace {

/// LLVM's GPU C library defines it, and expects the runtime to serve it.
constexpr StringRef RPCClient = "__llvm_rpc_client";

Error checkKind(ol_symbol_kind_t Kind) {
  if (Kind == OL_SYMBOL_KIND_KERNEL || Kind == OL_SYMBOL_KIND_GLOBAL_VARIABLE)
    return Error::success();
  return makeError(OL_ERRC_INVALID_ENUMERATION, "{0} is not a kind of symbol",
                   unsigned(Kind));
}

Error destroyedMeanwhile() {
  return makeError(OL_ERRC_INVALID_ARGUMENT, "the program has been destroyed");
}

} // namespace

ProgramUse::ProgramUse(Program &Used) : Used(&Used) { ++Used.NumUses; }

ProgramUse::~ProgramUse() {
  if (!Used || --Used->NumUses != 0)
    return;
  // Without a worker, the program stays loaded until its context closes.
  llvm::consumeError(Used->Dev.runtime().Background.post(
      [Used = Used] { Used->Owner->Failures.noteUnreturned(Used->unload()); }));
}

Error ProgramUse::endAndWait() {
  Ref<Program> Ended = std::move(Used);
  return --Ended->NumUses == 0 ? Ended->unload() : Error::success();
}

Program::Program(Context &Owner, Device &Dev,
                 std::unique_ptr<llvm::MemoryBuffer> Image)
    : Owner(&Owner), Dev(Dev), Image(std::move(Image)) {}

Program::~Program() = default;

Expected<ol_program_handle_t> Program::create(Context &Owner, Device &Dev,
                                              StringRef Bytes) {
  if (Error Err = Owner.resourcesFor(Dev).takeError())
    return Err;
  auto Image = chooseImage(Dev, Bytes);
  if (!Image)
    return Image.takeError();
  Ref<Program> Made(new Program(Owner, Dev, std::move(Image->Copy)));
  if (Image->IsBitcode)
    if (Error Err = compileBitcode(Dev, Made->image()).moveInto(Made->Compiled))
      return withContext(std::move(Err), "compiling bitcode for {0}",
                         Dev.Label);
  if (Error Err = Made->load(Image->BuildOptions))
    return withContext(std::move(Err), "loading an image on {0}", Dev.Label);

  Owner.addProgram(Made);
  if (Error Err = handles::Programs.add(*Made).moveInto(Made->Handle)) {
    llvm::consumeError(Made->unload());
    return Err;
  }
  return Made->Handle;
}

Error Program::load(StringRef BuildOptions) {
  if (Error Err = Dev.Fault.check())
    return Err;
  StringRef Bytes = Compiled ? Compiled->getBuffer() : image();
  if (Error Err = Dev.escalate(Dev.Native->loadProgram(*Owner->Native,
                                                       {Bytes, BuildOptions}))
                      .moveInto(Native))
    return Err;
  if (llvm::is_contained(Native->listSymbols(OL_SYMBOL_KIND_GLOBAL_VARIABLE),
                         RPCClient))
    return makeError(OL_ERRC_UNSUPPORTED,
                     "it defines {0}, so it needs device-to-host RPC (the GPU "
                     "C library's printf, malloc or files), which this library "
                     "does not serve",
                     RPCClient);
  return runOnOwnQueue(&GenericProgramTy::runConstructors);
}

Error Program::runOnOwnQueue(Error (GenericProgramTy::*Run)(GenericQueueTy &)) {
  return Owner->runBlocking(Dev, [&](Queue &Line) {
    Error Err = (*Native.*Run)(*Line.Native);
    // A spoilt native queue must not pass to the next queue.
    return scopeOf(Err) == ErrorScope::Call ? std::move(Err)
                                            : Line.fail(std::move(Err));
  });
}

Error Program::destroy(ol_program_handle_t Handle) {
  std::optional<ProgramUse> Last;
  if (auto Found = handles::Programs.find(Handle))
    Last.emplace(**Found);
  else
    return Found.error();
  Error Err = (*Last)->removeHandles();
  (*Last)->keepVariablesForHeldWork();
  keepFirst(Err, Last->endAndWait());
  return Err;
}

/// Held work has a variable's bare address, which keeps nothing loaded.
void Program::keepVariablesForHeldWork() {
  std::unique_lock Guard(Lock);
  if (Symbols[OL_SYMBOL_KIND_GLOBAL_VARIABLE].empty())
    return;
  Guard.unlock();
  for (const Ref<Queue> &Each : Owner->Queues.all())
    Each->followHeldWork(
        [Use = ProgramUse(*this)](Queue &) -> Expected<StepResult> {
          return StepResult::Issued;
        });
}

Error Program::destroyNow() {
  // A use of our own, so that no worker is called in.
  ++NumUses;
  llvm::consumeError(removeHandles());
  return --NumUses == 0 ? unload() : Error::success();
}

Error Program::removeHandles() {
  if (Error Err = handles::Programs.remove(Handle))
    return Err;
  std::lock_guard Guard(Lock);
  HasHandles = false;
  for (auto &OfKind : Symbols)
    for (auto &Each : OfKind)
      llvm::consumeError(handles::Symbols.remove(Each.second->Handle));
  return Error::success();
}

Error Program::unload() {
  std::lock_guard Guard(Lock);
  if (!Native)
    return Error::success();
  Dev.waitForIssuedWork();
  Error Err = Dev.Fault.get()
                  ? Error::success()
                  : runOnOwnQueue(&GenericProgramTy::runDestructors);
  for (auto &OfKind : Symbols)
    OfKind.clear();
  Native.reset();
  Owner->removeProgram(*this);
  return withContext(std::move(Err), "running a program's destructors on {0}",
                     Dev.Label);
}

Expected<ol_symbol_handle_t> Program::findSymbol(StringRef Name,
                                                 ol_symbol_kind_t Kind) {
  if (Error Err = checkKind(Kind))
    return Err;
  std::lock_guard Guard(Lock);
  if (!HasHandles)
    return destroyedMeanwhile();
  if (auto Known = Symbols[Kind].find(Name); Known != Symbols[Kind].end())
    return Known->second->Handle;

  std::unique_ptr<Symbol> Found(
      new Symbol{*this, Dev, Kind, std::make_shared<std::string>(Name)});
  Error Err = Kind == OL_SYMBOL_KIND_KERNEL
                  ? Native->findKernel(Name).moveInto(Found->Kernel)
                  : Native->findGlobal(Name).moveInto(Found->Global);
  if (Err)
    return withContext(Dev.escalate(std::move(Err)), "on {0}", Dev.Label);
  if (Found->Kernel) {
    const KernelInfoTy &Info = Found->Kernel->Info;
    Found->Bounds = ShapeBounds(Info, Dev.Info);
    Found->Reflection.emplace(*Found->Name, Dev.Info.Architecture, Info);
    if (Info.Params && llvm::none_of(*Info.Params, [](KernelParamTy Each) {
          return Each.Kind == OLX_PARAM_KIND_GROUP_LOCAL;
        }))
      Found->NumPlainParams = Info.Params->size();
  }
  if (Error Err = handles::Symbols.add(*Found).moveInto(Found->Handle))
    return Err;
  return (Symbols[Kind][Name] = std::move(Found))->Handle;
}

std::optional<ProgramUse> Program::useIfItHolds(const void *Address) {
  // A program that is being unloaded holds its lock for long, and has no use.
  if (NumUses == 0)
    return std::nullopt;
  std::lock_guard Guard(Lock);
  if (HasHandles)
    for (const auto &Each : Symbols[OL_SYMBOL_KIND_GLOBAL_VARIABLE])
      if (const GlobalTy &Global = Each.second->Global;
          uintptr_t(Address) - uintptr_t(Global.Address) < Global.Size)
        return ProgramUse(*this);
  return std::nullopt;
}

Expected<std::vector<std::string>> Program::listSymbols(ol_symbol_kind_t Kind) {
  if (Error Err = checkKind(Kind))
    return Err;
  std::lock_guard Guard(Lock);
  if (!HasHandles)
    return destroyedMeanwhile();
  return Native->listSymbols(Kind);
}

} // namespace offload
