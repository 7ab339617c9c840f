// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "api/Trace.h"

#include "OffloadPrint.hpp"
#include "runtime/Lifecycle.h"

#include <cstdio>
#include <utility>

namespace offload::api {
namespace {

thread_local const ol_code_location_t *CurrentLocation = nullptr;

void write(const std::string &Text) {
  std::fwrite(Text.data(), 1, Text.size(), stderr);
}

} // namespace

CodeLocationScope::CodeLocationScope(const ol_code_location_t *Location)
    : Outer(std::exchange(CurrentLocation, Location)) {}

CodeLocationScope::~CodeLocationScope() { CurrentLocation = Outer; }

ol_result_t
traceCall(const char *Function, llvm::function_ref<ol_result_t()> Call,
          llvm::function_ref<void(llvm::raw_ostream &, bool)> PrintParams) {
  // The name comes first, so that a call that never returns is seen.
  std::string Name = std::string("---> ") + Function;
  bool WasTraced = libraryState() == LibraryState::Traced;
  if (WasTraced)
    write(Name);
  // The calls that a callback makes did not come from this location.
  const ol_code_location_t *Location = CurrentLocation;
  CodeLocationScope Inner(nullptr);
  ol_result_t Result = Call();
  if (!WasTraced && libraryState() != LibraryState::Traced)
    return Result;

  std::string Line = WasTraced ? "" : Name;
  llvm::raw_string_ostream OS(Line);
  OS << '(';
  PrintParams(OS, Result != OL_SUCCESS);
  OS << ")-> " << Result << '\n';
  if (Result)
    OS << "     *Error Details* " << Result->Details << '\n';
  if (Result && Location && Location->SourceFile)
    OS << "     *Called From* " << Location->SourceFile << ':'
       << Location->LineNumber << ':' << Location->ColumnNumber << '\n';
  write(Line);
  return Result;
}

} // namespace offload::api
