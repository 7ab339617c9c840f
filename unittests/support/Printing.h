// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// For tests of what kernels print.

#ifndef OFFLOAD_UNITTESTS_SUPPORT_PRINTING_H
#define OFFLOAD_UNITTESTS_SUPPORT_PRINTING_H

#include "support/Workspace.h"

#include <set>
#include <sstream>

namespace offload::test {

class PrintingTest : public DeviceTest {
protected:
  /// What is printed by the end of a wait for the launch. With a null \p On the
  /// launch itself waits.
  template <typename... Ts>
  std::string printedBy(ol_queue_handle_t On, ol_symbol_handle_t Kernel,
                        const Grid &Shape, Ts... Values) {
    testing::internal::CaptureStdout();
    ol_result_t Launched = launch(On, Kernel, Shape, Values...);
    ol_result_t Ended = On ? olSyncQueue(On) : nullptr;
    const std::string Output = testing::internal::GetCapturedStdout();
    must(Launched);
    must(Ended);
    return Output;
  }
  char *sharedText(const std::string &Text) {
    char *Copy = shared<char>(Text.size() + 1);
    std::ranges::copy(Text, Copy);
    return Copy;
  }
  static std::multiset<std::string> linesOf(const std::string &Text) {
    std::multiset<std::string> Lines;
    std::istringstream Stream(Text);
    for (std::string Line; std::getline(Stream, Line);)
      Lines.insert(Line);
    return Lines;
  }
};

} // namespace offload::test

#endif // OFFLOAD_UNITTESTS_SUPPORT_PRINTING_H
