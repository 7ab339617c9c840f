// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Allocation, copies and fills.

#include "Row.h"

#include <cstring>
#include <numeric>

namespace bench {
namespace {

constexpr double WarmAllocationTarget = 150e-9;

/// As many calls as fit in about \p Seconds, by the time of a warm one.
template <typename Fn> size_t countFor(double Seconds, Fn &&Operation) {
  Operation();
  return std::clamp(Seconds / timeEach(1, Operation), 1.0, 4096.0);
}

Row allocationRow(const char *Id, const char *What, Memory Kind, size_t Size) {
  return {Id,
          std::string("Allocate and free, ") + What,
          {.Absolute = WarmAllocationTarget},
          [=](const Setup &With) -> Sampler {
            auto Pair = [Kind, Size = With.scaled(Size, 256), &Api = With.Api] {
              Api.free(Kind, Api.allocate(Kind, Size));
            };
            return [Pair, Count = countFor(With.Quick ? 0 : 2e-3, Pair)] {
              return timeEach(Count, Pair);
            };
          }};
}

/// What an expert would call: the driver's column uses cuMemAllocAsync.
Sampler allocateInOrder(const Setup &With) {
  return [Own = std::make_shared<Fixture>(With), Size = With.scaled(MiB),
          Count = With.scaled(1024)] {
    Contender::Queue Line = Own->nextQueue();
    const double Seconds = timeEach(Count, [&] {
      Own->Api.freeFor(Line, Own->Api.allocateFor(Line, Size));
    });
    Own->Api.sync(Line);
    return Seconds;
  };
}

Row copyRow(const char *Id, const char *Title, double Target, bool Pinned,
            Direction Way, size_t Size) {
  auto Prepare = [=](const Setup &With) -> Sampler {
    auto Own = std::make_shared<Fixture>(With);
    auto Pageable = std::make_shared<std::vector<char>>(Pinned ? 0 : Size);
    char *Host =
        Pinned ? reinterpret_cast<char *>(Own->allocate(Memory::Pinned, Size))
               : Pageable->data();
    std::iota(Host, Host + Size, 0);
    void *Device = Own->allocate(Memory::Device, Size);
    Contender::Queue Line = Own->nextQueue();
    With.Api.copy(Line, Direction::Upload, Device, Host, Size);
    With.Api.sync(Line);
    std::memset(Host, 0, Size);
    With.Api.copy(Line, Direction::Download, Host, Device, Size);
    With.Api.sync(Line);
    for (size_t I = 0; I < Size; ++I)
      if (Host[I] != char(I))
        die("a copy lost its data");

    bool Up = Way == Direction::Upload;
    return [Own, Pageable, Way, Size, To = Up ? Device : Host,
            From = Up ? Host : Device] {
      Contender::Queue Line = Own->nextQueue();
      return timeEach(1, [&] {
        Own->Api.copy(Line, Way, To, From, Size);
        Own->Api.sync(Line);
      });
    };
  };
  return {Id, Title, {Target}, Prepare, Unit::Seconds, Size};
}

Row fillRow(size_t Period, double Target, size_t Size) {
  Size -= Size % std::lcm(Period, size_t(4));
  auto Prepare = [=](const Setup &With) -> Sampler {
    auto Own = std::make_shared<Fixture>(With);
    std::vector<uint8_t> Pattern(Period);
    std::iota(Pattern.begin(), Pattern.end(), 1);
    auto Fills = [Own, Pattern, Size,
                  To = Own->allocate(Memory::Device, Size)](size_t Count) {
      Contender::Queue Line = Own->nextQueue();
      return timeEach(1,
                      [&] {
                        for (size_t I = 0; I < Count; ++I)
                          Own->Api.fill(Line, To, Pattern, Size);
                        Own->Api.sync(Line);
                      }) /
             double(Count);
    };
    size_t Count = countFor(With.Quick ? 0 : 2e-3, [&] { Fills(1); });
    // The same for all who are fast, so that the sync weighs the same.
    return [Fills, Count = Count >= 8 ? 8 : 1] { return Fills(Count); };
  };
  std::string Bytes = std::to_string(Period);
  return {"fill-" + Bytes, "Fill 256 MiB, " + Bytes + "-byte pattern",
          {Target},        Prepare,
          Unit::Seconds,   Size};
}

} // namespace

void addMemoryRows(std::vector<Row> &Rows, bool Quick) {
  Rows.push_back(
      allocationRow("alloc-256b", "device, 256 B", Memory::Device, 256));
  Rows.push_back(
      allocationRow("alloc-1m", "device, 1 MiB", Memory::Device, MiB));
  Rows.push_back(
      allocationRow("alloc-64m", "device, 64 MiB", Memory::Device, 64 * MiB));
  Rows.push_back(allocationRow("alloc-pinned", "pinned, 64 MiB", Memory::Pinned,
                               64 * MiB));
  Rows.push_back(allocationRow("alloc-managed", "managed, 64 MiB",
                               Memory::Managed, 64 * MiB));
  Rows.push_back({"alloc-in-order",
                  "Allocate and free in a queue's order, 1 MiB",
                  {1.03},
                  allocateInOrder});

  size_t Size = Quick ? MiB / 4 : 256 * MiB;
  Rows.push_back(copyRow("pinned-upload", "Pinned upload, 256 MiB", 1 / 0.98,
                         true, Direction::Upload, Size));
  Rows.push_back(copyRow("pinned-download", "Pinned download, 256 MiB",
                         1 / 0.98, true, Direction::Download, Size));
  Rows.push_back(copyRow("pageable-upload", "Pageable upload, 256 MiB", 1.0 / 5,
                         false, Direction::Upload, Size));
  Rows.push_back(copyRow("pageable-download", "Pageable download, 256 MiB",
                         1.0 / 2, false, Direction::Download, Size));

  Rows.push_back(fillRow(4, 1 / 0.98, Size));
  for (size_t Period : {3, 8, 16, 48})
    Rows.push_back(fillRow(Period, 1 / 0.9, Size));
}

} // namespace bench
