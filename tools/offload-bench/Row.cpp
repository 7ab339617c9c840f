// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Row.h"

#include <dlfcn.h>

namespace bench {

constexpr size_t QueuesPerFixture = 8;

std::filesystem::path ourLibrary() {
  Dl_info Found = {};
  dladdr(dlvsym(RTLD_DEFAULT, "olInit", "LIBOFFLOAD_1.0"), &Found);
  return Found.dli_fname;
}

Fixture::~Fixture() {
  for (Contender::Queue Line : Queues) {
    Api.sync(Line);
    Api.destroy(Line);
  }
  for (auto [Kind, Address] : Allocations)
    Api.free(Kind, Address);
}

Contender::Queue Fixture::nextQueue() {
  // The launch makes them real: some libraries put that off.
  while (Queues.size() < QueuesPerFixture) {
    launch(Queues.emplace_back(Api.createQueue()), Nothing);
    Api.sync(Queues.back());
  }
  return Queues[NumQueuesGiven++ % Queues.size()];
}

float *Fixture::allocate(Memory Kind, size_t Size) {
  return static_cast<float *>(
      Allocations.emplace_back(Kind, Api.allocate(Kind, Size)).second);
}

} // namespace bench
