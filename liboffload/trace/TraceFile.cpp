// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "trace/TraceFile.h"

#include "llvm/Support/FileSystem.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace offload {
namespace {

constexpr size_t TraceBufferSize = size_t(256) << 10;
constexpr StringRef TraceEnding = "\n]}\n";

/// What outlasts a shutdown.
struct WrittenTrace {
  std::string Path;
  pid_t Writer = 0;
  /// Stays open and locked, so that other processes leave the file alone.
  int Descriptor = -1;
  /// Where TraceEnding starts.
  off_t End = 0;
  bool HasEvents = false;
  uint64_t NumArrows = 0;
};

WrittenTrace &writtenTrace() {
  static auto &Only = *new WrittenTrace;
  return Only;
}

std::string expandPattern(StringRef Pattern) {
  std::string Path;
  while (!Pattern.empty())
    if (Pattern.consume_front("%p")) {
      Path += std::to_string(getpid());
    } else {
      Path += Pattern.front();
      Pattern = Pattern.drop_front();
    }
  return Path;
}

void addMicroseconds(llvm::json::OStream &Out, StringRef Key,
                     int64_t Nanoseconds) {
  Out.attributeBegin(Key);
  Out.rawValue(
      llvm::formatv("{0}.{1,0+3}", Nanoseconds / 1000, Nanoseconds % 1000)
          .str());
  Out.attributeEnd();
}

std::string validText(std::string Text) {
  if (!llvm::json::isUTF8(Text))
    Text = llvm::json::fixUTF8(Text);
  return Text;
}

std::string describeBytes(uint64_t Bytes) {
  const char *Units[] = {"B", "KiB", "MiB", "GiB"};
  size_t Unit = 0;
  for (; Unit + 1 < std::size(Units) && Bytes % 1024 == 0; ++Unit)
    Bytes /= 1024;
  return std::to_string(Bytes) + " " + Units[Unit];
}

} // namespace

Expected<std::unique_ptr<TraceFile>> TraceFile::open(StringRef Pattern) {
  WrittenTrace &Written = writtenTrace();
  std::string Path = expandPattern(Pattern);
  if (Written.Writer == getpid() && Written.Descriptor >= 0)
    close(std::exchange(Written.Descriptor, -1));
  // Not blocking, since opening a pipe would wait for its reader.
  auto Open = [&] {
    return ::open(Path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK,
                  0666);
  };
  int Descriptor = Open();
  if (Descriptor >= 0 && llvm::sys::fs::is_regular_file(Path) &&
      flock(Descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(Descriptor);
    Path += "." + std::to_string(getpid());
    Descriptor = Open();
  }
  off_t Size = Descriptor < 0 ? -1 : lseek(Descriptor, 0, SEEK_END);
  bool Continues = Written.Path == Path && Written.Writer == getpid() &&
                   Size == Written.End + off_t(TraceEnding.size());
  if (Size < 0 || (!Continues && Size > 0 && ftruncate(Descriptor, 0) != 0)) {
    std::string Reason = describeErrno(errno);
    if (Descriptor >= 0)
      close(Descriptor);
    return makeError(OL_ERRC_HOST_IO,
                     "OFFLOAD_TIMELINE names '{0}', which cannot be written as "
                     "a file: {1}",
                     Path, Reason);
  }

  std::unique_ptr<TraceFile> File(new TraceFile(Descriptor));
  if (!Continues) {
    Written = {Path, getpid()};
    File->Buffer = R"({"displayTimeUnit":"ns","traceEvents":[)";
    File->flush();
  }
  Written.Descriptor = Descriptor;
  if (Error Err = File->takeError())
    return Err;
  return File;
}

void TraceFile::flush() {
  if (Buffer.empty())
    return;
  WrittenTrace &Written = writtenTrace();
  Buffer += TraceEnding;
  for (size_t Done = 0; Done < Buffer.size();) {
    ssize_t Count = pwrite(Descriptor, &Buffer[Done], Buffer.size() - Done,
                           Written.End + off_t(Done));
    if (Count > 0) {
      Done += Count;
    } else if (Count == 0 || errno != EINTR) {
      // These events are lost, but the earlier ones stay readable.
      WriteError = Count == 0 ? EIO : errno;
      if (pwrite(Descriptor, TraceEnding.data(), TraceEnding.size(),
                 Written.End) < 0 ||
          ftruncate(Descriptor, Written.End + off_t(TraceEnding.size())) != 0)
        Written.Path.clear();
      return Buffer.clear();
    }
  }
  Written.HasEvents = Written.End != 0;
  Written.End += off_t(Buffer.size() - TraceEnding.size());
  Buffer.clear();
}

Error TraceFile::takeError() {
  if (WriteError == 0)
    return Error::success();
  return makeError(OL_ERRC_HOST_IO, "writing the file of OFFLOAD_TIMELINE: {0}",
                   describeErrno(std::exchange(WriteError, 0)));
}

void TraceFile::addEvent(
    const char *Phase, std::string Name, Place At,
    llvm::function_ref<void(llvm::json::OStream &)> AddFields) {
  const WrittenTrace &Written = writtenTrace();
  Buffer += Written.HasEvents || !Buffer.empty() ? ",\n" : "\n";
  llvm::raw_string_ostream Text(Buffer);
  llvm::json::OStream Out(Text);
  Out.object([&] {
    Out.attribute("ph", Phase);
    Out.attribute("name", validText(std::move(Name)));
    Out.attribute("pid", Written.Writer);
    Out.attribute("tid", At.Track);
    addMicroseconds(Out, "ts", At.Time);
    AddFields(Out);
  });
  if (Buffer.size() >= TraceBufferSize)
    flush();
}

void TraceFile::nameTrack(uint64_t Track, const llvm::Twine &Name) {
  addEvent("M", "thread_name", {Track, 0}, [&](llvm::json::OStream &Out) {
    Out.attributeObject("args",
                        [&] { Out.attribute("name", validText(Name.str())); });
  });
}

void TraceFile::addSpan(Place Start, int64_t End, const WorkLabel &Label) {
  std::string Name = Label.Kernel ? *Label.Kernel : Label.Kind;
  if (Label.Bytes != 0)
    Name += " " + describeBytes(Label.Bytes);
  addEvent("X", std::move(Name), Start, [&](llvm::json::OStream &Out) {
    addMicroseconds(Out, "dur", End - Start.Time);
    Out.attribute("cat", Label.Kind);
    if (Label.Bytes != 0)
      Out.attributeObject("args", [&] { Out.attribute("bytes", Label.Bytes); });
  });
}

void TraceFile::addNote(Place At, const llvm::Twine &Text) {
  addEvent("i", Text.str(), At,
           [](llvm::json::OStream &Out) { Out.attribute("s", "t"); });
}

void TraceFile::addArrow(Place From, Place To) {
  // Files of several processes may be joined.
  WrittenTrace &Written = writtenTrace();
  uint64_t Id = ++Written.NumArrows << 22 | Written.Writer;
  for (auto [Phase, At] : {std::pair("s", From), std::pair("f", To)})
    addEvent(Phase, "wait", At, [&](llvm::json::OStream &Out) {
      Out.attribute("cat", "wait");
      Out.attribute("id", Id);
      Out.attribute("bp", "e");
    });
}

} // namespace offload
