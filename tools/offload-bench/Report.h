// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Prints outcomes for people or for programs.

#ifndef OFFLOAD_BENCH_REPORT_H
#define OFFLOAD_BENCH_REPORT_H

#include "Measure.h"

#include "llvm/Support/raw_ostream.h"

namespace bench {

struct Run {
  std::string Device;
  unsigned Cores;
  std::string PeerLibrary;
  bool Quick;
  /// Who plays the driver and the peer.
  std::string DriverName = "driver", PeerName = "peer";
  std::vector<Outcome> Outcomes;
};

/// The table is Markdown, aligned so that it also reads as text.
void printTable(const Run &Finished);
void printJSON(const Run &Finished, llvm::raw_ostream &OS);

} // namespace bench

#endif // OFFLOAD_BENCH_REPORT_H
