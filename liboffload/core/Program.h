// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A loaded image and its symbols.

#ifndef OFFLOAD_CORE_PROGRAM_H
#define OFFLOAD_CORE_PROGRAM_H

#include "core/Queue.h"
#include "core/Reflection.h"
#include "core/ShapeBounds.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MemoryBuffer.h"

namespace offload {

class Program;

struct Symbol {
  Program &Owner;
  Device &Dev;
  const ol_symbol_kind_t Kind;
  const KernelName Name;
  std::unique_ptr<GenericKernelTy> Kernel;
  ShapeBounds Bounds;
  /// Absent unless the parameters are known, and none is group-local.
  std::optional<size_t> NumPlainParams;
  std::optional<KernelReflection> Reflection;
  GlobalTy Global;
  ol_symbol_handle_t Handle = nullptr;
};

/// Keeps a program loaded. Handles and held launches each have one; when the
/// last ends, a worker unloads the program.
class ProgramUse {
public:
  /// Another use must exist, unless the program is new.
  explicit ProgramUse(Program &Used);
  ProgramUse(ProgramUse &&) noexcept = default;
  ~ProgramUse();

  /// Ends the use. If it was the last, this thread unloads the program.
  Error endAndWait();

  Program &operator*() const { return *Used; }
  Program *operator->() const { return Used.get(); }

private:
  Ref<Program> Used;
};

struct SymbolUse {
  explicit SymbolUse(Symbol &Target) : Target(Target), Loaded(Target.Owner) {}

  Symbol &Target;
  ProgramUse Loaded;
};

class Program : public RefCounted<Program> {
public:
  /// Loads the best of the images in \p Bytes and runs its constructors.
  static Expected<ol_program_handle_t> create(Context &Owner, Device &Dev,
                                              StringRef Bytes);
  static Error destroy(ol_program_handle_t Handle);
  /// For a closing context. If a queue of another still holds a launch, the
  /// program stays loaded for that, and its destructors never run.
  Error destroyNow();
  ~Program();

  Expected<ol_symbol_handle_t> findSymbol(StringRef Name,
                                          ol_symbol_kind_t Kind);
  Expected<std::vector<std::string>> listSymbols(ol_symbol_kind_t Kind);
  /// If the address is in a variable that has been looked up.
  std::optional<ProgramUse> useIfItHolds(const void *Address);
  StringRef image() const { return Image->getBuffer(); }
  Context &context() const { return *Owner; }

private:
  friend class ProgramUse;

  Program(Context &Owner, Device &Dev,
          std::unique_ptr<llvm::MemoryBuffer> Image);
  Error load(StringRef BuildOptions);
  Error runOnOwnQueue(Error (GenericProgramTy::*Run)(GenericQueueTy &));
  Error removeHandles();
  void keepVariablesForHeldWork();
  Error unload();

  const Ref<Context> Owner;
  Device &Dev;
  const std::unique_ptr<llvm::MemoryBuffer> Image;
  /// What is loaded instead, if Image is bitcode.
  std::unique_ptr<llvm::MemoryBuffer> Compiled;
  ol_program_handle_t Handle = nullptr;
  std::atomic<size_t> NumUses = 0;

  std::mutex Lock;
  bool HasHandles = true;
  std::unique_ptr<GenericProgramTy> Native;
  /// By ol_symbol_kind_t.
  llvm::StringMap<std::unique_ptr<Symbol>> Symbols[OL_SYMBOL_KIND_LAST];
};

} // namespace offload

#endif // OFFLOAD_CORE_PROGRAM_H
