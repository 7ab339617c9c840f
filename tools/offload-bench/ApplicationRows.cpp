// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Small programs, timed end to end. Each checks its result off the clock.

#include "Kernels.h"
#include "Row.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace bench {
namespace {

using Queue = Contender::Queue;
using Event = Contender::Event;

uint32_t groupsFor(size_t Count) {
  return (Count + Launch::GroupSize - 1) / Launch::GroupSize;
}

void expectAll(std::span<const float> Values, float Wanted, const char *What) {
  if (!std::ranges::all_of(Values, [&](float Value) {
        return std::abs(Value - Wanted) < 1e-3F;
      }))
    die(std::string(What) + " gave a wrong result");
}

class Application : public Fixture {
public:
  using Fixture::Fixture;

  void map(Queue Line, AffineMap Map) {
    void *Args[] = {&Map};
    size_t Size = sizeof(Map);
    Api.launch(Line, {Affine, groupsFor(Map.Count), 1, Args, &Size});
  }

  void clear(Queue Line, float *To, size_t Count) {
    const uint8_t Zero[sizeof(float)] = {};
    Api.fill(Line, To, Zero, Count * sizeof(float));
    Api.sync(Line);
  }

  void expect(Queue Line, const float *From, size_t Count, float Wanted,
              const char *What) {
    std::vector<float> Values(std::min<size_t>(Count, 4096));
    Api.copy(Line, Direction::Download, Values.data(),
             From + Count - Values.size(), Values.size() * sizeof(float));
    Api.sync(Line);
    expectAll(Values, Wanted, What);
  }

  void *const Affine = Api.kernel("affine");
  void *const Relax = Api.kernel("relax");
};

/// libsycl looks up each pointer of a copy, waits for the last command's event,
/// submits, and makes an event.
Sampler syclPattern(const Setup &With) {
  constexpr size_t Count = 256;
  auto Own = std::make_shared<Application>(With);
  return [Own, Rounds = With.scaled(64, 2),
          Data = Own->allocate(Memory::Device, Count * sizeof(float)),
          Copy = Own->allocate(Memory::Device, Count * sizeof(float))] {
    Contender &Api = Own->Api;
    Queue Line = Own->nextQueue();
    Own->clear(Line, Data, Count);
    Event Last = Api.record(Line);
    auto Command = [&](auto Submit) {
      Api.wait(Line, Last);
      Submit();
      Api.destroy(std::exchange(Last, Api.record(Line)));
    };
    double Seconds = timeEach(1, [&] {
      for (size_t Round = 0; Round < Rounds; ++Round) {
        Command([&] { Own->map(Line, {Copy, Data, Count, 1, 1}); });
        if (!Api.isDeviceMemory(Data) || !Api.isDeviceMemory(Copy))
          die("a pointer's lookup failed");
        Command([&] {
          Api.copy(Line, Direction::WithinDevice, Data, Copy,
                   Count * sizeof(float));
        });
      }
      Api.sync(Last);
    });
    Api.destroy(Last);
    Own->expect(Line, Data, Count, float(Rounds), "the SYCL pattern");
    return Seconds / double(2 * Rounds);
  };
}

Sampler solver(const Setup &With) {
  size_t Count = With.scaled(16384, 16);
  auto Own = std::make_shared<Application>(With);
  return [Own, Count, Steps = With.scaled(1000, 16),
          First = Own->allocate(Memory::Device, Count * sizeof(float)),
          Second = Own->allocate(Memory::Device, Count * sizeof(float))] {
    Contender &Api = Own->Api;
    Queue Line = Own->nextQueue();
    float *From = First;
    float *To = Second;
    Own->clear(Line, From, Count);
    double Seconds = timeEach(1, [&] {
      for (size_t Step = 1; Step <= Steps; ++Step) {
        Own->launch(Line, Own->Relax, To, From, Count, groupsFor(Count));
        std::swap(From, To);
        Event Done = Api.record(Line);
        // Where a real solver would test for convergence.
        if (Step % 50 == 0 || Step == Steps)
          Api.sync(Done);
        Api.destroy(Done);
      }
    });
    Own->expect(Line, From, Count, 2, "the solver");
    return Seconds;
  };
}

Sampler pipeline(const Setup &With) {
  constexpr size_t NumChunks = 16;
  constexpr size_t NumStages = 2;
  size_t Bytes = With.scaled(16 * MiB);
  size_t Count = Bytes / sizeof(float);
  auto Own = std::make_shared<Application>(With);
  auto Input = std::make_shared<std::vector<float>>(NumChunks * Count, 3);
  auto Output = std::make_shared<std::vector<float>>(NumChunks * Count);
  float *Buffers = Own->allocate(Memory::Device, NumStages * Bytes);
  return [=] {
    Contender &Api = Own->Api;
    Queue Lines[NumStages];
    std::ranges::generate(Lines, [&] { return Own->nextQueue(); });
    std::ranges::fill(*Output, 0);
    double Seconds = timeEach(1, [&] {
      for (size_t Chunk = 0; Chunk < NumChunks; ++Chunk) {
        Queue Line = Lines[Chunk % NumStages];
        float *Buffer = Buffers + Chunk % NumStages * Count;
        Api.copy(Line, Direction::Upload, Buffer, &(*Input)[Chunk * Count],
                 Bytes);
        Own->map(Line, {Buffer, Buffer, Count, 2, 1});
        Api.copy(Line, Direction::Download, &(*Output)[Chunk * Count], Buffer,
                 Bytes);
      }
      for (Queue Line : Lines)
        Api.sync(Line);
    });
    expectAll(*Output, 7, "the pipeline");
    return Seconds;
  };
}

/// Evaluates an array expression as a library with value semantics does.
Sampler temporaries(const Setup &With) {
  size_t Bytes = With.scaled(4 * MiB);
  size_t Count = Bytes / sizeof(float);
  auto Own = std::make_shared<Application>(With);
  return [Own, Bytes, Count, Steps = With.scaled(100, 2),
          State = Own->allocate(Memory::Device, Bytes)] {
    Contender &Api = Own->Api;
    Queue Line = Own->nextQueue();
    Own->clear(Line, State, Count);
    double Seconds = timeEach(1, [&] {
      for (size_t Step = 0; Step < Steps; ++Step) {
        auto *Doubled = static_cast<float *>(Api.allocateFor(Line, Bytes));
        Own->map(Line, {Doubled, State, Count, 2, 0});
        auto *Raised = static_cast<float *>(Api.allocateFor(Line, Bytes));
        Own->map(Line, {Raised, Doubled, Count, 1, 2});
        Api.freeFor(Line, Doubled);
        Own->map(Line, {State, Raised, Count, 0.5F, 0});
        Api.freeFor(Line, Raised);
      }
      Api.sync(Line);
    });
    Own->expect(Line, State, Count, float(Steps), "the allocating loop");
    return Seconds;
  };
}

} // namespace

void addApplicationRows(std::vector<Row> &Rows) {
  Rows.push_back({"sycl", "libsycl's calls, each command", {}, syclPattern});
  Rows.push_back(
      {"solver", "Solver: 1,000 steps with an event each", {}, solver});
  Rows.push_back({"pipeline",
                  "Pipeline: 256 MiB of pageable memory, both ways",
                  {.TimesPeer = 0.5},
                  pipeline});
  Rows.push_back({"temporaries",
                  "Loop: 100 steps with two 4 MiB temporaries",
                  {.TimesPeer = 0.5},
                  temporaries});
}

} // namespace bench
