// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Steps that are written in sequence and run on several threads. A step waits
// only for the earlier ones whose use of something conflicts with its own.

#ifndef OFFLOAD_UNITTESTS_HARDENING_MODEL_SCHEDULE_H
#define OFFLOAD_UNITTESTS_HARDENING_MODEL_SCHEDULE_H

#include <atomic>
#include <deque>
#include <functional>
#include <string>
#include <vector>

namespace offload::test {

/// Something that steps use.
struct Resource {
  const char *Kind = "";
  size_t Number = 0;
  /// The last step that had it alone, and those that have shared it since.
  std::vector<size_t> Holder = {}, Sharers = {};
};

class Schedule {
public:
  struct Uses {
    std::vector<Resource *> Alone = {}, Shared = {};
  };

  explicit Schedule(unsigned NumThreads) : NumThreads(NumThreads) {}

  void add(unsigned Thread, const char *Action, const Uses &Used,
           std::function<void()> Body);
  /// Makes the next step follow all earlier ones, and precede all later ones.
  void isolateNextStep() { NextIsIsolated = true; }

  /// Runs every step, whatever the others throw, and gives what they threw.
  std::vector<std::string> run();
  std::string listing() const;

  const unsigned NumThreads;

private:
  struct Step {
    unsigned Thread = 0;
    const char *Action = "";
    std::vector<const Resource *> Named;
    std::vector<size_t> Follows;
    std::function<void()> Body;
    std::string Thrown;
    std::atomic<bool> IsDone = false;
  };

  void use(Resource &Used, bool Alone);
  void runThread(unsigned Thread);

  std::deque<Step> Steps;
  Resource Everything;
  bool NextIsIsolated = false;
};

} // namespace offload::test

#endif // OFFLOAD_UNITTESTS_HARDENING_MODEL_SCHEDULE_H
