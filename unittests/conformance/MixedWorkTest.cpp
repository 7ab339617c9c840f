// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Seeded random work over several queues, devices and platforms, checked
// against what the same steps give in sequence. For a long run, pass
// --gtest_shuffle --gtest_repeat=N: each round then has other seeds.

#include "support/Images.h"
#include "support/Workspace.h"

#include <deque>
#include <random>

namespace offload::test {
namespace {

/// One thread's steps. It orders the uses of each buffer with events, and waits
/// for nothing until the end.
class MixedWork {
public:
  MixedWork(std::deque<Workspace> &Spaces, unsigned Seed)
      : Random(Seed), Seed(Seed) {
    for (Workspace &Space : Spaces)
      for (int Twice = 0; Twice < 2; ++Twice)
        Lanes.push_back({&Space, Space.newQueue()});
    for (Buffer &Each : Buffers)
      allocate(Each);
  }

  void step() {
    Buffer &Chosen = pick(Buffers);
    Lane &On = pick(Lanes);
    switch (below(12)) {
    case 0:
      release(Chosen);
      return allocate(Chosen);
    case 1:
      must(olDestroyQueue(std::exchange(On.Queue, On.Space->newQueue())));
      return;
    case 2:
      return must(below(2) ? olSyncEvent(Chosen.LastUse)
                           : olSyncQueue(On.Queue));
    case 3:
    case 4:
      return fill(Chosen, /*Whole=*/false);
    case 5:
    case 6:
      return launch(Chosen);
    case 7:
      return verify(Chosen, On);
    default:
      return copy(Chosen, pick(Buffers), On);
    }
  }

  void finish() {
    for (Buffer &Each : Buffers) {
      verify(Each, pick(Lanes));
      must(olSyncEvent(Each.LastUse));
      release(Each);
    }
    for (Lane &Each : Lanes)
      must(olDestroyQueue(Each.Queue));
  }

private:
  struct Lane {
    Workspace *Space;
    ol_queue_handle_t Queue;
  };

  struct Buffer {
    uint32_t *Words = nullptr;
    /// Null for pageable memory.
    Lane *Home = nullptr;
    ol_device_handle_t Side = nullptr;
    std::vector<uint32_t> Expected;
    ol_event_handle_t LastUse = nullptr;
  };

  size_t below(size_t Limit) { return Random() % Limit; }
  template <typename Range> auto pick(Range &All) -> decltype(All[0]) {
    return All[below(std::size(All))];
  }

  /// Lets \p Submit's work use the buffers after their earlier users.
  void use(Lane &On, std::initializer_list<Buffer *> Used,
           const std::function<ol_result_t()> &Submit) {
    for (Buffer *Each : Used)
      if (Each->LastUse)
        must(olWaitEvents(On.Queue, &Each->LastUse, 1));
    must(Submit());
    for (Buffer *Each : Used)
      if (ol_event_handle_t Old =
              std::exchange(Each->LastUse, Workspace::newEvent(On.Queue)))
        must(olDestroyEvent(Old));
  }

  void allocate(Buffer &Made) {
    // Around the sizes at which copies change their path.
    constexpr size_t Sizes[] = {64, 64, 256, 4 * KiB, 20 * KiB, 40 * KiB};
    Made.Expected.assign(below(64) == 0 ? 1100 * KiB : pick(Sizes), 0);
    Made.Home = below(4) == 0 ? nullptr : &pick(Lanes);
    Made.Side = nullptr;
    if (!Made.Home) {
      Made.Words = Pageable.emplace_back(Made.Expected).data();
      return use(pick(Lanes), {&Made}, [] { return ol_result_t(); });
    }
    const ol_alloc_type_t Kind = pick(AllKinds);
    Made.Words = Made.Home->Space->allocate(Made.Expected.size(), Kind);
    if (Kind != OL_ALLOC_TYPE_HOST)
      Made.Side = Made.Home->Space->Device;
    fill(Made, /*Whole=*/true);
  }

  /// A free waits only for the queues of its own context.
  void release(Buffer &Freed) {
    if (Freed.Home) {
      must(olWaitEvents(Freed.Home->Queue, &Freed.LastUse, 1));
      must(olMemFree(Freed.Home->Space->Context, Freed.Words));
    }
    must(olDestroyEvent(std::exchange(Freed.LastUse, nullptr)));
  }

  void fill(Buffer &Filled, bool Whole) {
    std::vector<uint32_t> &Expected = Filled.Expected;
    const size_t Period =
        Whole ? 1 : 1 + below(std::min<size_t>(Expected.size(), 100));
    const size_t Size = Whole ? Expected.size()
                              : Period * (1 + below(Expected.size() / Period));
    const std::vector<uint32_t> Pattern = sequence(Period, Random());
    for (size_t I = 0; I < Size; ++I)
      Expected[I] = Pattern[I % Period];
    Lane &On = Filled.Home ? *Filled.Home : pick(Lanes);
    use(On, {&Filled}, [&]() -> ol_result_t {
      if (Filled.Home)
        return olMemFill(On.Queue, Filled.Words, 4 * Period, Pattern.data(),
                         4 * Size);
      On.Space->onHost(On.Queue, [To = Filled.Words, Pattern, Size] {
        for (size_t I = 0; I < Size; ++I)
          To[I] = Pattern[I % Pattern.size()];
      });
      return OL_SUCCESS;
    });
  }

  void launch(Buffer &Changed) {
    if (!Changed.Home)
      return;
    Workspace &Space = *Changed.Home->Space;
    // Now and then from a program that is gone before the launch can have run.
    ol_program_handle_t Brief = below(16) == 0 ? Space.load(Image) : nullptr;
    use(*Changed.Home, {&Changed}, [&] {
      return Space.launch(Changed.Home->Queue,
                          Brief ? Workspace::symbol(Brief, "addPositions")
                                : Space.kernel("addPositions"),
                          OneGroup, Changed.Words);
    });
    if (Brief)
      must(olDestroyProgram(Brief));
    for (uint32_t I = 0; I < OneGroup.GroupSize.x; ++I)
      Changed.Expected[I] += I;
  }

  void copy(Buffer &To, Buffer &From, Lane &On) {
    if (&To == &From)
      return;
    const size_t Most = std::min(To.Expected.size(), From.Expected.size());
    const size_t Size = below(2) ? Most : below(Most);
    const size_t Offset = below(To.Expected.size() - Size + 1);
    std::copy_n(From.Expected.begin(), Size, To.Expected.begin() + Offset);
    use(On, {&To, &From}, [&] {
      return olMemcpy(On.Queue, To.Words + Offset, To.Side, From.Words,
                      From.Side, 4 * Size);
    });
  }

  void verify(Buffer &Checked, Lane &On) {
    auto Found =
        std::make_shared<std::vector<uint32_t>>(Checked.Expected.size());
    use(On, {&Checked}, [&] {
      ol_result_t Result =
          olMemcpy(On.Queue, Found->data(), nullptr, Checked.Words,
                   Checked.Side, 4 * Found->size());
      On.Space->onHost(On.Queue,
                       [Found, Wanted = Checked.Expected, Seed = Seed] {
                         EXPECT_TRUE(*Found == Wanted) << "seed " << Seed;
                       });
      return Result;
    });
  }

  std::mt19937 Random;
  const unsigned Seed;
  const std::string Image = readImage("Basic.bin");
  std::vector<Lane> Lanes;
  Buffer Buffers[8];
  std::deque<std::vector<uint32_t>> Pageable;
};

class Mixed : public DeviceTest {};

TEST_F(Mixed, WorkFromManyThreadsGivesWhatItWouldInSequence) {
  constexpr unsigned NumThreads = 4, NumSteps = 300;
  const unsigned Round = GTEST_FLAG_GET(shuffle)
                             ? testing::UnitTest::GetInstance()->random_seed()
                             : 0;
  // Declared first, since destroying the contexts is what ends the work.
  std::optional<MixedWork> Work[NumThreads];
  std::deque<Workspace> Spaces;
  for (ol_device_handle_t Each : devicesOf(backendOf(Device)))
    if (Spaces.size() < 2)
      Spaces.emplace_back(Each);
  Spaces.emplace_back(Host);

  inThreads(NumThreads, [&](unsigned Thread) {
    MixedWork &Own = Work[Thread].emplace(Spaces, Round * NumThreads + Thread);
    for (unsigned Step = 0; Step < NumSteps; ++Step)
      Own.step();
    Own.finish();
  });
  for (Workspace &Each : Spaces)
    EXPECT_OK(Each.destroyContext());
}

} // namespace
} // namespace offload::test
