// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "api/ImplicitContexts.h"

#include "api/Implementations.h"

namespace offload::api {
namespace {

constexpr size_t MaxDrivers = 64;

/// One for each driver in use. Whatever ends a context, be it olShutDown or a
/// fork, leaves a stale handle here, which counts as a free slot.
constinit std::atomic<ol_context_handle_t> ImplicitSlots[MaxDrivers] = {};

[[gnu::noinline]] Expected<ol_context_handle_t>
createContextAround(const Device &Dev) {
  llvm::SmallVector<ol_device_handle_t> Members;
  for (const std::unique_ptr<Device> &Other :
       runtime().platformOf(Dev.Plugin).devices())
    if (Other->sharesDriverWith(Dev))
      Members.push_back(Other->Handle);
  ol_context_handle_t Created = nullptr;
  if (ol_result_t Failed =
          createContext(Members.size(), Members.data(), &Created)
              .publish("making the implicit context"))
    return makeError(Failed->Code, "{0}", Failed->Details);
  return Created;
}

} // namespace

Expected<ol_context_handle_t> implicitContextOf(ol_device_handle_t Handle) {
  Expected<Device &> Dev = findDevice(Handle);
  if (!Dev)
    return Dev.takeError();
  for (;;) {
    std::atomic<ol_context_handle_t> *Free = nullptr;
    ol_context_handle_t Stale = nullptr;
    for (std::atomic<ol_context_handle_t> &Slot : ImplicitSlots) {
      ol_context_handle_t Held = Slot.load(std::memory_order_acquire);
      if (auto Live = handles::Contexts.find(Held)) {
        if ((*Live)->Devices.front()->sharesDriverWith(*Dev))
          return Held;
      } else if (!Free) {
        Free = &Slot;
        Stale = Held;
      }
    }
    if (!Free)
      return makeError(OL_ERRC_OUT_OF_RESOURCES,
                       "{0} drivers already have an implicit context",
                       MaxDrivers);
    // Racing threads pick the same slot, and all but one look again.
    Expected<ol_context_handle_t> Created = createContextAround(*Dev);
    if (!Created || Free->compare_exchange_strong(Stale, *Created))
      return Created;
    destroyContext(*Created).publish("dropping a spare context");
  }
}

bool isImplicit(const ContextBase &Asked) {
  // Contexts that the library keeps for itself have no handle.
  return Asked.Handle && llvm::is_contained(ImplicitSlots, Asked.Handle);
}

} // namespace offload::api
