// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/Teardown.h"

namespace offload {

Error closeProgram(SharedParts &Shared, ProgramUse Use) {
  Error Err = handles::Programs.remove(Use->Handle);
  for (ol_symbol_handle_t Handle : Use->retireSymbols())
    llvm::consumeError(handles::Symbols.remove(Handle));
  // Held work has a variable's bare address, which keeps nothing loaded.
  if (!Err && Use->hasKnownVariables()) {
    const auto Kept = std::make_shared<ProgramUse>(*Use);
    for (const Ref<ContextBase> &Ctx : Shared.Env.contexts())
      for (const Point &End : Context::of(*Ctx).Busy.heldSince(0))
        Queue::of(*End.Source).Held.keep(Kept);
  }
  keepFirst(Err, Use.endAndWait());
  return Err;
}

Error closeContext(SharedParts &Shared, Context &Ctx) {
  handles::Contexts.removeAndWait(Ctx.Handle);
  Ctx.Failures.dropHandler();
  for (const Ref<Queue> &Q : Ctx.Queues.all())
    handles::Queues.removeAndWait(Q->Handle);
  handles::Graphs.removeIf(Ctx.Graphs, [&](const GraphOwner &Recorded) {
    return Recorded->Ctx == &Ctx;
  });
  Ctx.Queues.finishAll();
  handles::Events.removeIf(Ctx.Events, [&](const Event &Marked) {
    return Marked.Source->Ctx == &Ctx;
  });

  for (const Ref<Program> &Loaded : Shared.Memory.Programs.programsOf(Ctx)) {
    std::optional<ProgramUse> Use = ProgramUse::ifLoaded(*Loaded);
    if (!Use)
      Ctx.Failures.noteUnreturned(Loaded->unload());
    else if (handles::Programs.peek(Loaded->Handle))
      Ctx.Failures.noteUnreturned(closeProgram(Shared, std::move(*Use)));
  }
  return Ctx.release();
}

} // namespace offload
