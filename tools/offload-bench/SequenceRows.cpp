// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs of short kernels, in the shapes of real programs. Each launch has new
// arguments, and each sample checks its result.

#include "Kernels.h"
#include "Row.h"

#include <atomic>
#include <random>
#include <utility>

namespace bench {
namespace {

using Queue = Contender::Queue;
using Event = Contender::Event;

/// Launches kernels on one array, and knows what its first word must hold.
class Stepper : public Fixture {
public:
  // NOLINTNEXTLINE(bugprone-random-generator-seed): all get the same numbers.
  explicit Stepper(const Setup &With) : Fixture(With), With(With) {
    for (uint32_t Index = 0; Index < NumStepKernels; ++Index)
      Kernels.push_back(
          Api.kernel(("step" + std::to_string(kindOf(Index))).c_str()));
  }

  /// Gives the seconds for each kernel of \p Body, and of the sync after it.
  double time(const std::function<void()> &Body) {
    Line = nextQueue();
    Other = nextQueue();
    fill(State, Expected = 0, 1);
    Api.sync(Line);
    const uint32_t Before = NumSteps;
    const double Seconds = timeEach(1, [&] {
      Body();
      Api.sync(Line);
    });
    Api.sync(Other);
    check();
    return Seconds / (NumSteps - Before);
  }

  void step(uint32_t Index, uint32_t Groups = 1,
            uint32_t Count = Launch::GroupSize) {
    launchStep(State, Index % NumStepKernels, ++NumSteps, Groups, Count);
    Expected = afterStep(Expected, kindOf(Index % NumStepKernels), NumSteps);
  }
  void launchStep(uint32_t *On, uint32_t Index, uint32_t Value, uint32_t Groups,
                  uint32_t Count) {
    static constexpr size_t Sizes[] = {sizeof(On), sizeof(Value),
                                       sizeof(Count)};
    void *Args[] = {static_cast<void *>(&On), &Value, &Count};
    Api.launch(Line, {Kernels[Index], Groups, std::size(Args), Args, Sizes});
  }
  void fill(uint32_t *To, uint32_t Value, size_t Count) {
    Api.fill(Line, To, {reinterpret_cast<uint8_t *>(&Value), sizeof(Value)},
             Count * sizeof(Value));
  }
  /// Reads the first word back, and waits for it.
  void check() {
    uint32_t Found = 0;
    Api.copy(Line, Direction::Download, &Found, State, sizeof(Found));
    Api.sync(Line);
    if (Found != Expected)
      die("a sequence of kernels gave a wrong result");
  }

  static constexpr uint32_t MaxWords = 1 << 24;
  static uint32_t kindOf(uint32_t Index) {
    return 10 * (1 + Index / 4) + Index % 4;
  }

  uint32_t scaled(uint32_t Cells) const {
    return With.scaled(Cells, Launch::GroupSize);
  }
  void stepOn(uint32_t Cells, uint32_t Index) {
    step(Index, scaled(Cells) / Launch::GroupSize, scaled(Cells));
  }

  const Setup With;
  Queue Line = nullptr, Other = nullptr;
  const size_t Bytes = scaled(MaxWords) * sizeof(uint32_t);
  uint32_t *State =
      reinterpret_cast<uint32_t *>(allocate(Memory::Device, Bytes));
  uint32_t *Spare =
      reinterpret_cast<uint32_t *>(allocate(Memory::Device, Bytes));
  std::minstd_rand Random;

private:
  std::vector<void *> Kernels;
  uint32_t NumSteps = 0, Expected = 0;
};

/// Calls \p Step with each number below \p Count.
auto repeating(uint32_t Count, std::function<void(Stepper &, uint32_t)> Step) {
  return [Count, Step = std::move(Step)](const Setup &With) -> Sampler {
    return [Step, Count = With.scaled(Count, 2),
            Own = std::make_shared<Stepper>(With)] {
      return Own->time([&] {
        for (uint32_t Index = 0; Index < Count; ++Index)
          Step(*Own, Index);
      });
    };
  };
}

auto withEvents(size_t NumAlive) {
  return [=](const Setup &With) -> Sampler {
    return [=, Count = With.scaled(1000, 4),
            Own = std::make_shared<Stepper>(With)] {
      std::vector<Event> Alive(NumAlive);
      const double Seconds = Own->time([&] {
        for (size_t Index = 0; Index < Count; ++Index) {
          Own->step(0);
          if (Event Old = std::exchange(Alive[Index % NumAlive],
                                        Own->Api.record(Own->Line)))
            Own->Api.destroy(Old);
        }
      });
      for (Event Left : Alive)
        if (Left)
          Own->Api.destroy(Left);
      return Seconds;
    };
  };
}

auto syncingEvery(uint32_t Length) {
  return repeating(1024 / Length, [=](Stepper &Own, uint32_t Round) {
    for (uint32_t Index = 0; Index < Length; ++Index)
      Own.step((Round * Length + Index) % 3);
    Own.Api.sync(Own.Line);
  });
}

void exchangeEvents(Stepper &Own, uint32_t) {
  for (uint32_t Index = 0; Index < 4; ++Index)
    Own.step(Index);
  Event Done = Own.Api.record(Own.Line);
  std::swap(Own.Line, Own.Other);
  Own.Api.wait(Own.Line, Done);
  Own.Api.destroy(Done);
}

void neverRepeat(Stepper &Own, uint32_t) {
  Own.step(Own.Random(), 1 + Own.Random() % 8);
  if (Own.Random() % 12 == 0)
    Own.Api.destroy(Own.Api.record(Own.Line));
  if (Own.Random() % 20 == 0)
    Own.Api.sync(Own.Line);
}

void stepInTime(Stepper &Own, uint32_t) {
  constexpr uint32_t Cells = 1 << 16;
  for (uint32_t Index = 0; Index < 3; ++Index)
    Own.stepOn(Cells, Index);
  Own.Api.copy(Own.Line, Direction::WithinDevice, Own.Spare, Own.State,
               Own.scaled(Cells) * sizeof(uint32_t));
  std::swap(Own.State, Own.Spare);
}

/// The driver's column replays a graph whose arguments never change.
Sampler besideAGraph(const Setup &With) {
  if (With.Playing != Role::Driver)
    return repeating(1000, [](Stepper &Own, uint32_t) { Own.step(0); })(With);
  const size_t Length = With.scaled(100, 2);
  auto Own = std::make_shared<Fixture>(With);
  auto &Api = static_cast<FullContender &>(With.Api);
  std::shared_ptr<std::remove_pointer_t<FullContender::Graph>> Chain;
  Fixture::withLaunch(Own->Nothing, [&](const Launch &Work) {
    Chain.reset(Api.makeChain(Own->nextQueue(), Work, Length),
                [&Api](FullContender::Graph Done) { Api.destroyGraph(Done); });
  });
  return [=, &Api] {
    Queue Line = Own->nextQueue();
    return timeEach(1,
                    [&] {
                      for (int Round = 0; Round < 10; ++Round)
                        Api.launchGraph(Line, Chain.get());
                      Api.sync(Line);
                    }) /
           double(10 * Length);
  };
}

/// From the return of the last call until its kernel's result is seen.
Sampler lastLaunch(const Setup &With) {
  auto Own = std::make_shared<Stepper>(With);
  return
      [Own, Rounds = With.scaled(100, 2),
       Seen = reinterpret_cast<uint32_t *>(Own->allocate(Memory::Pinned, 4))] {
        Own->Line = Own->nextQueue();
        for (size_t Round = 0; Round < Rounds; ++Round) {
          Own->step(0);
          Own->Api.sync(Own->Line);
        }
        *Seen = 0;
        Own->launchStep(Seen, 0, 1, 1, 1);
        const double Seconds = timeEach(1, [&] {
          while (std::atomic_ref(*Seen) == 0) {
          }
        });
        Own->Api.sync(Own->Line);
        return Seconds;
      };
}

} // namespace

void addSequenceRows(std::vector<Row> &Rows) {
  auto Add = [&](const char *Id, const char *Title, double Speed,
                 const auto &Prepare) {
    Rows.push_back({Id, Title, {1 / Speed}, Prepare});
  };
  Add("chain", "1,000 kernels and a sync, each", 2.5,
      repeating(1000, [](Stepper &Own, uint32_t) { Own.step(0); }));
  Rows.push_back({"chain-limit",
                  "The same, against a graph that never changes",
                  {},
                  besideAGraph});
  Add("chain-long", "The same with 20,000 kernels", 2.5,
      repeating(20'000, [](Stepper &Own, uint32_t) { Own.step(0); }));
  Add("chain-events", "The same with an event after each", 2, withEvents(1));
  Add("chain-kept-events", "The same, with all events kept", 2,
      withEvents(1000));
  Add("chain-fills", "The same with a fill after each", 2,
      repeating(500, [](Stepper &Own, uint32_t Index) {
        Own.step(0);
        Own.fill(Own.Spare, Index, 256);
      }));
  Add("chain-grids", "The same with grids that change", 2,
      repeating(1000, [](Stepper &Own, uint32_t) {
        Own.step(0, 1 + Own.Random() % 8);
      }));
  Add("sync-64", "A sync after every 64 kernels, each", 1.8, syncingEvery(64));
  Add("sync-16", "A sync after every 16", 1.8, syncingEvery(16));
  Add("sync-8", "A sync after every 8", 1.4, syncingEvery(8));
  Add("sync-4", "A sync after every 4", 1.4, syncingEvery(4));
  Add("exchange", "Two queues that exchange events every 4 kernels", 1.2,
      repeating(250, exchangeEvents));
  Add("time-stepper", "Time-stepper: 3 kernels and a copy on 65,536 cells",
      0.97, repeating(250, stepInTime));
  Add("residual", "Solver: 5 kernels, and a residual read back", 0.97,
      repeating(100, [](Stepper &Own, uint32_t) {
        for (uint32_t Index = 0; Index < 5; ++Index)
          Own.stepOn(16384, Index);
        Own.check();
      }));
  Add("decoder", "Decoder: 40 kernels of 24 kinds, and a sync", 1.8,
      repeating(25, [](Stepper &Own, uint32_t Token) {
        for (uint32_t Index = 0; Index < 40; ++Index)
          Own.step(7 * Index, Index % 5 == 0 ? 1 + Token : 4);
        Own.Api.sync(Own.Line);
      }));
  Add("random", "Kernels, grids and syncs that never repeat", 0.97,
      repeating(1000, neverRepeat));
  Add("long-kernels", "Kernels on 16 million cells", 0.97,
      repeating(50, [](Stepper &Own, uint32_t Index) {
        Own.stepOn(Stepper::MaxWords, Index % 3);
      }));
  Rows.push_back({"last-launch",
                  "A last launch with no call after it, until it has run",
                  {.TimesPeer = {}, .Absolute = 50e-6},
                  lastLaunch});
}

} // namespace bench
