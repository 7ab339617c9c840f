// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The steps of a random program that change and check data. Each does to the
// expected words at once what the library is to do to the real ones in turn.

#include "hardening/model/RandomProgram.h"

#include "support/Workspace.h"

#include <cstring>

namespace offload::test {
namespace {

void repeat(uint32_t *To, const std::vector<uint32_t> &Pattern, size_t Size) {
  std::ranges::copy(Pattern, To);
  for (size_t Done = Pattern.size(); Done < Size; Done *= 2)
    std::memcpy(To + Done, To, 4 * std::min(Done, Size - Done));
}

ol_result_t mixWords(ol_queue_handle_t Queue, const Site &At, uint32_t *Out,
                     const uint32_t *In, uint32_t Salt, const Grid &Shape) {
  void *Arguments[] = {static_cast<void *>(&Out), static_cast<void *>(&In),
                       &Salt};
  const size_t Sizes[] = {sizeof(void *), sizeof(void *), sizeof(Salt)};
  return olLaunchKernel(Queue, At.Device, At.Kernel, &Shape, nullptr, 3,
                        Arguments, Sizes);
}

} // namespace

void RandomProgram::fill(Buffer &Filled, bool Whole) {
  const size_t Most = Filled.Expected.size();
  const size_t Period =
      Whole || oneIn(2) ? 1 : 1 + below(std::min<size_t>(Most, 100));
  const size_t Size = Whole ? Most : Period * (1 + below(Most / Period));
  const size_t Offset = below(Most - Size + 1);
  const Words Pattern = sequence(Period, Random());
  repeat(&Filled.Expected[Offset], Pattern, Size);
  if (Filled.Home) {
    Lane &On = laneAt(*Filled.Home);
    return submit(On, "fill", {&Filled}, [=, &On, &Filled] {
      must(olMemFill(On.Queue, Filled.Address + Offset, 4 * Period,
                     Pattern.data(), 4 * Size));
    });
  }
  Lane &On = pick(LiveLanes);
  acquire(Filled, On);
  onHost(On, "fill in a host function", {&Filled},
         [=, &Filled] { repeat(Filled.Address + Offset, Pattern, Size); });
  noteUse(Filled, On);
}

void RandomProgram::launch(Buffer &Changed) {
  if (!Changed.Home)
    return fill(Changed, /*Whole=*/false);
  std::vector<Buffer *> Neighbours = LiveBuffers;
  std::erase_if(Neighbours,
                [&](Buffer *Each) { return Each->Home != Changed.Home; });
  Buffer &Read = pick(Neighbours);
  const uint32_t Salt = Random(), NumGroups = 1 + below(2);
  const Grid Shape = line(NumGroups, 1 + below(32));
  for (size_t I = 0; I < size_t{NumGroups} * Shape.GroupSize.x; ++I)
    Changed.Expected[I] = 3 * Changed.Expected[I] + Read.Expected[I] + Salt;

  Lane &On = laneAt(*Changed.Home);
  const auto Launch = [=, &On, &Changed, &Read](const Site &At) {
    must(mixWords(On.Queue, At, Changed.Address, Read.Address, Salt, Shape));
  };
  if (oneIn(100))
    return submit(On, "launch, and destroy the program", {&Changed, &Read},
                  [=, &On] {
                    Site Own = *On.At;
                    ol_program_handle_t Program = Own.load();
                    Launch(Own);
                    must(olDestroyProgram(Program));
                  });
  if (!oneIn(10))
    return submit(On, "launch", {&Changed, &Read},
                  [=, &On] { Launch(*On.At); });
  // Nothing else may be submitted while the queue records.
  acquire(Changed, On);
  acquire(Read, On);
  add("launch in a graph, and destroy that", {{&Changed, &Read, &On}},
      [=, &On] {
        olx_graph_handle_t Graph =
            Workspace::record({On.Queue}, [&] { Launch(*On.At); });
        must(olxLaunchGraph(On.Queue, Graph));
        must(olxDestroyGraph(Graph));
      });
  noteUse(Changed, On);
  noteUse(Read, On);
}

void RandomProgram::copy(Buffer &To, Buffer &From) {
  if (&To == &From)
    return;
  const size_t Most = std::min(To.Expected.size(), From.Expected.size());
  const size_t Size = oneIn(2) ? Most : below(Most);
  const size_t Offset = below(To.Expected.size() - Size + 1);
  std::copy_n(From.Expected.begin(), Size, To.Expected.begin() + Offset);
  const auto Copy = [=, &To, &From](ol_queue_handle_t Queue) {
    must(olMemcpy(Queue, To.Address + Offset, To.side(), From.Address,
                  From.side(), 4 * Size));
  };
  if (oneIn(10)) {
    waitOnHost(To);
    waitOnHost(From);
    return add("copy without a queue", {{&To, &From}}, [=] { Copy(nullptr); });
  }
  Lane &On = pick(LiveLanes);
  submit(On, "copy", {&To, &From}, [=, &On] { Copy(On.Queue); });
}

void RandomProgram::copyRows(Buffer &To, Buffer &From) {
  if (&To == &From)
    return;
  const size_t Width = 1 + below(8), ToPitch = Width + below(8),
               FromPitch = Width + below(8), Height = 2 + below(3);
  for (size_t Row = 0; Row < Height; ++Row)
    std::copy_n(&From.Expected[Row * FromPitch], Width,
                &To.Expected[Row * ToPitch]);
  Lane &On = pick(LiveLanes);
  submit(On, "copy rows", {&To, &From}, [=, &On, &To, &From] {
    const olx_strided_memory_t Dst = {sizeof(Dst), To.Address, To.side(),
                                      4 * ToPitch, 0},
                               Src = {sizeof(Src), From.Address, From.side(),
                                      4 * FromPitch, 0};
    must(olxMemcpy3D(On.Queue, &Dst, &Src, 4 * Width, Height, 1));
  });
}

void RandomProgram::expectWords(const Buffer &Checked, const uint32_t *Found,
                                const Words &Wanted) {
  if (std::memcmp(Found, Wanted.data(), 4 * Wanted.size()) != 0)
    complain(
        "buffer " + std::to_string(Checked.Number) + " is wrong at word " +
        std::to_string(
            std::mismatch(Wanted.begin(), Wanted.end(), Found).second - Found));
}

void RandomProgram::verify(Buffer &Checked) {
  if (Checked.Type != OL_ALLOC_TYPE_DEVICE && oneIn(2)) {
    waitOnHost(Checked);
    return add("check in place", {{&Checked}},
               [this, &Checked, Wanted = Checked.Expected] {
                 expectWords(Checked, Checked.Address, Wanted);
               });
  }
  Lane &On = pick(LiveLanes);
  auto Found = std::make_shared<Words>(Checked.Expected.size());
  submit(On, "download", {&Checked}, [=, &On, &Checked] {
    must(olMemcpy(On.Queue, Found->data(), nullptr, Checked.Address,
                  Checked.side(), 4 * Found->size()));
  });
  onHost(On, "check the download", {},
         [this, &Checked, Found, Wanted = Checked.Expected] {
           expectWords(Checked, Found->data(), Wanted);
         });
}

} // namespace offload::test
