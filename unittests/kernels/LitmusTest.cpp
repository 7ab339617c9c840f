// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Each atomic operation orders plain accesses, at each width, order and scope.
// Only a real GPU can give stale data; elsewhere this shows that waits end.

#include "litmus/Litmus.h"
#include "support/Backends.h"
#include "support/Workspace.h"

#include <cstddef>
#include <cstring>

namespace offload::test {
namespace {

class MemoryOrder : public DeviceTest, public testing::WithParamInterface<int> {
protected:
  void expectFresh(const std::string &Name,
                   const std::function<uint32_t(const Litmus &)> &Reads) {
    const ol_symbol_handle_t Kernel =
        kernel((Name + std::to_string(GetParam())).c_str(), "Litmus");
    for (uint32_t With = 0; With < static_cast<uint32_t>(Signal::Count); ++With)
      for (uint32_t Scope = 0; Scope < static_cast<uint32_t>(Reach::Count);
           ++Scope)
        for (const uint32_t IsSequential : {0, 1}) {
          const Litmus Test =
              describe(Signal{With}, Reach{Scope}, IsSequential);
          if ((Test.With == Signal::AddReal && GetParam() == 8) ||
              Reads(Test) == 0)
            continue;
          SCOPED_TRACE(testing::Message()
                       << "signal " << With << ", reach " << Scope
                       << (IsSequential ? ", sequential" : ""));
          for (int Launch = 0; Launch < (IsReal ? 20 : 1); ++Launch)
            ASSERT_NO_FATAL_FAILURE(run(Kernel, Test, Reads(Test)));
        }
  }

private:
  Litmus describe(Signal With, Reach Scope, uint32_t IsSequential) const {
    const uint32_t Parties = !IsReal ? 4 : Scope == Reach::Group ? 8 : 256;
    return {With,    Scope, IsSequential,
            Parties, 2,     IsReal ? 1U << 20 : 1U << 31};
  }

  void run(ol_symbol_handle_t Kernel, const Litmus &Test, uint32_t Reads) {
    const bool InGroups = Test.Scope == Reach::Group;
    const uint32_t Sets = InGroups ? MostSets : 1;
    ASSERT_OK(fill<uint8_t>(Queue, reinterpret_cast<uint8_t *>(Arenas), 0,
                            Sets * sizeof(Arena)));
    for (uint32_t Set = 0; Set < Sets && startsFull(Test.With); ++Set)
      ASSERT_OK(fill(Queue, Arenas[Set].Flags, ~uint64_t{0},
                     std::size(Arenas->Flags)));
    ASSERT_OK(launch(Queue, Kernel,
                     InGroups ? line(Sets, Test.Parties * Lanes)
                              : line(Test.Parties, Lanes),
                     Test, Arenas));
    for (const Arena &Set : read(Arenas, Sets)) {
      ASSERT_EQ(Set.Stale, 0U);
      ASSERT_EQ(Set.GaveUp, 0U);
      ASSERT_EQ(Set.Fresh, Reads);
    }
  }

  const bool IsReal = testedBackend().isRealGpu();
  const uint32_t Lanes = deviceInfo<uint32_t>(OL_DEVICE_INFO_NUM_LANES);
  const uint32_t MostSets = IsReal ? 8 : 1;
  Arena *Arenas = allocate<Arena>(MostSets);
};

TEST_P(MemoryOrder, AMessageArrivesWithItsFlag) {
  expectFresh("passMessage",
              [](const Litmus &Test) { return Test.Parties / 2; });
}

TEST_P(MemoryOrder, TheLastOutSeesWhatAllWrote) {
  // A store cannot tell who is last.
  expectFresh("leaveLast", [](const Litmus &Test) {
    return Test.With == Signal::Store ? 0 : Test.Parties;
  });
}

TEST_P(MemoryOrder, ALockGuardsACounter) {
  expectFresh("countUnderLock",
              [](const Litmus &Test) { return Test.Parties * Test.Rounds; });
}

INSTANTIATE_TEST_SUITE_P(, MemoryOrder, testing::Values(8, 16, 32, 64),
                         testing::PrintToStringParamName());

} // namespace
} // namespace offload::test
