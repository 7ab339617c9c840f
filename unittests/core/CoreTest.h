// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Assertions on LLVM's errors, and ways to make and damage images.

#ifndef OFFLOAD_UNITTESTS_CORE_CORETEST_H
#define OFFLOAD_UNITTESTS_CORE_CORETEST_H

#include "support/Error.h"

#include <gtest/gtest.h>

#include <functional>
#include <memory>

namespace offload::test {

inline testing::AssertionResult failsWith(Error Err, ol_errc_t Code,
                                          StringRef Words = "") {
  if (!Err)
    return testing::AssertionFailure() << "it succeeded";
  OffloadError Details = takeDetails(std::move(Err));
  if (Details.Code == Code && StringRef(Details.Text).contains(Words))
    return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "error " << Details.Code << ": " << Details.Text;
}

/// A failure ends the test with an exception.
template <typename T> T valueOf(Expected<T> Result) {
  if (!Result)
    throw std::runtime_error(llvm::toString(Result.takeError()));
  return std::move(*Result);
}

template <typename T> std::string bytesOf(const T &Value) {
  return {reinterpret_cast<const char *>(&Value), sizeof(T)};
}

template <typename T>
std::string patched(std::string Bytes, size_t Offset, T Value) {
  return Bytes.replace(Offset, sizeof(T), bytesOf(Value));
}

/// Gives \p Read an aligned block with no slack, so that ASan sees an overrun.
inline Error readExactly(StringRef Bytes,
                         const std::function<Error(StringRef)> &Read) {
  auto Copy = std::make_unique<char[]>(Bytes.size());
  llvm::copy(Bytes, Copy.get());
  return Read({Copy.get(), Bytes.size()});
}

/// Damages each byte in turn. \p Read must accept the result or refuse it as
/// an invalid binary, and must refuse some.
inline void
expectDamageIsSurvived(const std::string &Image,
                       const std::function<Error(StringRef)> &Read) {
  size_t Refused = 0;
  for (size_t Offset = 0; Offset < Image.size(); ++Offset)
    for (char Value : {'\0', '\x01', '\x7f', '\xff', '(', '{', '"'})
      if (Error Err = readExactly(patched(Image, Offset, Value), Read)) {
        ++Refused;
        ASSERT_TRUE(failsWith(std::move(Err), OL_ERRC_INVALID_BINARY))
            << "at " << Offset;
      }
  EXPECT_GT(Refused, 0U);
}

inline void expectCutsAreRefused(StringRef Image, size_t Shortest,
                                 const std::function<Error(StringRef)> &Read) {
  for (size_t Size = Shortest; Size < Image.size(); ++Size)
    ASSERT_TRUE(failsWith(readExactly(Image.take_front(Size), Read),
                          OL_ERRC_INVALID_BINARY))
        << Size << " bytes";
}

} // namespace offload::test

#endif // OFFLOAD_UNITTESTS_CORE_CORETEST_H
