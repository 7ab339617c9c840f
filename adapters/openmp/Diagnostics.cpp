// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Diagnostics.h"

#include <cinttypes>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace offload::openmp {
namespace {

/// Of ";first;second;...", counting from 0. Empty if clang did not know it.
std::string fieldOf(const char *Text, unsigned Index) {
  std::string_view Rest = Text ? Text : "";
  for (unsigned I = 0; I <= Index; ++I) {
    const size_t Separator = Rest.find(';');
    if (Separator == std::string_view::npos)
      return "";
    Rest.remove_prefix(Separator + 1);
  }
  Rest = Rest.substr(0, Rest.find(';'));
  return std::string(Rest == "unknown" ? "" : Rest);
}

} // namespace

void fail(const SourceLocation *Where, const char *Format, ...) {
  std::fflush(stdout);
  flockfile(stderr);
  std::fputs("liboffload: OpenMP error: ", stderr);
  const std::string File = Where ? fieldOf(Where->Text, 0) : "";
  if (!File.empty())
    std::fprintf(stderr, "%s:%s: ", File.c_str(),
                 fieldOf(Where->Text, 2).c_str());
  va_list Values;
  va_start(Values, Format);
  std::vfprintf(stderr, Format, Values);
  va_end(Values);
  std::fputs(Where && File.empty()
                 ? "\nCompile with -g to see names and source lines.\n"
                 : "\n",
             stderr);
  std::fflush(stderr);
  // Exit handlers would run beside the other threads, and need our locks.
  std::abort();
}

std::string expressionIn(const char *Name) { return fieldOf(Name, 0); }

std::string describeRange(const std::string &Expression, Address Begin,
                          Address End) {
  char Numbers[96];
  std::snprintf(Numbers, sizeof(Numbers),
                " (%" PRIuPTR " bytes, %#" PRIxPTR " to %#" PRIxPTR ")",
                End - Begin, Begin, End);
  return (Expression.empty() ? "unnamed data" : "'" + Expression + "'") +
         Numbers;
}

} // namespace offload::openmp
