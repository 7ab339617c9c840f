// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes events in Chrome's trace format.

#ifndef OFFLOAD_TRACE_TRACEFILE_H
#define OFFLOAD_TRACE_TRACEFILE_H

#include "command/Command.h"

#include "llvm/Support/JSON.h"

namespace offload {

/// Used by one thread at a time. After each flush the file is whole JSON. Times
/// are nanoseconds of the steady clock, so that those of processes compare.
class TraceFile {
public:
  struct Place {
    uint64_t Track;
    int64_t Time;
  };

  /// `%p` in \p Pattern is the process id. A file that this process wrote
  /// before its last shutdown is continued. If another process is writing the
  /// file, this one adds its id to the name.
  static Expected<std::unique_ptr<TraceFile>> open(StringRef Pattern);
  ~TraceFile() { flush(); }

  void nameTrack(uint64_t Track, const llvm::Twine &Name);
  void addSpan(Place Start, int64_t End, const WorkLabel &Label);
  void addNote(Place At, const llvm::Twine &Text);
  /// Each place lies within a span.
  void addArrow(Place From, Place To);

  void flush();
  /// The first failure to write, once.
  Error takeError();

private:
  TraceFile(int Descriptor) : Descriptor(Descriptor) {}

  void addEvent(const char *Phase, std::string Name, Place At,
                llvm::function_ref<void(llvm::json::OStream &)> AddFields);

  const int Descriptor;
  std::string Buffer;
  int WriteError = 0;
};

} // namespace offload

#endif // OFFLOAD_TRACE_TRACEFILE_H
