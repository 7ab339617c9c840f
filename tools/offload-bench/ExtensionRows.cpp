// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Graphs and strided copies, which upstream lacks.

#include "Row.h"

namespace bench {
namespace {

constexpr size_t KernelsInGraph = 100;
constexpr size_t GraphsPerSync = 10;

/// With \p OthersLaunch, only we have a graph, and they launch each kernel.
auto graphSampler(bool OthersLaunch) {
  return [=](const Setup &With) -> Sampler {
    if (With.Playing == Role::Peer && !OthersLaunch)
      return nullptr;
    auto *Api = OthersLaunch && With.Playing != Role::Ours
                    ? nullptr
                    : static_cast<FullContender *>(&With.Api);
    auto Own = std::make_shared<Fixture>(With);
    size_t Count = With.Quick ? 4 : KernelsInGraph;
    std::shared_ptr<std::remove_pointer_t<FullContender::Graph>> Chain;
    if (Api)
      Fixture::withLaunch(Own->Nothing, [&](const Launch &Work) {
        Chain = {Api->makeChain(Own->nextQueue(), Work, Count),
                 [Api](FullContender::Graph Made) { Api->destroyGraph(Made); }};
      });
    return [Api, Own, Chain, Count] {
      Contender::Queue Line = Own->nextQueue();
      auto Run = [&] {
        for (size_t Round = 0; Round < GraphsPerSync; ++Round)
          if (Chain)
            Api->launchGraph(Line, Chain.get());
          else
            for (size_t Launched = 0; Launched < Count; ++Launched)
              Own->launch(Line, Own->Nothing);
        Own->Api.sync(Line);
      };
      return timeEach(1, Run) / double(GraphsPerSync * Count);
    };
  };
}

struct StridedShape {
  const char *Id;
  const char *Title;
  size_t Width, Height, Pitch;
};

struct StridedPath {
  const char *Id;
  const char *Title;
  Direction Way;
  bool Pageable;
};

auto stridedSampler(StridedShape Shape, StridedPath Path) {
  return [=](const Setup &With) -> Sampler {
    if (With.Playing == Role::Peer)
      return nullptr;
    auto &Api = static_cast<FullContender &>(With.Api);
    auto Own = std::make_shared<Fixture>(With);
    size_t Height = With.scaled(Shape.Height, 2);
    size_t Size = Height * Shape.Pitch;
    auto Pageable =
        std::make_shared<std::vector<char>>(Path.Pageable ? Size : 0);
    auto Allocate = [&](Direction IfOnHost) -> void * {
      if (Path.Way != IfOnHost)
        return Own->allocate(Memory::Device, Size);
      if (Path.Pageable)
        return Pageable->data();
      return Own->allocate(Memory::Pinned, Size);
    };
    void *From = Allocate(Direction::Upload);
    void *To = Allocate(Direction::Download);
    StridedCopy Rows = {Path.Way,    To,          Shape.Pitch, From,
                        Shape.Pitch, Shape.Width, Height};
    // Many at a time within the device, where one takes no longer than a sync.
    size_t Count = Path.Way == Direction::WithinDevice ? 8 : 1;
    return [&Api, Own, Pageable, Rows, Count] {
      Contender::Queue Line = Own->nextQueue();
      auto Run = [&] {
        for (size_t Done = 0; Done < Count; ++Done)
          Api.copyRows(Line, Rows);
        Api.sync(Line);
      };
      return timeEach(1, Run) / double(Count);
    };
  };
}

} // namespace

void addExtensionRows(std::vector<Row> &Rows) {
  Rows.push_back(onlyLaunches(
      {"graph", "Graph of 100 kernels, each", {1.05}, graphSampler(false)}));
  Rows.push_back(onlyLaunches({"graph-launches",
                               "The same, against plain launches",
                               {1.0 / 3},
                               graphSampler(true)}));

  constexpr StridedShape Shapes[] = {
      {"column", "1 B x 1,000,000 rows", 1, 1'000'000, 16},
      {"tile", "4 KiB x 4,096 rows", 4096, 4096, 8192}};
  constexpr StridedPath Paths[] = {
      {"device", "within the device", Direction::WithinDevice, false},
      {"up", "pinned upload", Direction::Upload, false},
      {"down", "pinned download", Direction::Download, false},
      {"pageable-up", "pageable upload", Direction::Upload, true},
      {"pageable-down", "pageable download", Direction::Download, true}};
  for (const StridedShape &Shape : Shapes)
    for (const StridedPath &Path : Paths)
      Rows.push_back({std::string("strided-") + Shape.Id + "-" + Path.Id,
                      std::string(Shape.Title) + ", " + Path.Title,
                      {1.0},
                      stridedSampler(Shape, Path)});
}

} // namespace bench
