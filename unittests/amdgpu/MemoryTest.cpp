// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Pools, grants, locks and peers.

#include "amdgpu/SimulatedTest.h"

#include <csignal>
#include <hsa/hsa_ext_amd.h>

namespace offload::test {
namespace {

using Memory = CountingTest;

TEST_F(Memory, OfTheDeviceIsOutOfTheHostsReach) {
  if (isOwnProcess()) {
    std::signal(SIGSEGV, [](int) { _exit(42); });
    *static_cast<volatile uint32_t *>(allocate(1)) = 1;
  }
  EXPECT_EQ(runCurrentTest().Status, 42);
}

TEST_F(Memory, IsGrantedOnceForEachSlabAndToEveryGpu) {
  Workspace Peer(amdGpus()[1]);
  ol_symbol_handle_t Store = Peer.kernel("storeValue");
  Peer.expectWorking();
  expectWorking();
  for (ol_alloc_type_t Kind : AllKinds) {
    const Tally Since;
    uint32_t *Word = nullptr;
    for (int Round = 0; Round < 1000; ++Round)
      Word = allocate(256, Kind);
    ASSERT_OK(Peer.launch(nullptr, Store, OneItem, Word, 77));
    EXPECT_EQ(read(Word, 1)[0], 77U);
    EXPECT_EQ(Since[FakeKfdGrants], Since[FakeKfdAllocationsMade]);
    EXPECT_LE(Since[FakeKfdGrants], 8);
  }
}

TEST_F(Memory, IsNeitherAllocatedNorGrantedNorLockedForACopy) {
  std::vector<uint8_t> Pageable(LargeCopy);
  auto *Here = allocate<uint8_t>(LargeCopy);
  const Workspace Peer(amdGpus()[1]);
  auto *There = Peer.allocate<uint8_t>(LargeCopy);
  const auto Copy = [&] {
    must(upload(Queue, Here, Pageable.data(), LargeCopy));
    must(olMemcpy(Queue, There, Peer.Device, Here, Device, LargeCopy));
    read(Here, LargeCopy);
  };
  Copy();
  const Tally Since;
  Copy();
  EXPECT_EQ(Since[FakeKfdDmaBytes], 3 * int64_t{LargeCopy});
  EXPECT_EQ(Since[FakeKfdAllocationsMade] + Since[FakeKfdGrants] +
                Since[FakeKfdLocksMade],
            0);
}

TEST_F(Memory, IsLockedOnceAndUsedByTheAddressThatROCrGives) {
  std::vector<uint8_t> Buffer = noise(2 * LargeCopy);
  const auto Register = [&](void *Address, size_t Size) {
    void *Mapped = nullptr;
    must(olMemRegister(Device, Address, Size,
                       OL_MEMORY_REGISTER_FLAG_LOCK_MEMORY, &Mapped));
    return Mapped;
  };
  auto *OnDevice = allocate<uint8_t>(LargeCopy);
  void *Pinned = shared();
  const Tally Since;
  EXPECT_NE(Register(Buffer.data(), Buffer.size()), Buffer.data());
  Register(&Buffer[5], LargeCopy);
  EXPECT_EQ(Register(Pinned, 4), Pinned);
  EXPECT_EQ(Since[FakeKfdLocksMade], 1);
  ASSERT_OK(upload(nullptr, OnDevice, &Buffer[5], LargeCopy));
  EXPECT_EQ(Since[FakeKfdDmaBytes], int64_t{LargeCopy});
  EXPECT_TRUE(sameBytes(read(OnDevice, LargeCopy),
                        {&Buffer[5], &Buffer[5 + LargeCopy]}));
  for (void *Each :
       std::initializer_list<void *>{&Buffer[5], Buffer.data(), Pinned})
    ASSERT_OK(
        olMemUnregister(Device, Each, OL_MEMORY_REGISTER_FLAG_UNLOCK_MEMORY));
  EXPECT_EQ(Since[FakeKfdLiveLocks], 0);
}

TEST_F(Memory, ThatOthersGotFromROCrIsKnown) {
  const hsa_agent_t Agent = {
      deviceInfo<uint64_t>(OL_DEVICE_INFO_NATIVE_HANDLE)};
  hsa_amd_memory_pool_t Pool = {};
  ROCR(hsa_amd_agent_iterate_memory_pools)(
      Agent,
      [](hsa_amd_memory_pool_t Each, void *First) {
        *static_cast<hsa_amd_memory_pool_t *>(First) = Each;
        return HSA_STATUS_INFO_BREAK;
      },
      &Pool);
  void *Theirs = nullptr;
  ASSERT_EQ(ROCR(hsa_amd_memory_pool_allocate)(Pool, 4 * MiB, 0, &Theirs),
            HSA_STATUS_SUCCESS);
  auto *Words = static_cast<uint32_t *>(Theirs);
  ASSERT_OK(fill(Queue, Words, 5, 64));
  EXPECT_EQ(read(Words, 64), sequence(64, 5, 0));
  // It was granted to no other GPU.
  const Workspace Peer(amdGpus()[1]);
  EXPECT_EQ(Peer.read(Words, 64), sequence(64, 5, 0));
  EXPECT_FAILS(fill(Queue, Words, 5, MiB + 1), INVALID_SIZE, "overrun");
  ROCR(hsa_amd_memory_pool_free)(Theirs);
}

class Peers : public CountingTest {
protected:
  /// Between each pair of GPUs, on a queue of each and on none.
  void expectCopiesWork() {
    Workspace Other(amdGpus()[1]);
    const auto VariableOf = [](Workspace &Space) {
      return ask<uint8_t *>(olGetSymbolInfo, Space.variable("Table"),
                            OL_SYMBOL_INFO_GLOBAL_VARIABLE_ADDRESS);
    };
    const std::tuple<uint8_t *, uint8_t *, size_t> Cases[] = {
        {allocate<uint8_t>(MiB), Other.allocate<uint8_t>(MiB), MiB - 1},
        {allocate<uint8_t>(MiB), Other.allocate<uint8_t>(MiB), 100},
        {VariableOf(*this), VariableOf(Other), 256}};
    uint64_t Seed = 0;
    for (auto [From, To, Size] : Cases)
      for (ol_queue_handle_t On : {Queue, Other.Queue, ol_queue_handle_t()}) {
        const std::vector<uint8_t> Data = noise(Size, ++Seed);
        ASSERT_OK(upload(nullptr, From, Data.data(), Size));
        ASSERT_OK(olMemcpy(On, To, Other.Device, From, Device, Size));
        if (On)
          ASSERT_OK(olSyncQueue(On));
        EXPECT_TRUE(sameBytes(Other.read(To, Size), Data)) << Seed;
      }
  }
};

TEST_F(Peers, CopyDirectly) { expectCopiesWork(); }

TEST_F(Peers, ThatCannotReachEachOtherCopyThroughTheHost) {
  if (!ranInOwnProcess({"FAKE_KFD_NO_PEERS=1"}))
    expectCopiesWork();
}

} // namespace
} // namespace offload::test
