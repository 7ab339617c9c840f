// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "hardening/model/RandomProgram.h"

#include "support/Workspace.h"

namespace offload::test {

RandomProgram::RandomProgram(const LastingSites &Lasting, uint64_t Seed,
                             unsigned MaxThreads)
    : Seed(Seed), Random(Seed), Steps(1 + below(MaxThreads)) {
  for (const Site &Each : Lasting.All) {
    Place &Added = make(Places, "site");
    static_cast<Site &>(Added) = Each;
    LivePlaces.push_back(&Added);
    Added.ContextNumber =
        std::ranges::find(Places, Each.Context, &Place::Context)->Number;
  }
  if (oneIn(12))
    openBriefContext();
  for (size_t Left = 2 + below(3); Left > 0; --Left)
    openLane(pick(LivePlaces));
  for (size_t Left = 2 + below(3); Left > 0; --Left)
    allocateAnything();
  for (size_t Left = 5 + below(40); Left > 0; --Left)
    addRandomStep();
  finish();
}

void RandomProgram::add(const char *Action, const Schedule::Uses &Used,
                        std::function<void()> Body) {
  if (oneIn(3))
    Thread = below(Steps.NumThreads);
  Steps.add(Thread, Action, Used, std::move(Body));
}

void RandomProgram::addRandomStep() {
  Buffer &Chosen = pick(LiveBuffers);
  Lane &On = pick(LiveLanes);
  switch (below(20)) {
  case 0:
  case 1:
    // The same size again would get the same block, if that were free.
    release(Chosen);
    return oneIn(4)
               ? allocateAnything()
               : allocate(Chosen.Home, Chosen.Type, Chosen.Expected.size());
  case 2:
    destroyLane(On);
    openLane(pick(LivePlaces));
    return;
  case 3:
    return sync(On, {});
  case 4:
  case 5:
    return shut(On);
  case 6:
    return openGatesIn(On.Follows);
  case 7:
    return probe(On);
  case 8:
    return Brief && oneIn(2) ? destroyBriefContext()
                             : onHost(On, "host function", {}, [] {});
  case 9:
  case 10:
    return fill(Chosen, /*Whole=*/false);
  case 11:
  case 12:
    return verify(Chosen);
  case 13:
    return copyRows(Chosen, pick(LiveBuffers));
  case 14:
  case 15:
  case 16:
    return copy(Chosen, pick(LiveBuffers));
  default:
    return launch(Chosen);
  }
}

void RandomProgram::openBriefContext() {
  ol_device_handle_t Device = pick(LivePlaces).Device;
  Place &Made = make(Places, "site");
  Made.Device = Device;
  Made.ContextNumber = Made.Number;
  LivePlaces.push_back(Brief = &Made);
  add("create context", {{&Made}}, [&] {
    must(olCreateContext(1, &Made.Device, &Made.Context));
    Made.load();
  });
}

/// Its work may be pending, and its queues, events and memory go with it.
void RandomProgram::destroyBriefContext() {
  Place &Gone = *std::exchange(Brief, nullptr);
  for (Buffer *Each : LiveBuffers)
    if (Each->Home == &Gone)
      acquire(*Each, laneAt(Gone));
  for (Buffer *Each : LiveBuffers)
    if (Each->Home == &Gone)
      forgetLastUse(*Each);
    else if (Each->LastLane && Each->LastLane->At == &Gone) {
      Each->LastLane = nullptr;
      Each->LastMark = nullptr;
    }
  openGatesIn(Gone.Follows);
  Steps.isolateNextStep();
  add("destroy context", {{&Gone}}, [&] {
    must(olDestroyContext(Gone.Context));
    expectDone(Gone.Follows, "at the end of a context");
  });
  std::erase(LivePlaces, &Gone);
  std::erase_if(LiveLanes, [&](Lane *Each) { return Each->At == &Gone; });
  std::erase_if(LiveBuffers, [&](Buffer *Each) { return Each->Home == &Gone; });
  openLane(pick(LivePlaces));
  allocateAnything();
}

RandomProgram::Lane &RandomProgram::openLane(Place &At) {
  Lane &Made = make(Lanes, "queue");
  Made.At = &At;
  LiveLanes.push_back(&Made);
  add("create queue", {{&Made}, {&At}},
      [&] { must(olCreateQueue(At.Context, At.Device, &Made.Queue)); });
  return Made;
}

RandomProgram::Lane &RandomProgram::laneAt(Place &At) {
  std::vector<Lane *> There = LiveLanes;
  std::erase_if(There, [&](Lane *Each) { return Each->At != &At; });
  return There.size() < 2 && (There.empty() || oneIn(3)) ? openLane(At)
                                                         : pick(There);
}

void RandomProgram::destroyLane(Lane &Gone) {
  for (Buffer *Each : LiveBuffers)
    if (Each->LastLane == &Gone)
      markLastUse(*Each);
  // Its host functions use the program, which must wait for them at its end.
  Gone.Last = &record(Gone, {});
  std::erase(LiveLanes, &Gone);
  add("destroy queue", {{&Gone}}, [&] { must(olDestroyQueue(Gone.Queue)); });
}

void RandomProgram::allocate(Place *Home, ol_alloc_type_t Type, size_t Size) {
  Buffer &Made = make(Buffers, "buffer");
  Made.Home = Home;
  Made.Type = Type;
  Made.Expected.resize(Size);
  LiveBuffers.push_back(&Made);
  if (!Home) {
    Made.Pageable.resize(Size);
    Made.Address = Made.Pageable.data();
    return;
  }
  auto **Out = reinterpret_cast<void **>(&Made.Address);
  if (oneIn(4)) {
    Lane &On = laneAt(*Home);
    submit(On, "allocate on queue", {&Made}, [=, &On] {
      must(olxMemAllocOnQueue(On.Queue, Type, 4 * Size, Out));
    });
  } else {
    add("allocate", {{&Made}, {Home}}, [=] {
      must(Type == OL_ALLOC_TYPE_HOST
               ? olMemAllocHost(Home->Context, Home->Device, 4 * Size, Out)
               : olMemAlloc(Home->Context, Home->Device, Type, 4 * Size, Out));
    });
  }
  fill(Made, /*Whole=*/true);
}

void RandomProgram::allocateAnything() {
  // On both sides of the sizes at which copies and pools change their path.
  constexpr size_t Usual[] = {64, 64, 64, 256, 256, KiB};
  constexpr size_t Rare[] = {5 * KiB, 20 * KiB, 40 * KiB};
  const size_t Size = oneIn(400)  ? 1100 * KiB
                      : oneIn(20) ? Rare[below(std::size(Rare))]
                                  : Usual[below(std::size(Usual))];
  if (oneIn(4))
    return allocate(nullptr, OL_ALLOC_TYPE_HOST, Size);
  Place &Home = pick(LivePlaces);
  allocate(&Home, AllKinds[below(std::size(AllKinds))], Size);
}

void RandomProgram::release(Buffer &Freed) {
  if (Place *Home = Freed.Home; Home && oneIn(4)) {
    Lane &On = laneAt(*Home);
    submit(On, "free on queue", {&Freed},
           [&] { must(olxMemFreeOnQueue(On.Queue, Freed.Address)); });
  } else if (Home) {
    // A free waits for the queues of its own context only.
    if (Freed.LastLane &&
        Freed.LastLane->At->ContextNumber != Home->ContextNumber)
      submit(laneAt(*Home), "bring home", {&Freed}, [] {});
    add("free", {{&Freed}},
        [&] { must(olMemFree(Freed.Home->Context, Freed.Address)); });
  }
  forgetLastUse(Freed);
  std::erase(LiveBuffers, &Freed);
}

void RandomProgram::finish() {
  while (Brief || !LiveBuffers.empty()) {
    if (Brief && (LiveBuffers.empty() || oneIn(2))) {
      destroyBriefContext();
      continue;
    }
    verify(*LiveBuffers.back());
    release(*LiveBuffers.back());
  }
  while (!LiveLanes.empty())
    destroyLane(*LiveLanes.back());
  openGatesIn(Calls().set());
  for (Lane &Each : Lanes)
    if (std::ranges::count(LivePlaces, Each.At) != 0)
      add("sync and destroy event", {{Each.Last}}, [Last = Each.Last] {
        must(olSyncEvent(Last->Event));
        must(olDestroyEvent(Last->Event));
      });
}

void RandomProgram::complain(std::string Complaint) {
  const std::lock_guard Held(Lock);
  Complaints.push_back(std::move(Complaint));
}

std::string RandomProgram::run() {
  for (std::string &Thrown : Steps.run())
    complain(std::move(Thrown));
  expectDone(~Calls() >> (Calls().size() - HostFunctions.size()), "at the end");
  const std::lock_guard Held(Lock);
  if (Complaints.empty())
    return "";
  std::string Report = "seed " + std::to_string(Seed) + "\n";
  for (const std::string &Each : Complaints)
    Report += Each + "\n";
  return Report + Steps.listing();
}

} // namespace offload::test
