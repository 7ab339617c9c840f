// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A small program that uses the whole API, from olInit to olShutDown.

#ifndef OFFLOAD_UNITTESTS_HARDENING_FAULTS_WORKLOAD_H
#define OFFLOAD_UNITTESTS_HARDENING_FAULTS_WORKLOAD_H

#include "Attempts.h"

namespace offload::test {

/// Runs on the backend under test. \p LargeCopies are slow, and the only ones
/// that several threads share.
void runWorkload(Attempts &Try, bool LargeCopies);

inline bool batchesEagerly() {
  const char *Mode = std::getenv("OFFLOAD_BATCHING");
  return Mode && std::string_view(Mode) == "eager";
}

} // namespace offload::test

#endif // OFFLOAD_UNITTESTS_HARDENING_FAULTS_WORKLOAD_H
