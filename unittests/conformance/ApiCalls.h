// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A valid call of each API function, in a form that tests can spoil.

#ifndef OFFLOAD_UNITTESTS_CONFORMANCE_APICALLS_H
#define OFFLOAD_UNITTESTS_CONFORMANCE_APICALLS_H

#include "support/Workspace.h"

namespace offload::test {

struct Argument {
  enum RoleTy {
    Platform,
    Device,
    Context,
    Queue,
    Event,
    Program,
    Symbol,
    Graph,
    Pointer,
    Value
  } Role;
  uintptr_t Bits;
  bool Optional = false;

  bool isHandle() const { return Role < Pointer; }
};
using Arguments = std::vector<Argument>;

/// A check on values, and an argument that fails it.
struct ValueCheck {
  size_t Position;
  uintptr_t BadValue;
  ol_errc_t Code;
};

struct ApiCall {
  std::string Name;
  Arguments Valid;
  std::function<ol_result_t(const Arguments &)> Plain, WithCodeLoc;
  /// In the order in which they must be made.
  std::vector<ValueCheck> ValueChecks;
};

/// One live object of each kind.
class CallObjects : public Workspace {
public:
  explicit CallObjects(ol_device_handle_t Device);

  /// Of every function but olInit, olShutDown and olxGetErrorName.
  std::vector<ApiCall> calls();
  /// One for each role of handle, in the roles' order.
  Arguments handles() const;
  bool outputsAreUntouched() const;

private:
  ol_platform_handle_t Platform;
  ol_event_handle_t Event;
  ol_program_handle_t Program;
  ol_symbol_handle_t Kernel;
  uint8_t *Memory;
  olx_graph_handle_t Graph;
  ol_queue_handle_t Spare;
  olx_graph_handle_t Unfinished = nullptr;
  olx_strided_memory_t Rows[2];
  void *NativeQueue = nullptr;
  olx_memory_usage_t Usage = {sizeof(Usage)};
  std::string Image;
  std::vector<uint8_t> Output, Pageable;
};

} // namespace offload::test

#endif // OFFLOAD_UNITTESTS_CONFORMANCE_APICALLS_H
