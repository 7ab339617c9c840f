// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Backends.h"
#include "support/Gate.h"

#include <random>

namespace offload::test {
namespace {

struct Box {
  size_t Width, Height, Depth;
};

struct Layout {
  size_t Offset, Row, Slice;

  size_t at(size_t X, size_t Y, size_t Z) const {
    return Offset + Z * Slice + Y * Row + X;
  }
  size_t bytesFor(Box Size) const {
    return at(Size.Width, Size.Height - 1, Size.Depth - 1) + 3;
  }
};

template <typename Fn> void forEachByte(Box Size, Fn Visit) {
  for (size_t Z = 0; Z < Size.Depth; ++Z)
    for (size_t Y = 0; Y < Size.Height; ++Y)
      for (size_t X = 0; X < Size.Width; ++X)
        Visit(X, Y, Z);
}

/// Nothing stands for pageable memory.
using Place = std::optional<ol_alloc_type_t>;
constexpr Place Places[] = {std::nullopt, OL_ALLOC_TYPE_HOST,
                            OL_ALLOC_TYPE_DEVICE, OL_ALLOC_TYPE_MANAGED};

/// Memory with known contents, and a copy of what it should hold.
struct Array {
  Array(Workspace &Space, Place Where, Layout Rows, Box Size, uint64_t Seed)
      : Space(Space), Rows(Rows), Wanted(noise(Rows.bytesFor(Size), Seed)),
        Pageable(Where ? std::vector<uint8_t>() : Wanted),
        Start(Where ? Space.allocate<uint8_t>(Wanted.size(), *Where)
                    : Pageable.data()),
        Side{sizeof(Side), Start + Rows.Offset, Where ? Space.Device : nullptr,
             Rows.Row, Rows.Slice} {
    if (Where)
      must(Space.upload(nullptr, Start, Wanted.data(), Wanted.size()));
  }
  Array(const Array &) = delete;
  ~Array() {
    if (Side.Device)
      EXPECT_OK(olMemFree(Space.Context, Start));
  }

  testing::AssertionResult isRight() const {
    return sameBytes(Side.Device ? Space.read(Start, Wanted.size()) : Pageable,
                     Wanted);
  }

  Workspace &Space;
  const Layout Rows;
  std::vector<uint8_t> Wanted, Pageable;
  uint8_t *const Start;
  const olx_strided_memory_t Side;
};

class Strided : public DeviceTest {
protected:
  static ol_result_t copy(ol_queue_handle_t On, const olx_strided_memory_t &To,
                          const olx_strided_memory_t &From, Box Size) {
    return olxMemcpy3D(On, &To, &From, Size.Width, Size.Height, Size.Depth);
  }

  static void expectCopy(ol_queue_handle_t On, Array &To, Array &From,
                         Box Size) {
    ASSERT_OK(copy(On, To.Side, From.Side, Size));
    if (On)
      ASSERT_OK(olSyncQueue(On));
    forEachByte(Size, [&](size_t X, size_t Y, size_t Z) {
      To.Wanted[To.Rows.at(X, Y, Z)] = From.Wanted[From.Rows.at(X, Y, Z)];
    });
    EXPECT_TRUE(To.isRight());
    EXPECT_TRUE(From.isRight());
  }

  struct Shape {
    Box Size;
    Layout First, Second;
  };
  static constexpr Shape Shapes[] = {
      {{1, 300, 1}, {0, 7, 0}, {3, 1, 0}},
      {{6, 5, 4}, {2, 10, 54}, {4, 6, 36}},
      {{12, 9, 3}, {4, 20, 200}, {0, 12, 108}},
      {{24, 2, 7}, {8, 40, 88}, {0, 32, 64}},
      {{48, 3, 2}, {16, 64, 256}, {0, 48, 144}},
      {{15, 1, 6}, {1, 0, 17}, {0, 0, 15}},
      {{9, 4, 3}, {1, 9, 36}, {2, 9, 41}},
      {{600, 3, 2}, {1, 700, 2100}, {0, 601, 1803}},
      {{300, 2, 5}, {0, 320, 650}, {0, 300, 600}}};
};

TEST_F(Strided, CopiesGoInEveryDirectionAndLeaveTheGapsAlone) {
  for (Place Target : Places)
    for (Place Source : Places)
      for (const auto &[Size, First, Second] : Shapes) {
        SCOPED_TRACE(testing::Message()
                     << "to " << Target.value_or(OL_ALLOC_TYPE_LAST) << " from "
                     << Source.value_or(OL_ALLOC_TYPE_LAST) << ", width "
                     << Size.Width);
        Array To(*this, Target, First, Size, 1),
            From(*this, Source, Second, Size, 2);
        expectCopy(Size.Width % 2 != 0 ? Queue : nullptr, To, From, Size);
      }
}

TEST_F(Strided, CopiesGoBetweenAnyTwoDevices) {
  for (ol_device_handle_t Other : allDevices()) {
    Workspace Far(Other);
    for (const auto &[Size, First, Second] : Shapes) {
      Array Ours(*this, OL_ALLOC_TYPE_DEVICE, First, Size, 1),
          Theirs(Far, OL_ALLOC_TYPE_DEVICE, Second, Size, 2),
          Back(*this, OL_ALLOC_TYPE_DEVICE, Second, Size, 3);
      expectCopy(Queue, Theirs, Ours, Size);
      expectCopy(Queue, Back, Theirs, Size);
    }
  }
}

TEST_F(Strided, LargePageableCopiesAreWhole) {
  const Shape Large[] = {
      {{1, 140'000, 1}, {0, 2, 0}, {0, 3, 0}},
      {{16, 100, 200}, {0, 32, 3216}, {0, 48, 4800}},
      {{140 * KiB, 2, 1}, {0, 141 * KiB, 0}, {16, 142 * KiB, 0}}};
  for (const auto &[Size, First, Second] : Large) {
    Array In(*this, std::nullopt, First, Size, 1),
        OnDevice(*this, OL_ALLOC_TYPE_DEVICE, Second, Size, 2),
        Out(*this, std::nullopt, First, Size, 3);
    expectCopy(Queue, OnDevice, In, Size);
    expectCopy(Queue, Out, OnDevice, Size);
  }
}

TEST_F(Strided, FillsStartEachRowWithThePattern) {
  for (ol_alloc_type_t Kind : AllKinds)
    for (const auto &[Size, Rows, Unused] : Shapes)
      for (size_t Period : {size_t{1}, size_t{3}, Size.Width}) {
        if (Size.Width % Period != 0)
          continue;
        SCOPED_TRACE(testing::Message() << Size.Width << " by " << Period);
        Array To(*this, Kind, Rows, Size, 1);
        const std::vector<uint8_t> Pattern = noise(Period, 9);
        ASSERT_OK(olxMemFill3D(Period == 3 ? nullptr : Queue, &To.Side, Period,
                               noise(Period, 9).data(), Size.Width, Size.Height,
                               Size.Depth));
        forEachByte(Size, [&](size_t X, size_t Y, size_t Z) {
          To.Wanted[To.Rows.at(X, Y, Z)] = Pattern[X % Period];
        });
        EXPECT_TRUE(To.isRight());
      }
}

TEST_F(Strided, WorkKeepsItsPlaceBehindAGate) {
  constexpr Box Size = {4, 8, 1};
  Array OnDevice(*this, OL_ALLOC_TYPE_DEVICE, {0, 8, 0}, Size, 1),
      Out(*this, std::nullopt, {0, 5, 0}, Size, 2);
  const uint8_t Byte = 0x5A;
  Gate Shut(*this, Queue);
  ASSERT_OK(olxMemFill3D(Queue, &OnDevice.Side, 1, &Byte, 4, 8, 1));
  ASSERT_OK(copy(Queue, Out.Side, OnDevice.Side, Size));
  runElsewhere();
  EXPECT_TRUE(Out.isRight());
  Shut.open();
  ASSERT_OK(olSyncQueue(Queue));
  forEachByte(Size, [&](size_t X, size_t Y, size_t Z) {
    Out.Wanted[Out.Rows.at(X, Y, Z)] = Byte;
  });
  EXPECT_TRUE(Out.isRight());
}

TEST_F(Strided, SidesInOneArrayAreRefusedExactlyIfTheyShareAByte) {
  std::mt19937 Random(1); // NOLINT(bugprone-random-generator-seed)
  const auto UpTo = [&](size_t Most) { return Random() % (Most + 1); };
  auto *Bytes = allocate<uint8_t>(1024);
  int Refused = 0;
  for (int Round = 0; Round < 300; ++Round) {
    const Box Size = {1 + UpTo(2), 1 + UpTo(2), 1 + UpTo(2)};
    const auto AnyLayout = [&] {
      const size_t Row = Size.Width + UpTo(6);
      return Layout{UpTo(40), Row, Row * Size.Height + UpTo(12)};
    };
    const Layout To = AnyLayout();
    const Layout From =
        Round % 2 != 0 ? AnyLayout() : Layout{UpTo(40), To.Row, To.Slice};
    std::vector<uint8_t> Wanted = noise(1024, Round), Written(1024);
    ASSERT_OK(upload(nullptr, Bytes, Wanted.data(), 1024));
    bool Shared = false, Same = true;
    forEachByte(Size, [&](size_t X, size_t Y, size_t Z) {
      Written[To.at(X, Y, Z)] = 1;
    });
    forEachByte(Size, [&](size_t X, size_t Y, size_t Z) {
      Shared |= Written[From.at(X, Y, Z)] != 0;
      Same &= To.at(X, Y, Z) == From.at(X, Y, Z);
    });
    const auto SideOf = [&](Layout Rows) {
      return olx_strided_memory_t{sizeof(olx_strided_memory_t),
                                  Bytes + Rows.Offset, Device, Rows.Row,
                                  Rows.Slice};
    };
    ol_result_t Result = copy(Queue, SideOf(To), SideOf(From), Size);
    if (Shared && !Same) {
      EXPECT_FAILS(Result, INVALID_ARGUMENT, "overlap") << Round;
      ++Refused;
      continue;
    }
    ASSERT_OK(Result) << Round;
    forEachByte(Size, [&](size_t X, size_t Y, size_t Z) {
      Wanted[To.at(X, Y, Z)] = Wanted[From.at(X, Y, Z)];
    });
    EXPECT_TRUE(sameBytes(read(Bytes, 1024), Wanted)) << Round;
  }
  EXPECT_GT(Refused, 50);
  EXPECT_LT(Refused, 250);
}

TEST_F(Strided, BadShapesAreRefusedAndEmptyOnesDoNothing) {
  Array Good(*this, OL_ALLOC_TYPE_DEVICE, {0, 8, 32}, {4, 4, 2}, 1),
      Other(*this, OL_ALLOC_TYPE_DEVICE, {0, 8, 32}, {4, 4, 2}, 2);
  const auto ExpectRefused = [&](olx_strided_memory_t Bad, Box Size,
                                 ol_errc_t Code, const char *Word) {
    const uint8_t Byte = 1;
    for (ol_result_t Result : {copy(Queue, Bad, Other.Side, Size),
                               copy(Queue, Other.Side, Bad, Size),
                               olxMemFill3D(Queue, &Bad, 1, &Byte, Size.Width,
                                            Size.Height, Size.Depth)})
      EXPECT_TRUE(failedWith(Result, Code, {Word}));
  };
  const auto With = [&](auto Member, auto Value) {
    olx_strided_memory_t Changed = Good.Side;
    Changed.*Member = Value;
    return Changed;
  };
  using Side = olx_strided_memory_t;
  constexpr auto BadSize = OL_ERRC_INVALID_SIZE;
  ExpectRefused(With(&Side::RowPitch, 3), {4, 4, 2}, BadSize, "row pitch");
  ExpectRefused(With(&Side::SlicePitch, 31), {4, 4, 2}, BadSize, "slice pitch");
  ExpectRefused(With(&Side::Size, 8), {4, 4, 2}, BadSize, "Size");
  ExpectRefused(With(&Side::Ptr, nullptr), {4, 4, 2},
                OL_ERRC_INVALID_NULL_POINTER, "Ptr");
  ExpectRefused(With(&Side::RowPitch, SIZE_MAX / 2 + 1), {4, 3, 1}, BadSize,
                "overflows");
  ExpectRefused(Good.Side, {4, SIZE_MAX / 4, 1}, BadSize, "overflows");
  ExpectRefused(Good.Side, {4, 4, SIZE_MAX / 16 + 2}, BadSize, "overflows");
  ExpectRefused(Good.Side, {8, 4, 2}, BadSize, "overrun");
  for (Box Empty : {Box{0, 4, 2}, {4, 0, 2}, {4, 4, 0}})
    EXPECT_OK(copy(Queue, Good.Side, Other.Side, Empty));
  EXPECT_TRUE(Good.isRight());
  EXPECT_TRUE(Other.isRight());
}

} // namespace
} // namespace offload::test
