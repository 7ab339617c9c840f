// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The places where random programs work.

#ifndef OFFLOAD_UNITTESTS_HARDENING_MODEL_SITES_H
#define OFFLOAD_UNITTESTS_HARDENING_MODEL_SITES_H

#include "support/Checks.h"

namespace offload::test {

/// A device in a context, with the kernel `mixWords` loaded.
struct Site {
  /// Sets Kernel, from a program of its own.
  ol_program_handle_t load();

  ol_device_handle_t Device = nullptr;
  ol_context_handle_t Context = nullptr;
  ol_symbol_handle_t Kernel = nullptr;
};

/// Those that outlast the programs: the device under test in two contexts, one
/// of which it shares with its neighbour, if it has one; and the host.
class LastingSites {
public:
  LastingSites();
  LastingSites(const LastingSites &) = delete;
  ~LastingSites();

  std::vector<Site> All;

private:
  void addContext(std::vector<ol_device_handle_t> Devices);

  std::vector<ol_context_handle_t> Contexts;
};

} // namespace offload::test

#endif // OFFLOAD_UNITTESTS_HARDENING_MODEL_SITES_H
