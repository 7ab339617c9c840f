// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A seeded random program, and what it would give if its steps ran in sequence.
//
// Making it works out each buffer's words and which host functions each queue
// and event must follow. It orders the uses of a buffer with no more than the
// API demands. Running it compares all that with what the library does.

#ifndef OFFLOAD_UNITTESTS_HARDENING_MODEL_RANDOMPROGRAM_H
#define OFFLOAD_UNITTESTS_HARDENING_MODEL_RANDOMPROGRAM_H

#include "hardening/model/Schedule.h"
#include "hardening/model/Sites.h"

#include <bitset>
#include <mutex>
#include <random>

namespace offload::test {

class RandomProgram {
public:
  RandomProgram(const LastingSites &Lasting, uint64_t Seed,
                unsigned MaxThreads);

  /// Gives the seed, what went wrong and the steps; or nothing.
  std::string run();

private:
  /// A set of the program's host functions.
  using Calls = std::bitset<256>;
  using Words = std::vector<uint32_t>;

  struct Place : Site, Resource {
    /// The same for the places of one context.
    size_t ContextNumber = 0;
    /// All that has been in its queues.
    Calls Follows;
  };
  struct Mark : Resource {
    Calls Follows;
    unsigned NumBuffers = 0;
    ol_event_handle_t Event = nullptr;
  };
  struct Lane : Resource {
    Place *At = nullptr;
    Calls Follows;
    /// Behind all of its work, once it is destroyed.
    Mark *Last = nullptr;
    ol_queue_handle_t Queue = nullptr;
  };
  struct Buffer : Resource {
    /// Null for pageable memory.
    Place *Home = nullptr;
    ol_alloc_type_t Type = OL_ALLOC_TYPE_HOST;
    Words Expected, Pageable;
    uint32_t *Address = nullptr;
    /// Where its last use may be pending, and an event behind that use.
    Lane *LastLane = nullptr;
    Mark *LastMark = nullptr;

    ol_device_handle_t side() const {
      return Type == OL_ALLOC_TYPE_HOST ? nullptr : Home->Device;
    }
  };
  /// A host function that blocks until a later step.
  struct Barrier : Resource {
    size_t Call = 0;
    std::atomic<bool> IsOpen = false;
  };

  // RandomProgram.cpp: choosing steps, and the lives of objects.
  size_t below(size_t Limit) { return Random() % Limit; }
  bool oneIn(size_t Chances) { return below(Chances) == 0; }
  template <typename T> T &pick(const std::vector<T *> &All) {
    return *All[below(All.size())];
  }
  template <typename T> T &make(std::deque<T> &All, const char *Kind) {
    T &Made = All.emplace_back();
    Made.Kind = Kind;
    Made.Number = All.size() - 1;
    return Made;
  }
  void add(const char *Action, const Schedule::Uses &Used,
           std::function<void()> Body);
  void addRandomStep();
  void openBriefContext();
  void destroyBriefContext();
  Lane &openLane(Place &At);
  Lane &laneAt(Place &At);
  void destroyLane(Lane &Gone);
  void allocate(Place *Home, ol_alloc_type_t Type, size_t Size);
  void allocateAnything();
  void release(Buffer &Freed);
  void finish();
  void complain(std::string Complaint);

  // Ordering.cpp
  void onHost(Lane &On, const char *Action, std::vector<Resource *> Used,
              std::function<void()> Body);
  void expectDone(const Calls &Wanted, const char *When);
  void shut(Lane &On);
  void openGatesIn(const Calls &Awaited);
  void probe(Lane &Asked);
  Mark &record(Lane &On, std::vector<Resource *> Covered);
  void markLastUse(Buffer &Used);
  void forgetLastUse(Buffer &Used);
  /// Makes \p Used ready for work that is submitted to \p On next.
  void acquire(Buffer &Used, Lane &On);
  void submit(Lane &On, const char *Action, const std::vector<Buffer *> &Used,
              std::function<void()> Body);
  void noteUse(Buffer &Used, Lane &On);
  void waitOnHost(Buffer &Used);
  void sync(Lane &Awaited, std::vector<Resource *> Used);

  // Work.cpp
  void fill(Buffer &Filled, bool Whole);
  void launch(Buffer &Changed);
  void copy(Buffer &To, Buffer &From);
  void copyRows(Buffer &To, Buffer &From);
  void verify(Buffer &Checked);
  void expectWords(const Buffer &Checked, const uint32_t *Found,
                   const Words &Wanted);

  const uint64_t Seed;
  std::mt19937_64 Random;
  Schedule Steps;
  unsigned Thread = 0;

  std::deque<Place> Places;
  std::deque<Lane> Lanes;
  std::deque<Mark> Marks;
  std::deque<Buffer> Buffers;
  std::deque<Barrier> Gates;
  std::deque<std::function<void()>> HostFunctions;
  std::vector<Place *> LivePlaces;
  std::vector<Lane *> LiveLanes;
  std::vector<Buffer *> LiveBuffers;
  std::vector<Barrier *> ShutGates;
  /// In a context that the program destroys, or null.
  Place *Brief = nullptr;

  /// Guards what the run finds.
  std::mutex Lock;
  Calls Done;
  std::vector<std::string> Complaints;
};

} // namespace offload::test

#endif // OFFLOAD_UNITTESTS_HARDENING_MODEL_RANDOMPROGRAM_H
