// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Launches, events and host functions.

#include "Row.h"

#include <atomic>
#include <thread>

namespace bench {
namespace {

using Queue = Contender::Queue;

/// Few enough to fit in the driver's queue, so that no launch waits for room.
constexpr size_t Batch = 128;
constexpr size_t NumThreads = 8;

/// Times \p Operation on one queue, which is synced off the clock.
template <typename Fn> auto onOneQueue(size_t Count, Fn Operation) {
  return [=](const Setup &With) -> Sampler {
    return [=, Count = With.scaled(Count, 4),
            Own = std::make_shared<Fixture>(With)] {
      Queue Line = Own->nextQueue();
      double Seconds = timeEach(Count, [&] { Operation(*Own, Line); });
      Own->Api.sync(Line);
      return Seconds;
    };
  };
}

Sampler launchChain(const Setup &With) {
  return [Count = With.scaled(1000, 4), Own = std::make_shared<Fixture>(With)] {
    Queue Line = Own->nextQueue();
    auto Run = [&] {
      for (size_t Index = 0; Index < Count; ++Index)
        Own->launch(Line, Own->Nothing, nullptr, nullptr, Index);
      Own->Api.sync(Line);
    };
    return timeEach(1, Run) / double(Count);
  };
}

Sampler launchFromThreads(const Setup &With) {
  return [Count = With.scaled(4 * Batch, 4),
          Own = std::make_shared<Fixture>(With)] {
    std::atomic<size_t> Ready = 0;
    std::atomic<size_t> Done = 0;
    std::atomic<bool> Go = false;
    std::vector<std::jthread> Threads;
    Threads.reserve(NumThreads);
    for (size_t I = 0; I < NumThreads; ++I)
      Threads.emplace_back([&, Line = Own->nextQueue()] {
        Own->Api.enterThread();
        for (++Ready; !Go;)
          std::this_thread::yield();
        for (size_t Launched = 0; Launched < Count; ++Launched)
          Own->launch(Line, Own->Nothing);
        Own->Api.sync(Line);
        ++Done;
      });
    while (Ready != NumThreads)
      std::this_thread::yield();
    return timeEach(1,
                    [&] {
                      for (Go = true; Done != NumThreads;)
                        std::this_thread::yield();
                    }) /
           double(Count * NumThreads);
  };
}

Sampler pingPong(const Setup &With) {
  return [Hops = With.scaled(Batch, 4), Own = std::make_shared<Fixture>(With)] {
    Contender &Api = Own->Api;
    Queue From = Own->nextQueue();
    Queue To = Own->nextQueue();
    return timeEach(1,
                    [&] {
                      for (size_t Hop = 0; Hop < Hops; ++Hop) {
                        Own->launch(From, Own->Nothing);
                        Contender::Event Mark = Api.record(From);
                        Api.wait(To, Mark);
                        Api.destroy(Mark);
                        std::swap(From, To);
                      }
                      Api.sync(From);
                      Api.sync(To);
                    }) /
           double(Hops);
  };
}

Sampler roundTrip(const Setup &With) {
  auto Own = std::make_shared<Fixture>(With);
  return [Own, Count = With.scaled(Batch, 4),
          Buffer = Own->allocate(Memory::Device, 64)] {
    Queue Line = Own->nextQueue();
    char Sent[64] = "there and back";
    char Returned[64] = {};
    double Seconds = timeEach(Count, [&] {
      Own->Api.copy(Line, Direction::Upload, Buffer, Sent, sizeof(Sent));
      Own->launch(Line, Own->Nothing);
      Own->Api.copy(Line, Direction::Download, Returned, Buffer, sizeof(Sent));
      Own->Api.sync(Line);
    });
    if (std::string_view(Sent) != Returned)
      die("the round trip lost its data");
    return Seconds;
  };
}

} // namespace

void addLaunchRows(std::vector<Row> &Rows) {
  auto Launch = [](Fixture &Own, Queue Line) { Own.launch(Line, Own.Nothing); };
  Rows.push_back(onlyLaunches(
      {"launch", "Launch, host side", {1.03}, onOneQueue(Batch, Launch)}));
  Rows.push_back(onlyLaunches({"launch-sync",
                               "Launch and sync",
                               {1 / 1.3},
                               onOneQueue(Batch, [=](Fixture &Own, Queue Line) {
                                 Launch(Own, Line);
                                 Own.Api.sync(Line);
                               })}));
  Rows.push_back(onlyLaunches({"launch-event",
                               "Launch and event, host side",
                               {1.03},
                               onOneQueue(Batch, [=](Fixture &Own, Queue Line) {
                                 Launch(Own, Line);
                                 Own.Api.destroy(Own.Api.record(Line));
                               })}));
  Rows.push_back(onlyLaunches({"launch-chain",
                               "1,000 empty kernels and a sync, each",
                               {1.03, 0.5},
                               launchChain}));
  Rows.push_back({"launch-threads",
                  "Launch from 8 threads, own queues",
                  {1.05},
                  launchFromThreads});
  Rows.push_back(
      {"ping-pong", "Two queues in ping-pong, each hop", {1.05}, pingPong});
  Rows.push_back({"idle-sync",
                  "Sync an idle queue",
                  {1.0 / 30},
                  onOneQueue(8 * Batch, [](Fixture &Own, Queue Line) {
                    Own.Api.sync(Line);
                  })});
  Rows.push_back({"idle-event",
                  "Event on an idle queue: create, sync, destroy",
                  {1.0 / 20},
                  onOneQueue(8 * Batch, [](Fixture &Own, Queue Line) {
                    Contender::Event Mark = Own.Api.record(Line);
                    Own.Api.sync(Mark);
                    Own.Api.destroy(Mark);
                  })});
  Rows.push_back(
      {"round-trip", "64 B up, launch, 64 B down, sync", {1 / 1.5}, roundTrip});
  Rows.push_back({"host-function",
                  "Launch, host function, launch, sync",
                  {0.5},
                  onOneQueue(Batch / 4, [=](Fixture &Own, Queue Line) {
                    Launch(Own, Line);
                    Own.Api.callHost(Line, [](void *) {}, nullptr);
                    Launch(Own, Line);
                    Own.Api.sync(Line);
                  })});
}

} // namespace bench
