// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Assertions on the API's results, and typed queries.

#ifndef OFFLOAD_UNITTESTS_SUPPORT_CHECKS_H
#define OFFLOAD_UNITTESTS_SUPPORT_CHECKS_H

#include <OffloadExt.h>
#include <gtest/gtest.h>

#include <functional>
#include <source_location>
#include <string>
#include <vector>

#define ASSERT_OK(Call) ASSERT_TRUE(::offload::test::succeeded(Call))
#define EXPECT_OK(Call) EXPECT_TRUE(::offload::test::succeeded(Call))
/// Any further arguments must occur in the failure's sentence.
#define EXPECT_FAILS(Call, Code, ...)                                          \
  EXPECT_TRUE(::offload::test::failedWith(Call, OL_ERRC_##Code, {__VA_ARGS__}))

namespace offload::test {

testing::AssertionResult succeeded(ol_result_t Result);
testing::AssertionResult failedWith(ol_result_t Result, ol_errc_t Code,
                                    const std::vector<std::string> &Words = {});
/// Says where they first differ, instead of printing both.
testing::AssertionResult sameBytes(const std::vector<uint8_t> &Found,
                                   const std::vector<uint8_t> &Wanted);

/// For helpers: a failure ends the test with an exception.
void must(ol_result_t Result,
          std::source_location Where = std::source_location::current());

/// Asks one of the olGet*Info functions.
template <typename T, typename Object, typename Name>
T ask(ol_result_t (*Query)(Object, Name, size_t, void *), Object About,
      Name Question) {
  if constexpr (std::is_same_v<T, std::string>) {
    char Text[1024] = {};
    must(Query(About, Question, sizeof(Text), Text));
    return Text;
  } else {
    T Answer = {};
    // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers.
    must(Query(About, Question, sizeof(T), static_cast<void *>(&Answer)));
    return Answer;
  }
}

template <typename T>
T askMemory(ol_context_handle_t Context, const void *Ptr,
            ol_mem_info_t Question) {
  T Answer = {};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers.
  must(olGetMemInfo(Context, Ptr, Question, sizeof(T),
                    static_cast<void *>(&Answer)));
  return Answer;
}

/// A callback for the olIterate* functions, whose data is a vector.
template <typename Handle> bool collect(Handle Item, void *List) {
  static_cast<std::vector<Handle> *>(List)->push_back(Item);
  return true;
}
template <typename Handle> bool collectOne(Handle Item, void *List) {
  return !collect(Item, List);
}

bool isComplete(ol_event_handle_t Event);
bool isIdle(ol_queue_handle_t Queue);
/// Polls. The watchdog ends a wait that would never end.
void pollUntil(const std::function<bool()> &Holds);

/// Runs \p Body on \p Count threads that start together.
void inThreads(unsigned Count, const std::function<void(unsigned)> &Body);

/// Bytes in which a misplaced part shows.
std::vector<uint8_t> noise(size_t Size, uint64_t Seed = 1);
/// \p First, then each value \p Step more.
std::vector<uint32_t> sequence(size_t Count, uint32_t First = 0,
                               uint32_t Step = 1);

} // namespace offload::test

#endif // OFFLOAD_UNITTESTS_SUPPORT_CHECKS_H
