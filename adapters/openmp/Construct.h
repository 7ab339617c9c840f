// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The device work of one directive: one queue, and one wait at its end.

#ifndef OFFLOAD_ADAPTERS_OPENMP_CONSTRUCT_H
#define OFFLOAD_ADAPTERS_OPENMP_CONSTRUCT_H

#include "Handles.h"

#include <atomic>
#include <condition_variable>

namespace offload::openmp {

class Construct;

/// A point in a construct's work, for which other threads' constructs can wait.
/// It exists from when the work is planned, which is before it is submitted.
class Milestone {
public:
  explicit Milestone(const Construct &Owner) : Owner(&Owner) {}
  ~Milestone();

  bool isPassed() const { return Passed.load(std::memory_order_acquire); }

private:
  friend Construct;

  void announce(ol_event_handle_t Recorded);
  void pass();
  void wait(const SourceLocation *Where);

  /// Only compared, and only until the milestone is passed.
  const Construct *const Owner;
  std::mutex Lock;
  std::condition_variable Changed;
  ol_event_handle_t Event = nullptr;
  std::atomic<bool> Passed = false;
};

using Milestones = std::vector<std::shared_ptr<Milestone>>;

struct Transfer {
  /// A pointer in the range that has a value of its own on the device.
  struct Attachment {
    size_t Offset;
    Address Value;
  };

  bool IsUpload;
  Address Host;
  Address Device;
  size_t Size;
  /// Several rows have no attachments, and the same pitch on both sides.
  size_t Rows = 1;
  size_t Pitch = 0;
  std::vector<Attachment> Attachments;
};

/// What the mapping table has decided, to be done outside its lock. A plan
/// awaits only earlier plans, so waits form no cycle.
struct Plan {
  Milestones Awaited;
  std::vector<Transfer> Transfers;
  /// Null if nobody can need to wait for this plan.
  std::shared_ptr<Milestone> Done;
};

class Construct {
public:
  Construct(DeviceHandles &Handles, const SourceLocation *Where)
      : Handles(Handles), Where(Where) {}
  Construct(const Construct &) = delete;

  void submit(const Plan &Work);
  /// Lets others go on after what has been submitted, and not only after
  /// finish. For when a kernel follows.
  void announceProgress();

  /// Both last until finish.
  Address allocateTemporary(size_t Size);
  char *allocateBuffer(size_t Size);

  void upload(Address To, const void *From, size_t Size);
  ol_queue_handle_t queue();

  /// Waits for all the work. Must be called, and last.
  void finish();

  DeviceHandles &Handles;
  const SourceLocation *const Where;

private:
  void submit(const Transfer &Copy);
  void submitAroundAttachments(const Transfer &Copy);
  void download(void *To, Address From, size_t Size);

  ol_queue_handle_t Queue = nullptr;
  Milestones Own;
  std::vector<DeviceMemory> Temporaries;
  std::vector<std::unique_ptr<char[]>> Buffers;
  /// Downloads that have yet to go from a buffer to their place.
  std::vector<std::pair<Transfer, const char *>> Undelivered;
};

} // namespace offload::openmp

#endif // OFFLOAD_ADAPTERS_OPENMP_CONSTRUCT_H
