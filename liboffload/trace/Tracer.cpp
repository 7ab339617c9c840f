// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "trace/Tracer.h"

#include <cmath>

namespace offload {
namespace {

/// Past this many, submissions are left out until some have run.
constexpr size_t MaxPendingSpans = 65536;
/// A wait for a span that is further back in its queue gets no arrow.
constexpr size_t MaxRecentSpans = 1024;
/// So that a span has an inside, for arrows to point at.
constexpr int64_t ShortestSpan = 2;

int64_t traceNow() {
  return std::chrono::nanoseconds(Clock::now().time_since_epoch()).count();
}

uint64_t takeTrackNumber() {
  // The file outlasts a shutdown, so the numbers do.
  static constinit std::atomic<uint64_t> NumTracks = 0;
  return ++NumTracks;
}

} // namespace

/// A queue's part of the trace, under the tracer's lock.
struct Tracer::Track final : Interceptor {
  struct Span {
    WorkLabel Label;
    int64_t Submitted = 0;
    Event Start = Event();
    Event End = Event();
    Point Awaited = Point();
  };
  struct WrittenSpan {
    uint64_t Position;
    int64_t End;
  };

  explicit Track(Tracer &Trace) : Trace(Trace) {}

  Error take(Timeline &Q, const Command &Work) override {
    return Trace.observe(Queue::of(Q), Work);
  }

  static const WrittenSpan *lastSpanBefore(const Point &Awaited) {
    if (!Awaited.Source)
      return nullptr;
    const auto &Recent = trackOf(*Awaited.Source).Recent;
    auto After = llvm::partition_point(Recent, [&](const WrittenSpan &Written) {
      return Written.Position <= Awaited.Position;
    });
    return After == Recent.begin() ? nullptr : &*std::prev(After);
  }
  static bool hasPendingBefore(const Point &Awaited) {
    if (!Awaited.Source)
      return false;
    const auto &Pending = trackOf(*Awaited.Source).Pending;
    return !Pending.empty() && Pending.front().End.Position <= Awaited.Position;
  }

  Tracer &Trace;
  const uint64_t Number = takeTrackNumber();
  bool IsNamed = false;
  uint64_t NumLeftOut = 0;
  std::deque<Span> Pending;
  /// Where arrows may start.
  std::deque<WrittenSpan> Recent;
};

Tracer::Track &Tracer::trackOf(Timeline &Q) {
  return static_cast<Track &>(*Queue::of(Q).Intercepted.Tracer);
}

Ref<Interceptor> Tracer::addTrack() { return new Track(*this); }

Expected<std::unique_ptr<Tracer>> Tracer::open(StringRef Pattern) {
  auto File = TraceFile::open(Pattern);
  if (!File)
    return File.takeError();
  return std::unique_ptr<Tracer>(new Tracer(std::move(*File)));
}

bool Tracer::hasRoom(Queue &Q) {
  std::lock_guard Guard(Lock);
  collect(Q);
  // One other queue's turn, which may never be submitted to again.
  if (!Active.empty()) {
    Ref<Timeline> Next = std::move(Active.front());
    Active.pop_front();
    if (Next != &Q)
      collect(*Next);
    if (trackOf(*Next).Pending.empty())
      IsActive.erase(Next.get());
    else
      Active.push_back(std::move(Next));
  }
  // A queue that keeps up is not crowded out by one that is stuck.
  Track &Spans = trackOf(Q);
  bool Full = NumPending >= MaxPendingSpans && !Spans.Pending.empty();
  Spans.NumLeftOut += Full ? 1 : 0;
  return !Full;
}

Error Tracer::observe(Queue &Q, const Command &Work) {
  if (std::holds_alternative<Mark>(Work) || !hasRoom(Q))
    return Q.enqueue(Work);
  Track::Span Added = {labelOf(Work), traceNow()};
  Added.Start.Timed = Added.End.Timed = true;
  for (const Command &Next : {Command(Mark{&Added.Start}), Work})
    if (Error Err = Q.enqueue(Next))
      return Err;
  // The work has been taken, and a failure stays with its queue.
  if (llvm::errorToBool(Q.enqueue(Command(Mark{&Added.End}))))
    Added.End = Event();
  if (const auto *Waiting = std::get_if<Wait>(&Work))
    Added.Awaited = {Waiting->Awaited->Source, nullptr,
                     Waiting->Awaited->Position};

  std::lock_guard Guard(Lock);
  // What was submitted during a native callback starts where that one ends.
  std::deque<Track::Span> &Pending = trackOf(Q).Pending;
  auto Place = Pending.end();
  while (Place != Pending.begin() &&
         std::prev(Place)->Start.Position > Added.Start.Position)
    --Place;
  if (Place != Pending.end())
    Added.End = Place->Start;
  Pending.insert(Place, std::move(Added));
  ++NumPending;
  if (IsActive.insert(&Q).second)
    Active.emplace_back(&Q);
  return Error::success();
}

Error Tracer::observeBlocking(const WorkLabel &Label,
                              llvm::function_ref<Error()> Run) {
  thread_local uint64_t ThreadTrack = 0;
  int64_t Start = traceNow();
  if (Error Err = Run())
    return Err;
  int64_t End = traceNow();
  std::lock_guard Guard(Lock);
  if (ThreadTrack == 0) {
    ThreadTrack = takeTrackNumber();
    File->nameTrack(ThreadTrack, "blocking calls " + llvm::Twine(ThreadTrack));
  }
  File->addSpan({ThreadTrack, Start}, End, Label);
  return Error::success();
}

/// A wait is written after the work that it waited for.
void Tracer::collect(Timeline &Q) {
  llvm::SmallVector<Point> Wanted = {{&Q, nullptr, UINT64_MAX}};
  while (!Wanted.empty()) {
    if (!Track::hasPendingBefore(Wanted.back())) {
      Wanted.pop_back();
      continue;
    }
    Timeline &Next = *Wanted.back().Source;
    const Track::Span &Oldest = trackOf(Next).Pending.front();
    std::optional<bool> Complete;
    if (Oldest.End.Source)
      Complete = llvm::expectedToStdOptional(Oldest.End.isComplete());
    if (Complete == false)
      return;
    if (Complete && Track::hasPendingBefore(Oldest.Awaited))
      Wanted.push_back(Oldest.Awaited);
    else
      writeOldest(Next, !Complete);
  }
}

std::optional<int64_t> Tracer::timeOf(const Event &Marked, int64_t Earliest) {
  DeviceClock &Clock = Clocks[&Queue::of(*Marked.Source).Resources];
  if (Clock.Last.Mark) {
    auto Passed = llvm::expectedToStdOptional(
        Marked.Mark->Native->millisecondsSince(*Clock.Last.Mark->Native));
    if (!Passed)
      return std::nullopt;
    Clock.Time += std::llround(double(*Passed) * 1e6);
  }
  Clock.Last = Marked;
  return Clock.Time = std::max(Clock.Time, Earliest);
}

void Tracer::writeOldest(Timeline &Q, bool Failed) {
  Track &Spans = trackOf(Q);
  Track::Span Done = std::move(Spans.Pending.front());
  Spans.Pending.pop_front();
  --NumPending;
  if (!std::exchange(Spans.IsNamed, true))
    File->nameTrack(Spans.Number,
                    Q.Dev.Label + ", queue " + llvm::Twine(Spans.Number));

  int64_t LastEnd = Spans.Recent.empty() ? 0 : Spans.Recent.back().End;
  int64_t Earliest = std::max(Done.Submitted, LastEnd);
  const Track::WrittenSpan *Source = Track::lastSpanBefore(Done.Awaited);
  std::optional<int64_t> Start, End;
  if (!Failed && Done.Awaited.Source) {
    // A wait shows as the moment when it ends, so its arrow points forwards.
    Start = End =
        timeOf(Done.End, std::max(Earliest, Source ? Source->End : 0));
  } else if (!Failed) {
    Start = timeOf(Done.Start, Earliest);
    End = Start ? timeOf(Done.End, *Start) : std::nullopt;
  }

  if (End) {
    End = std::max(*End, *Start + ShortestSpan);
    File->addSpan({Spans.Number, *Start}, *End, Done.Label);
    if (Source && Done.Awaited.Source != &Q)
      File->addArrow({trackOf(*Done.Awaited.Source).Number, Source->End - 1},
                     {Spans.Number, *Start + 1});
    if (Spans.Recent.size() == MaxRecentSpans)
      Spans.Recent.pop_front();
    Spans.Recent.push_back({Done.End.Position, *End});
  } else {
    StringRef Name = Done.Label.Kernel ? StringRef(*Done.Label.Kernel)
                                       : StringRef(Done.Label.Kind);
    File->addNote({Spans.Number, Earliest}, Name + " did not complete");
  }
  if (Spans.Pending.empty() && Spans.NumLeftOut != 0)
    File->addNote({Spans.Number, End.value_or(Earliest)},
                  llvm::Twine(std::exchange(Spans.NumLeftOut, 0)) +
                      " submissions were left out");
}

void Tracer::flush() {
  std::lock_guard Guard(Lock);
  for (const Ref<Timeline> &Q : Active)
    collect(*Q);
  File->flush();
}

void Tracer::finish(ContextBase &Closing) {
  std::unique_lock Guard(Lock);
  for (const Ref<Timeline> &Q : Active)
    collect(*Q);
  llvm::erase_if(Active, [&](const Ref<Timeline> &Q) {
    if (Q->Ctx != &Closing)
      return false;
    while (!trackOf(*Q).Pending.empty())
      writeOldest(*Q, true);
    return IsActive.erase(Q.get());
  });
  for (auto &[Resources, Clock] : llvm::make_early_inc_range(Clocks))
    if (!Clock.Last.Source || Clock.Last.Source->Ctx == &Closing)
      Clocks.erase(Resources);
  File->flush();
  Error Err = File->takeError();
  Guard.unlock();
  Closing.Failures.noteUnreturned(std::move(Err));
}

} // namespace offload
