// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Construct.h"

#include <algorithm>
#include <cstring>

namespace offload::openmp {
namespace {

/// The host's pointers are never written, so other threads may read them.
void deliver(const Transfer &Copy, const char *Buffer) {
  size_t Next = 0;
  auto CopyUpTo = [&](size_t End) {
    if (End > Next)
      std::memcpy(pointerTo(Copy.Host + Next), Buffer + Next, End - Next);
  };
  for (const Transfer::Attachment &Pointer : Copy.Attachments) {
    CopyUpTo(Pointer.Offset);
    Next = Pointer.Offset + sizeof(Address);
  }
  CopyUpTo(Copy.Size);
}

} // namespace

Milestone::~Milestone() {
  if (Event)
    (void)olDestroyEvent(Event);
}

void Milestone::announce(ol_event_handle_t Recorded) {
  const std::lock_guard Guard(Lock);
  Event = Recorded;
  Changed.notify_all();
}

void Milestone::pass() {
  const std::lock_guard Guard(Lock);
  Passed.store(true, std::memory_order_release);
  Changed.notify_all();
}

void Milestone::wait(const SourceLocation *Where) {
  std::unique_lock Guard(Lock);
  Changed.wait(Guard, [&] { return Event || isPassed(); });
  Guard.unlock();
  if (!isPassed())
    check(olSyncEvent(Event), Where, "waiting for another thread's copy");
}

ol_queue_handle_t Construct::queue() {
  if (!Queue)
    Queue = Handles.borrowQueue(Where);
  return Queue;
}

Address Construct::allocateTemporary(size_t Size) {
  return addressOf(
      Temporaries.emplace_back(Handles.allocate(Size, Where)).get());
}

char *Construct::allocateBuffer(size_t Size) {
  return Buffers.emplace_back(std::make_unique<char[]>(Size)).get();
}

void Construct::upload(Address To, const void *From, size_t Size) {
  check(olMemcpy(queue(), pointerTo(To), Handles.Device, From, nullptr, Size),
        Where, "copying to the device");
}

void Construct::download(void *To, Address From, size_t Size) {
  check(olMemcpy(queue(), To, nullptr, pointerTo(From), Handles.Device, Size),
        Where, "copying from the device");
}

void Construct::submit(const Plan &Work) {
  for (const std::shared_ptr<Milestone> &Earlier : Work.Awaited)
    if (Earlier->Owner != this)
      Earlier->wait(Where);
  for (const Transfer &Copy : Work.Transfers)
    submit(Copy);
  if (Work.Done)
    Own.push_back(Work.Done);
}

void Construct::submit(const Transfer &Copy) {
  if (!Copy.Attachments.empty())
    return submitAroundAttachments(Copy);
  if (Copy.Rows == 1)
    return Copy.IsUpload
               ? upload(Copy.Device, pointerTo(Copy.Host), Copy.Size)
               : download(pointerTo(Copy.Host), Copy.Device, Copy.Size);
  const olx_strided_memory_t Host = {sizeof(Host), pointerTo(Copy.Host),
                                     nullptr, Copy.Pitch};
  const olx_strided_memory_t Device = {sizeof(Device), pointerTo(Copy.Device),
                                       Handles.Device, Copy.Pitch};
  check(olxMemcpy3D(queue(), Copy.IsUpload ? &Device : &Host,
                    Copy.IsUpload ? &Host : &Device, Copy.Size, Copy.Rows, 1),
        Where, "copying a strided section");
}

/// Through a buffer, so that it is one copy however many pointers there are.
void Construct::submitAroundAttachments(const Transfer &Copy) {
  char *Buffer = allocateBuffer(Copy.Size);
  if (!Copy.IsUpload) {
    download(Buffer, Copy.Device, Copy.Size);
    Undelivered.emplace_back(Copy, Buffer);
    return;
  }
  std::memcpy(Buffer, pointerTo(Copy.Host), Copy.Size);
  for (const Transfer::Attachment &Pointer : Copy.Attachments)
    std::memcpy(Buffer + Pointer.Offset, &Pointer.Value, sizeof(Address));
  upload(Copy.Device, Buffer, Copy.Size);
}

void Construct::announceProgress() {
  for (const std::shared_ptr<Milestone> &Each : Own) {
    ol_event_handle_t Event = nullptr;
    check(olCreateEvent(queue(), OL_EVENT_FLAGS_NONE, &Event), Where,
          "recording an event");
    Each->announce(Event);
  }
}

void Construct::finish() {
  if (Queue) {
    check(olSyncQueue(Queue), Where, "the device failed");
    Handles.giveBack(Queue);
  }
  for (const auto &[Copy, Buffer] : Undelivered)
    deliver(Copy, Buffer);
  for (const std::shared_ptr<Milestone> &Each : Own)
    Each->pass();
}

} // namespace offload::openmp
