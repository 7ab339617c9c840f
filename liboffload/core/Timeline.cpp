// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "core/Timeline.h"

#include "core/Context.h"

#include <cmath>

namespace offload {
namespace {

/// Past this many, submissions are left out until some have run.
constexpr size_t MaxPendingSpans = 65536;
/// A wait for a span that is further back in its queue gets no arrow.
constexpr size_t MaxRecentSpans = 1024;
/// So that a span has an inside, for arrows to point at.
constexpr int64_t ShortestSpan = 2;

int64_t timelineNow() {
  return std::chrono::nanoseconds(Clock::now().time_since_epoch()).count();
}

Track &trackOf(const Queue &Line) { return *Line.Detour.Spans; }

const Track::WrittenSpan *lastSpanBefore(const Event &Awaited) {
  if (!Awaited.Line)
    return nullptr;
  const auto &Recent = trackOf(*Awaited.Line).Recent;
  auto After = llvm::partition_point(Recent, [&](const auto &Each) {
    return Each.Position <= Awaited.Position;
  });
  return After == Recent.begin() ? nullptr : &*std::prev(After);
}

bool hasPendingBefore(const Event &Awaited) {
  if (!Awaited.Line)
    return false;
  const auto &Pending = trackOf(*Awaited.Line).Pending;
  return !Pending.empty() && Pending.front().End.Position <= Awaited.Position;
}

} // namespace

Expected<std::unique_ptr<Timeline>> Timeline::open(StringRef Pattern) {
  auto File = TraceFile::open(Pattern);
  if (!File)
    return File.takeError();
  return std::unique_ptr<Timeline>(new Timeline(std::move(*File)));
}

uint64_t Timeline::takeTrackNumber() {
  // The file outlasts a shutdown, so the numbers do.
  static constinit std::atomic<uint64_t> NumTracks = 0;
  return ++NumTracks;
}

bool Timeline::hasRoom(Queue &Line) {
  std::lock_guard Guard(Lock);
  collect(Line);
  // One other queue's turn, which may never be submitted to again.
  if (!Active.empty()) {
    Ref<Queue> Next = std::move(Active.front());
    Active.pop_front();
    if (Next != &Line)
      collect(*Next);
    if (trackOf(*Next).Pending.empty())
      IsActive.erase(Next.get());
    else
      Active.push_back(std::move(Next));
  }
  // A queue that keeps up is not crowded out by one that is stuck.
  Track &Own = trackOf(Line);
  bool Full = NumPending >= MaxPendingSpans && !Own.Pending.empty();
  Own.NumLeftOut += Full ? 1 : 0;
  return !Full;
}

Error Timeline::observe(Queue &Line, const WorkLabel &Label,
                        llvm::function_ref<Error()> Submit,
                        const Event *Awaited) {
  if (!hasRoom(Line))
    return Submit();
  Track::Span Made = {Label, timelineNow()};
  if (Error Err = Line.recordEvent(true, Made.Start))
    return Err;
  if (Error Err = Submit())
    return Err;
  // The work has been taken, and a failure stays with its queue.
  bool Marked = !llvm::errorToBool(Line.recordEvent(true, Made.End));
  if (!Marked)
    Made.End = Event();
  if (Awaited) {
    Made.Awaited.Line = Awaited->Line;
    Made.Awaited.Position = Awaited->Position;
  }

  std::lock_guard Guard(Lock);
  // What was submitted during a native callback starts where that one ends.
  std::deque<Track::Span> &Pending = trackOf(Line).Pending;
  auto Place = Pending.end();
  while (Place != Pending.begin() &&
         std::prev(Place)->Start.Position > Made.Start.Position)
    --Place;
  if (Place != Pending.end())
    Made.End = Place->Start;
  Pending.insert(Place, std::move(Made));
  ++NumPending;
  if (IsActive.insert(&Line).second)
    Active.emplace_back(&Line);
  return Error::success();
}

Error Timeline::observeBlocking(const WorkLabel &Label,
                                llvm::function_ref<Error()> Run) {
  thread_local uint64_t OwnTrack = 0;
  int64_t Start = timelineNow();
  if (Error Err = Run())
    return Err;
  int64_t End = timelineNow();
  std::lock_guard Guard(Lock);
  if (OwnTrack == 0) {
    OwnTrack = takeTrackNumber();
    File->nameTrack(OwnTrack, "blocking calls " + llvm::Twine(OwnTrack));
  }
  File->addSpan({OwnTrack, Start}, End, Label);
  return Error::success();
}

/// A wait is written after the work that it waited for.
void Timeline::collect(Queue &Line) {
  llvm::SmallVector<Event> Wanted(1);
  Wanted.back().Line = &Line;
  Wanted.back().Position = UINT64_MAX;
  while (!Wanted.empty()) {
    if (!hasPendingBefore(Wanted.back())) {
      Wanted.pop_back();
      continue;
    }
    Queue &Next = *Wanted.back().Line;
    const Track::Span &Oldest = trackOf(Next).Pending.front();
    std::optional<bool> Complete;
    if (Oldest.End.Line)
      Complete = llvm::expectedToStdOptional(Oldest.End.isComplete());
    if (Complete == false)
      return;
    if (Complete && hasPendingBefore(Oldest.Awaited))
      Wanted.push_back(Oldest.Awaited);
    else
      writeOldest(Next, !Complete);
  }
}

std::optional<int64_t> Timeline::timeOf(const Event &Marked, int64_t Earliest) {
  DeviceClock &Own = Clocks[&Marked.Line->Resources];
  if (Own.Last.Mark) {
    auto Passed = llvm::expectedToStdOptional(
        Marked.Mark->Native->millisecondsSince(*Own.Last.Mark->Native));
    if (!Passed)
      return std::nullopt;
    Own.Time += std::llround(double(*Passed) * 1e6);
  }
  Own.Last = Marked;
  return Own.Time = std::max(Own.Time, Earliest);
}

void Timeline::writeOldest(Queue &Line, bool Failed) {
  Track &Own = trackOf(Line);
  Track::Span Done = std::move(Own.Pending.front());
  Own.Pending.pop_front();
  --NumPending;
  if (!std::exchange(Own.IsNamed, true))
    File->nameTrack(Own.Number,
                    Line.Dev.Label + ", queue " + llvm::Twine(Own.Number));

  int64_t LastEnd = Own.Recent.empty() ? 0 : Own.Recent.back().End;
  int64_t Earliest = std::max(Done.Submitted, LastEnd);
  const Track::WrittenSpan *Source = lastSpanBefore(Done.Awaited);
  std::optional<int64_t> Start, End;
  if (!Failed && Done.Awaited.Line) {
    // A wait shows as the moment when it ends, so its arrow points forwards.
    Start = End =
        timeOf(Done.End, std::max(Earliest, Source ? Source->End : 0));
  } else if (!Failed) {
    Start = timeOf(Done.Start, Earliest);
    End = Start ? timeOf(Done.End, *Start) : std::nullopt;
  }

  if (End) {
    End = std::max(*End, *Start + ShortestSpan);
    File->addSpan({Own.Number, *Start}, *End, Done.Label);
    if (Source && Done.Awaited.Line != &Line)
      File->addArrow({trackOf(*Done.Awaited.Line).Number, Source->End - 1},
                     {Own.Number, *Start + 1});
    if (Own.Recent.size() == MaxRecentSpans)
      Own.Recent.pop_front();
    Own.Recent.push_back({Done.End.Position, *End});
  } else {
    StringRef Name = Done.Label.Kernel ? StringRef(*Done.Label.Kernel)
                                       : StringRef(Done.Label.Kind);
    File->addNote({Own.Number, Earliest}, Name + " did not complete");
  }
  if (Own.Pending.empty() && Own.NumLeftOut != 0)
    File->addNote({Own.Number, End.value_or(Earliest)},
                  llvm::Twine(std::exchange(Own.NumLeftOut, 0)) +
                      " submissions were left out");
}

void Timeline::collectAll() {
  for (const Ref<Queue> &Each : Active)
    collect(*Each);
}

void Timeline::flush() {
  std::lock_guard Guard(Lock);
  collectAll();
  File->flush();
}

void Timeline::finish(Context &Closing) {
  std::unique_lock Guard(Lock);
  collectAll();
  llvm::erase_if(Active, [&](const Ref<Queue> &Each) {
    if (Each->Owner != &Closing)
      return false;
    while (!trackOf(*Each).Pending.empty())
      writeOldest(*Each, true);
    return IsActive.erase(Each.get());
  });
  for (const Device *Each : Closing.Devices)
    Clocks.erase(Closing.findResources(*Each));
  File->flush();
  Error Err = File->takeError();
  Guard.unlock();
  Closing.Failures.noteUnreturned(std::move(Err));
}

} // namespace offload
