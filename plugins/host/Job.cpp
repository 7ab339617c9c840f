// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/Job.h"

namespace offload::host {

bool Job::join(unsigned Threads) {
  return Claimed.load(std::memory_order_relaxed) != Units &&
         Joined.load(std::memory_order_relaxed) < Threads &&
         Joined.fetch_add(1, std::memory_order_relaxed) < Threads;
}

unsigned Job::takeVacancies(unsigned Threads) {
  if (Claimed.load(std::memory_order_relaxed) == Units ||
      IsAdvertised.exchange(true, std::memory_order_relaxed))
    return 0;
  return Threads - std::min(Threads, Joined.load(std::memory_order_relaxed));
}

bool Job::work(Scratch &Memory, unsigned Threads) {
  uint64_t Done = 0;
  uint64_t First = Claimed.load(std::memory_order_relaxed);
  while (First != Units) {
    // Large batches are cheap to claim, and small last ones end evenly.
    uint64_t End = First + std::max<uint64_t>((Units - First) / 2 / Threads, 1);
    if (!Claimed.compare_exchange_weak(First, End, std::memory_order_relaxed))
      continue;
    Done += End - First;
    if (Error Err = run(First, End, Memory)) {
      OffloadError Details = takeDetails(std::move(Err));
      if (std::atomic_ref(Failed).exchange(1) == 0)
        Failure = std::move(Details);
      Done += Units - Claimed.exchange(Units, std::memory_order_relaxed);
    }
    First = Claimed.load(std::memory_order_relaxed);
  }
  return Done != 0 && Unfinished.fetch_sub(Done) == Done;
}

} // namespace offload::host
