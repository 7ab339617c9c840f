// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// One way to drive a device. Every row runs the same code on each.

#ifndef OFFLOAD_BENCH_CONTENDER_H
#define OFFLOAD_BENCH_CONTENDER_H

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace bench {

/// Any failed call ends the benchmark.
[[noreturn]] void die(const std::string &Message);

enum class Backend : uint8_t { Host, CUDA, AMDGPU, LevelZero };
enum class Memory : uint8_t { Pinned, Device, Managed };
enum class Direction : uint8_t { Upload, Download, WithinDevice };

struct Launch {
  static constexpr uint32_t GroupSize = 256;

  void *Kernel;
  uint32_t Groups;
  size_t NumArgs;
  void **Args;
  const size_t *ArgSizes;
  // Only our library takes other shapes than these.
  uint32_t RowsOfGroups = 1, GroupWidth = GroupSize, GroupHeight = 1;
};

class Contender {
public:
  using Queue = struct OpaqueQueue *;
  using Event = struct OpaqueEvent *;

  virtual ~Contender() = default;

  /// Whether it takes part only in rows that need no more than that.
  virtual bool onlyLaunches() const { return false; }
  virtual void load(std::string_view Image) = 0;
  virtual void *kernel(const char *Name) = 0;
  /// Every thread calls this before anything else.
  virtual void enterThread() {}

  virtual Queue createQueue() = 0;
  virtual void destroy(Queue Line) = 0;
  virtual void sync(Queue Line) = 0;
  virtual void launch(Queue Line, const Launch &Work) = 0;
  virtual void callHost(Queue Line, void (*Function)(void *), void *Data) = 0;

  /// Events are used from one thread.
  virtual Event record(Queue Line) = 0;
  virtual void wait(Queue Line, Event Awaited) = 0;
  virtual void sync(Event Awaited) = 0;
  virtual void destroy(Event Done) = 0;

  virtual void *allocate(Memory Kind, size_t Size) = 0;
  virtual void free(Memory Kind, void *Address) = 0;
  /// Device memory that only this queue uses.
  virtual void *allocateFor(Queue, size_t Size) {
    return allocate(Memory::Device, Size);
  }
  virtual void freeFor(Queue, void *Address) { free(Memory::Device, Address); }
  virtual bool isDeviceMemory(const void *Address) = 0;
  virtual void copy(Queue Line, Direction Way, void *To, const void *From,
                    size_t Size) = 0;
  /// The driver has no call for long patterns, and uses their first 4 bytes.
  virtual void fill(Queue Line, void *To, std::span<const uint8_t> Pattern,
                    size_t Size) = 0;
};

/// Rows of bytes, from one pitch to another.
struct StridedCopy {
  Direction Way;
  void *To;
  size_t ToPitch;
  const void *From;
  size_t FromPitch;
  size_t Width, Height;
};

/// A contender with what upstream lacks.
class FullContender : public Contender {
public:
  using Graph = struct OpaqueGraph *;

  /// A graph of \p Count launches, one after another.
  virtual Graph makeChain(Queue Line, const Launch &Work, size_t Count) = 0;
  virtual void launchGraph(Queue Line, Graph Chain) = 0;
  virtual void destroyGraph(Graph Chain) = 0;
  virtual void copyRows(Queue Line, const StridedCopy &Rows) = 0;
};

class Ours : public FullContender {
public:
  /// Takes the first GPU unless \p OnHost is set, and else the host.
  static std::unique_ptr<Ours> open(bool OnHost);

  virtual Backend backend() = 0;
  virtual unsigned computeUnits() = 0;
  virtual std::string describeDevice() = 0;
  /// The one of the container's images that was loaded.
  virtual std::string_view loadedImage() = 0;
};

class Driver : public FullContender {
public:
  /// Null for the host.
  static std::unique_ptr<Driver> open(Backend Of);

  /// The image in a form that upstream takes.
  virtual std::string forPeer(std::string_view Image) {
    return std::string(Image);
  }
};

/// Opens the liboffload of LLVM 22 or 23, on its first GPU.
std::unique_ptr<Contender> openPeer(const std::string &Library);

} // namespace bench

#endif // OFFLOAD_BENCH_CONTENDER_H
