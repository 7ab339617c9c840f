// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The cost of an operation at a large count, over its cost at a tenth of that.

#include "Row.h"

#include <future>
#include <malloc.h>

namespace bench {
namespace {

constexpr double MostGrowth = 2;
constexpr size_t Million = 1'000'000, ManyQueues = 10'000;

/// Holds queues up with one host function.
class Gate {
public:
  Gate(Contender &Api, Contender::Queue Line) {
    Api.callHost(
        Line,
        [](void *Data) { static_cast<std::future<void> *>(Data)->wait(); },
        &Opened);
  }
  /// The queue must be synced before the gate is destroyed.
  void open() { Opener.set_value(); }

private:
  std::promise<void> Opener;
  std::future<void> Opened = Opener.get_future();
};

/// The seconds that it takes to make each of \p Count things, and then to use
/// and destroy it.
template <typename MakeFn, typename EndFn>
double timeLives(size_t Count, MakeFn Make, EndFn End) {
  std::vector<decltype(Make())> Live(Count);
  auto Made = Live.begin(), Ended = Live.begin();
  double Making = timeEach(Count, [&] { *Made++ = Make(); });
  return Making + timeEach(Count, [&] { End(*Ended++); });
}

double liveAllocations(Fixture &Own, size_t Count) {
  return timeLives(
      Count, [&] { return Own.Api.allocate(Memory::Device, 256); },
      [&](void *Address) {
        if (!Own.Api.isDeviceMemory(Address))
          die("an allocation was lost");
        Own.Api.free(Memory::Device, Address);
      });
}

double liveEvents(Fixture &Own, size_t Count) {
  // The events of an idle queue would need nothing of the driver's.
  Contender::Queue Line = Own.nextQueue();
  Gate Closed(Own.Api, Line);
  size_t NumMade = 0;
  return timeLives(
      Count,
      [&] {
        Contender::Event Made = Own.Api.record(Line);
        if (++NumMade == Count)
          Closed.open();
        return Made;
      },
      [&](Contender::Event Made) {
        Own.Api.sync(Made);
        Own.Api.destroy(Made);
      });
}

double liveQueues(Fixture &Own, size_t Count) {
  return timeLives(
      Count,
      [&] {
        Contender::Queue Line = Own.Api.createQueue();
        Own.launch(Line, Own.Nothing);
        return Line;
      },
      [&](Contender::Queue Line) {
        Own.Api.sync(Line);
        Own.Api.destroy(Line);
      });
}

double allocationBesideBusyQueues(Fixture &Own, size_t Count) {
  Contender &Api = Own.Api;
  Contender::Queue First = Own.nextQueue();
  Gate Closed(Api, First);
  Contender::Event Opened = Api.record(First);
  std::vector<Contender::Queue> Waiting(Count);
  for (Contender::Queue &Line : Waiting)
    Api.wait(Line = Api.createQueue(), Opened);
  auto Pair = [&] {
    Api.free(Memory::Device, Api.allocate(Memory::Device, 256));
  };
  double Seconds = timeEach(10 * Count, Pair);
  Closed.open();
  for (Contender::Queue Line : Waiting) {
    Api.sync(Line);
    Api.destroy(Line);
  }
  Api.destroy(Opened);
  Api.sync(First);
  // The next free takes the blocks back, which is part of their cost.
  return Seconds + timeEach(1, Pair) / double(10 * Count);
}

template <typename SubmitFn>
double timeBehindGate(Fixture &Own, size_t Count, SubmitFn Submit) {
  Contender::Queue Line = Own.nextQueue();
  Gate Closed(Own.Api, Line);
  double Holding = timeEach(Count, [&] { Submit(Line); });
  Closed.open();
  return Holding + timeEach(1, [&] { Own.Api.sync(Line); }) / double(Count);
}

double heldLaunches(Fixture &Own, size_t Count) {
  return timeBehindGate(Own, Count, [&](Contender::Queue Line) {
    Own.launch(Line, Own.Nothing);
  });
}

double heldHostFunctions(Fixture &Own, size_t Count) {
  return timeBehindGate(Own, Count, [&](Contender::Queue Line) {
    Own.Api.callHost(Line, [](void *) {}, nullptr);
  });
}

Row scaleRow(const char *Id, const char *Title, size_t Large, unsigned Samples,
             double (*SecondsEach)(Fixture &, size_t)) {
  auto Prepare = [=](const Setup &With) -> Sampler {
    if (With.Playing != Role::Ours)
      return nullptr;
    return [SecondsEach, Own = std::make_shared<Fixture>(With),
            Count = With.scaled(Large, 40)] {
      // Or else the small count alone would fit in pages that are warm.
      malloc_trim(0);
      double Usual = SecondsEach(*Own, Count / 10);
      malloc_trim(0);
      return SecondsEach(*Own, Count) / Usual;
    };
  };
  return {Id, Title,  {.Absolute = MostGrowth}, Prepare, Unit::Ratio,
          0,  Samples};
}

} // namespace

void addScaleRows(std::vector<Row> &Rows) {
  Rows.push_back(scaleRow("scale-allocations",
                          "1,000,000 live allocations, against 100,000",
                          Million, 5, liveAllocations));
  Rows.push_back(scaleRow("scale-events",
                          "1,000,000 live events, against 100,000", Million, 3,
                          liveEvents));
  Rows.push_back(scaleRow("scale-queues", "10,000 queues, against 1,000",
                          ManyQueues, 3, liveQueues));
  Rows.push_back(
      scaleRow("scale-busy-queues",
               "Allocate and free beside 10,000 busy queues, against 1,000",
               ManyQueues, 3, allocationBesideBusyQueues));
  // A sample takes a GPU five seconds.
  Rows.push_back(scaleRow("scale-held-launches",
                          "1,000,000 launches behind a gate, against 100,000",
                          Million, 1, heldLaunches));
  Rows.push_back(
      scaleRow("scale-host-functions",
               "1,000,000 host functions behind a gate, against 100,000",
               Million, 5, heldHostFunctions));
}

} // namespace bench
