// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Checks.h"

#include <algorithm>
#include <cstring>
#include <latch>
#include <thread>

using testing::AssertionFailure;
using testing::AssertionResult;
using testing::AssertionSuccess;

namespace offload::test {
namespace {

std::string describe(ol_result_t Result) {
  return "error " + std::to_string(Result->Code) + ": " +
         (Result->Details ? Result->Details : "(null)");
}

} // namespace

AssertionResult succeeded(ol_result_t Result) {
  return Result ? AssertionFailure() << describe(Result) : AssertionSuccess();
}

AssertionResult failedWith(ol_result_t Result, ol_errc_t Code,
                           const std::vector<std::string> &Words) {
  if (!Result)
    return AssertionFailure() << "it succeeded";
  if (Result->Code != Code)
    return AssertionFailure()
           << "expected code " << Code << ", not " << describe(Result);
  const std::string_view Details = Result->Details ? Result->Details : "";
  if (std::ranges::count(Details, ' ') < 2)
    return AssertionFailure() << "no sentence in " << describe(Result);
  for (const std::string &Word : Words)
    if (Details.find(Word) == std::string_view::npos)
      return AssertionFailure()
             << "no '" << Word << "' in " << describe(Result);
  return AssertionSuccess();
}

AssertionResult sameBytes(const std::vector<uint8_t> &Found,
                          const std::vector<uint8_t> &Wanted) {
  if (Found == Wanted)
    return AssertionSuccess();
  return AssertionFailure()
         << "they differ at byte "
         << std::ranges::mismatch(Found, Wanted).in1 - Found.begin() << " of "
         << Wanted.size();
}

void must(ol_result_t Result, std::source_location Where) {
  if (Result)
    throw std::runtime_error(std::string(Where.file_name()) + ":" +
                             std::to_string(Where.line()) + ": " +
                             describe(Result));
}

bool isComplete(ol_event_handle_t Event) {
  return ask<bool>(olGetEventInfo, Event, OL_EVENT_INFO_IS_COMPLETE);
}

bool isIdle(ol_queue_handle_t Queue) {
  bool Idle = false;
  must(olQueryQueue(Queue, &Idle));
  return Idle;
}

void pollUntil(const std::function<bool()> &Holds) {
  while (!Holds())
    std::this_thread::yield();
}

void inThreads(unsigned Count, const std::function<void(unsigned)> &Body) {
  std::latch Start(Count);
  std::vector<std::jthread> Threads(Count);
  for (unsigned Index = 0; Index < Count; ++Index)
    Threads[Index] = std::jthread([&, Index] {
      Start.arrive_and_wait();
      try {
        Body(Index);
      } catch (const std::exception &Error) {
        ADD_FAILURE() << "thread " << Index << ": " << Error.what();
      }
    });
}

std::vector<uint8_t> noise(size_t Size, uint64_t Seed) {
  // A prime period, so that large sizes are mostly copied.
  constexpr size_t Period = 65521;
  std::vector<uint8_t> Bytes(Size);
  uint8_t *Data = Bytes.data();
  for (size_t Offset = 0; Offset < Size && Offset < Period; ++Offset) {
    Seed = Seed * 6364136223846793005U + 1442695040888963407U;
    Data[Offset] = Seed >> 56;
  }
  for (size_t Offset = Period; Offset < Size; Offset += Period)
    std::memcpy(Data + Offset, Data, std::min(Period, Size - Offset));
  return Bytes;
}

std::vector<uint32_t> sequence(size_t Count, uint32_t First, uint32_t Step) {
  std::vector<uint32_t> Values(Count);
  for (size_t Index = 0; Index < Count; ++Index)
    Values[Index] = First + Index * Step;
  return Values;
}

} // namespace offload::test
