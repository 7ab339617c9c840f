// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What all eight pairs of query functions have in common.

#include "support/Backends.h"
#include "support/Workspace.h"

#include <cstring>

namespace offload::test {
namespace {

/// In place of a size.
constexpr size_t Text = 0, NativeHandle = 1000, Refused = 1001;
constexpr size_t Pointer = sizeof(void *);

using SizeFn = std::function<ol_result_t(int, size_t *)>;
using ValueFn = std::function<ol_result_t(int, size_t, void *)>;

void expectAnswer(const SizeFn &GetSize, const ValueFn &GetValue, int Question,
                  size_t WantedSize) {
  size_t Size = 0;
  ASSERT_OK(GetSize(Question, &Size));
  const std::vector<uint8_t> Before = noise(Size + 16);
  std::vector<uint8_t> Exact(Size), Larger = Before;
  EXPECT_FAILS(GetValue(Question, Size - 1, Larger.data()), INVALID_SIZE);
  EXPECT_EQ(Larger, Before);
  ASSERT_OK(GetValue(Question, Size, Exact.data()));
  ASSERT_OK(GetValue(Question, Larger.size(), Larger.data()));
  if (WantedSize == Text)
    EXPECT_EQ(strnlen(reinterpret_cast<char *>(Exact.data()), Size), Size - 1);
  else
    EXPECT_EQ(Size, WantedSize);
  Exact.insert(Exact.end(), Before.begin() + Size, Before.end());
  EXPECT_EQ(Larger, Exact);
}

/// \p Sizes has an entry for each question.
void expectAnswers(const SizeFn &GetSize, const ValueFn &GetValue, int Last,
                   const std::vector<size_t> &Sizes, ol_errc_t Refusal) {
  ASSERT_EQ(Sizes.size(), static_cast<size_t>(Last));
  size_t Answer = 0;
  const auto ExpectRefused = [&](int Question, ol_errc_t Code) {
    EXPECT_TRUE(failedWith(GetSize(Question, &Answer), Code));
    // One byte is too little, but that is found out last.
    EXPECT_TRUE(failedWith(GetValue(Question, 1, &Answer), Code));
  };
  for (int Question = 0; Question < Last; ++Question) {
    SCOPED_TRACE("question " + std::to_string(Question));
    const size_t Size = Sizes[Question];
    if (Size == Refused ||
        (Size == NativeHandle && !testedBackend().can(Ability::NativeHandles)))
      ExpectRefused(Question, Refusal);
    else
      expectAnswer(GetSize, GetValue, Question,
                   Size == NativeHandle ? Pointer : Size);
  }
  for (int Question : {Last, INT32_MAX})
    ExpectRefused(Question, OL_ERRC_INVALID_ENUMERATION);
}

template <typename Object, typename Name>
void expectAnswers(ol_result_t (*GetSize)(Object, Name, size_t *),
                   ol_result_t (*GetValue)(Object, Name, size_t, void *),
                   Object About, Name Last, const std::vector<size_t> &Sizes,
                   ol_errc_t Refusal = OL_ERRC_UNSUPPORTED) {
  expectAnswers(
      [&](int Question, size_t *Size) {
        return GetSize(About, static_cast<Name>(Question), Size);
      },
      [&](int Question, size_t Size, void *Value) {
        return GetValue(About, static_cast<Name>(Question), Size, Value);
      },
      Last, Sizes, Refusal);
}

using Query = DeviceTest;

TEST_F(Query, Platform) {
  for (ol_platform_handle_t Platform : allPlatforms())
    expectAnswers(olGetPlatformInfoSize, olGetPlatformInfo, Platform,
                  OL_PLATFORM_INFO_LAST, {Text, Text, Text, 4, 1});
}

TEST_F(Query, Device) {
  std::vector<size_t> Sizes(OL_DEVICE_INFO_LAST, 4);
  const auto Set = [&](size_t Size, std::initializer_list<int> Questions) {
    for (int Question : Questions)
      Sizes[Question] = Size;
  };
  // By number, since the numbers are the ABI.
  Set(Text, {2, 3, 4, 5, 6, 35});
  Set(sizeof(ol_dimensions_t), {8, 10});
  Set(8, {1, 16, 17, 18, 36, 37, 41, 45});
  Set(1, {30, 31, 32, 33, 44});
  Set(NativeHandle, {42});
  size_t Size = 0;
  const bool HasPlatformHandle = succeeded(olGetDeviceInfoSize(
      Device, OL_DEVICE_INFO_NATIVE_PLATFORM_HANDLE, &Size));
  Set(HasPlatformHandle ? Pointer : Refused, {43});
  expectAnswers(olGetDeviceInfoSize, olGetDeviceInfo, Device,
                OL_DEVICE_INFO_LAST, Sizes);
  if (HasPlatformHandle)
    EXPECT_TRUE(deviceInfo<void *>(OL_DEVICE_INFO_NATIVE_PLATFORM_HANDLE));
}

TEST_F(Query, Context) {
  expectAnswers(olGetContextInfoSize, olGetContextInfo, Context,
                OL_CONTEXT_INFO_LAST, {8, Pointer, Pointer, NativeHandle});
}

TEST_F(Query, Queue) {
  expectAnswers(olGetQueueInfoSize, olGetQueueInfo, Queue, OL_QUEUE_INFO_LAST,
                {Pointer, Pointer, 1, NativeHandle});
}

TEST_F(Query, Event) {
  expectAnswers(olGetEventInfoSize, olGetEventInfo, newEvent(Queue),
                OL_EVENT_INFO_LAST, {Pointer, 1});
}

TEST_F(Query, Program) {
  expectAnswers(olGetProgramInfoSize, olGetProgramInfo, program("Basic"),
                OL_PROGRAM_INFO_LAST, {Pointer, 8});
}

TEST_F(Query, Symbol) {
  expectAnswers(olGetSymbolInfoSize, olGetSymbolInfo, kernel("storeIds"),
                OL_SYMBOL_INFO_LAST, {4, Refused, Refused, Text, 4, 4, Refused},
                OL_ERRC_SYMBOL_KIND);
  expectAnswers(olGetSymbolInfoSize, olGetSymbolInfo, variable("Table"),
                OL_SYMBOL_INFO_LAST,
                {4, Pointer, 8, Text, Refused, Refused, Pointer},
                OL_ERRC_SYMBOL_KIND);
}

TEST_F(Query, Memory) {
  const void *Memory = allocate(1);
  expectAnswers(
      [&](int Question, size_t *Size) {
        return olGetMemInfoSize(Context, Memory,
                                static_cast<ol_mem_info_t>(Question), Size);
      },
      [&](int Question, size_t Size, void *Value) {
        return olGetMemInfo(Context, Memory,
                            static_cast<ol_mem_info_t>(Question), Size, Value);
      },
      OL_MEM_INFO_LAST, {Pointer, Pointer, 8, 4}, OL_ERRC_UNKNOWN);
}

} // namespace
} // namespace offload::test
