// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Serves what HIP's kernels ask of the host: printf, the message of a failed
// assertion, and memory for malloc. AMD's device library (ockl) fixes the
// layouts. A wave takes a free request, fills it, puts it on the ready stack,
// raises an interrupt, waits for the answer, and puts the request back.

#ifndef OFFLOAD_PLUGINS_AMDGPU_HOSTCALLS_H
#define OFFLOAD_PLUGINS_AMDGPU_HOSTCALLS_H

#include "amdgpu/Agent.h"

#include "llvm/ADT/DenseSet.h"

#include <map>
#include <pthread.h>

namespace offload::amdgpu {

class HostCalls {
public:
  /// What kernels are given as hidden arguments.
  struct Addresses {
    void *Requests = nullptr, *Heap = nullptr;
  };

  explicit HostCalls(Agent &GPU) : GPU(GPU), Api(GPU.Api) {}
  /// No kernel is running by now.
  ~HostCalls();

  /// Makes the memory and the thread on first use.
  Expected<Addresses> open();

private:
  struct Exchange;

  Error makeExchange();
  Error makeHeap();
  void serve();
  void answer(uint64_t Request);
  bool continueMessage(uint64_t *Words);
  void allocateOrFree(uint64_t *Words);

  Agent &GPU;
  const HSA &Api;
  Mutex<Rank::PluginSetup> SetupLock;
  hsa_signal_t Interrupt = {};
  Exchange *Shared = nullptr;
  void *Heap = nullptr;
  std::optional<pthread_t> Thread;
  std::atomic<bool> IsClosed = false;

  // The thread's own.
  std::map<uint64_t, std::vector<uint64_t>> Unfinished;
  uint64_t NumMessages = 0;
  llvm::DenseSet<void *> Allocated;
};

} // namespace offload::amdgpu

#endif // OFFLOAD_PLUGINS_AMDGPU_HOSTCALLS_H
