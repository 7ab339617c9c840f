// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "KernelTypes.h"
#include "support/Backends.h"
#include "support/Gate.h"
#include "support/Images.h"
#include <cstring>

namespace offload::test {
namespace {

class KernelArguments : public DeviceTest {
protected:
  template <typename... Ts>
  ol_result_t call(const char *Name, const Grid &Shape, Ts... Values) {
    return launch(Queue, kernel(Name, "Arguments"), Shape, Values...);
  }

  /// Passes each value misaligned, at the very end of a block that dies at
  /// once.
  template <typename... Ts>
  ol_result_t callFromOddPlaces(const char *Name, Ts... Values) {
    std::list<std::vector<char>> Blocks;
    void *Pointers[] = {std::memcpy(&Blocks.emplace_back(sizeof(Ts) + 1)[1],
                                    static_cast<void *>(&Values),
                                    sizeof(Ts))...};
    const size_t Sizes[] = {sizeof(Ts)...};
    return olLaunchKernel(Queue, Device, kernel(Name, "Arguments"), &OneItem,
                          nullptr, sizeof...(Ts), Pointers, Sizes);
  }

  template <unsigned Size> void expectBlockArrives(const char *Name) {
    const std::vector<uint8_t> Bytes = noise(Size, Size);
    ByteBlock<Size> Block;
    std::ranges::copy(Bytes, Block.Bytes);
    for (bool Gated : {false, true}) {
      uint8_t *Out = shared<uint8_t>(Size);
      std::optional<Gate> Closed;
      if (Gated)
        Closed.emplace(*this, Queue);
      ASSERT_OK(
          launch(Queue, kernel(Name, "LargeArguments"), OneGroup, Block, Out));
      Closed.reset();
      EXPECT_TRUE(sameBytes(read(Out, Size), Bytes)) << Name;
    }
  }

  uint32_t *Words = shared(64);
};

TEST_F(KernelArguments, MayBeNoneOrOneByte) {
  ASSERT_OK(olLaunchKernel(Queue, Device, kernel("doNothing"), &OneGroup,
                           nullptr, 0, nullptr, nullptr));
  ASSERT_OK(launch(Queue, kernel("doNothing"), OneGroup));
  ASSERT_OK(callFromOddPlaces("oneByte", uint8_t{1}));
  ASSERT_OK(olSyncQueue(Queue));
}

TEST_F(KernelArguments, MayBeSmallerThanAWord) {
  ASSERT_OK(call("smallAroundPointer", OneGroup, char{3}, Words, short{500}));
  EXPECT_EQ(read(Words, 64), sequence(64, 503));
  ASSERT_OK(callFromOddPlaces("endsInShort", Words, short{-2}));
  EXPECT_EQ(read(Words, 1)[0], -2U);
}

TEST_F(KernelArguments, MayBeStructs) {
  ASSERT_OK(
      call("structAfterByte", OneGroup, uint8_t{200}, WordPair{30, 4}, Words));
  EXPECT_EQ(read(Words, 64), sequence(64, 234));
  ASSERT_OK(call("pointerInStruct", OneGroup, WrappedPointer{Words}));
  EXPECT_EQ(read(Words, 64), sequence(64));
}

TEST_F(KernelArguments, AreLaidOutByAlignmentAndReadAtOnce) {
  for (bool Gated : {false, true}) {
    uint64_t *Out = shared<uint64_t>(11);
    std::optional<Gate> Closed;
    if (Gated)
      Closed.emplace(*this, Queue);
    ASSERT_OK(callFromOddPlaces("oddAlignments", char{1}, 2.0, short{3},
                                ByteBlock<3>{4, 5, 6}, ThreeWords{7, 8, 9},
                                AlignedPair{10, 11}, Out));
    Closed.reset();
    EXPECT_EQ(read(Out, 11),
              (std::vector<uint64_t>{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}));
  }
}

TEST_F(KernelArguments, MayBeLarge) {
  if (!testedBackend().can(Ability::ArgumentsAbove2KiB)) {
    // A driver may refuse the whole image, or leave it to us.
    ol_program_handle_t Program = nullptr;
    ol_symbol_handle_t Kernel = nullptr;
    if (ol_result_t Result = tryLoad(readImage("LargeArguments.bin"), &Program))
      EXPECT_FAILS(Result, INVALID_BINARY, "limit");
    else
      EXPECT_FAILS(
          olGetSymbol(Program, "copy4000", OL_SYMBOL_KIND_KERNEL, &Kernel),
          UNSUPPORTED, "limit");
    return;
  }
  EXPECT_FAILS(launch(Queue, kernel("copy4100", "LargeArguments"), OneItem,
                      ByteBlock<4000>{}, Words),
               INVALID_ARGUMENT, "4100", "4000");
  expectBlockArrives<4000>("copy4000");
  expectBlockArrives<4100>("copy4100");
  expectBlockArrives<32000>("copy32000");
}

TEST_F(KernelArguments, MayBeFloatingPoint) {
  double *Out = shared<double>(4);
  ASSERT_OK(launch(Queue, kernel("arithmetic"), OneItem, 2.5F, 81.0,
                   int64_t{-7'000'000'000'000}, Out));
  EXPECT_EQ(read(Out, 4), (std::vector{11.0, 2.25, -1e12, -2.0}));
}

TEST_F(KernelArguments, MustMatchTheKernel) {
  const char *Name = "endsInShort";
  for (ol_result_t Result :
       {call(Name, OneItem), call(Name, OneItem, Words),
        call(Name, OneItem, Words, short{1}, short{2}),
        call(Name, OneItem, Words, char{1}), call(Name, OneItem, Words, 1),
        call(Name, OneItem, 1, short{1}), call(Name, OneItem, short{1}, Words)})
    EXPECT_FAILS(Result, INVALID_ARGUMENT, Name);
  EXPECT_FAILS(call("callFunctionObject", OneItem, ByteBlock<26>{}),
               INVALID_ARGUMENT, "32", "26");
  EXPECT_FAILS(launch(Queue, kernel("doNothing"), OneItem, 1), INVALID_ARGUMENT,
               "doNothing");
  EXPECT_EQ(read(Words, 1)[0], 0U);
}

TEST_F(KernelArguments, MayNotBeNull) {
  void *Pointers[] = {nullptr};
  const size_t Sizes[] = {1};
  EXPECT_FAILS(olLaunchKernel(Queue, Device, kernel("oneByte", "Arguments"),
                              &OneItem, nullptr, 1, Pointers, Sizes),
               INVALID_NULL_POINTER);
}

} // namespace
} // namespace offload::test
