// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Attempts.h"

#include "Fault.h"

namespace offload::test {
namespace {

std::string lineAbout(Attempts::Place Where, const std::string &Text) {
  return "line " + std::to_string(Where.line()) + ": " + Text + "\n";
}

} // namespace

void Attempts::call(const std::function<ol_result_t()> &Call, Place Where) {
  for (const bool IsSecond : {false, true}) {
    ol_result_t Result = Call();
    if (!Result)
      return;
    note(Result, Where);
    if (IsSecond)
      throw Abandoned{Where, Result->Code};
  }
}

void Attempts::note(ol_result_t Result, Place Where) {
  if (!Result)
    return;
  const std::string Details = Result->Details ? Result->Details : "";
  Errors += lineAbout(Where, Details);
  expect(Fault::hasStruck(), "an error before any fault", Where);
  expect(Result->Code != OL_ERRC_SUCCESS && Result->Code < OL_ERRC_LAST &&
             !Details.empty(),
         "an error without a code or a sentence", Where);
}

void Attempts::expect(bool Holds, const std::string &Otherwise, Place Where) {
  if (!Holds)
    Problems += lineAbout(Where, Otherwise);
}

bool Attempts::stage(const std::function<void()> &Stage) {
  for (const bool IsSecond : {false, true}) {
    try {
      Stage();
      return true;
    } catch (const Abandoned &Ended) {
      // A driver's function is looked up once.
      const bool Lasts =
          Fault::kind() == FaultKind::Shortage ||
          (Fault::function() == "dlsym" && Ended.Code == OL_ERRC_UNSUPPORTED);
      expect(!IsSecond || Lasts,
             "new queues do not work after the fault has passed", Ended.Where);
    }
  }
  return false;
}

} // namespace offload::test
