// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Calls the API as a careful program would while a fault is planned, and notes
// each answer that the fault does not excuse.

#ifndef OFFLOAD_UNITTESTS_HARDENING_FAULTS_ATTEMPTS_H
#define OFFLOAD_UNITTESTS_HARDENING_FAULTS_ATTEMPTS_H

#include <OffloadExt.h>

#include <cstring>
#include <functional>
#include <source_location>
#include <string>

namespace offload::test {

class Attempts {
public:
  using Place = std::source_location;

  /// A refused call has no effect, so it is made once more. If that fails too,
  /// as it does on a failed queue, the stage ends.
  void call(const std::function<ol_result_t()> &Call,
            Place Where = Place::current());

  /// The same for a call with an output, which a failure must leave alone.
  template <typename T>
  T get(const std::function<ol_result_t(T *)> &Call,
        Place Where = Place::current()) {
    constexpr int Junk = 0xA5;
    // NOLINTBEGIN(bugprone-sizeof-expression): handles are pointers.
    const std::string Untouched(sizeof(T), char(Junk));
    T Output;
    std::memset(static_cast<void *>(&Output), Junk, sizeof(T));
    call(
        [&] {
          ol_result_t Result = Call(&Output);
          expect(!Result || std::memcmp(static_cast<void *>(&Output),
                                        Untouched.data(), sizeof(T)) == 0,
                 "a failed call wrote its output", Where);
          return Result;
        },
        Where);
    // NOLINTEND(bugprone-sizeof-expression)
    return Output;
  }

  /// For a call that does its job even if it returns an error.
  void note(ol_result_t Result, Place Where = Place::current());

  void expect(bool Holds, const std::string &Otherwise,
              Place Where = Place::current());

  /// Runs \p Stage, and once more if an error ended it. After a glitch the
  /// second time must work. Gives whether either did.
  bool stage(const std::function<void()> &Stage);

  /// Each on a line.
  std::string Problems;
  /// All errors, excused or not.
  std::string Errors;

private:
  struct Abandoned {
    Place Where;
    ol_errc_t Code;
  };
};

} // namespace offload::test

#endif // OFFLOAD_UNITTESTS_HARDENING_FAULTS_ATTEMPTS_H
