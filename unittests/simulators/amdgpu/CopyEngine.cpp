// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// An SDMA engine: the commands that ROCr sends to one of gfx9.

#include "Complaints.h"
#include "Driver.h"

#include <cstring>

namespace fake_kfd {
namespace {

class CopyEngine final : public Engine {
public:
  using Engine::Engine;

private:
  enum Opcode : uint8_t {
    Nop = 0,
    Copy = 1,
    Fence = 5,
    Trap = 6,
    Poll = 8,
    Atomic = 10,
    Timestamp = 13
  };

  enum CopyKind : uint8_t { Linear = 0, SubWindow = 4 };

  uint64_t bits(unsigned Word, unsigned First, unsigned Count) const {
    return Command[Word] >> First & ((uint64_t{1} << Count) - 1);
  }
  uint64_t address(unsigned Word) const {
    return Command[Word] | uint64_t{Command[Word + 1]} << 32;
  }

  Progress step(bool MayStart) override {
    const uint64_t Position = readPointer();
    if (!MayStart || Position == doorbell())
      return Progress::Idle;
    Command = reinterpret_cast<const uint32_t *>(Args.ring_base_address +
                                                 Position % Args.ring_size);
    const unsigned Words = execute();
    readPointer() = Position + Words * 4;
    return Words != 0 ? Progress::Made : Progress::Blocked;
  }

  /// Gives the command's length, or 0 if it cannot end yet.
  unsigned execute() {
    switch (Command[0] & 0xFF) {
    case Nop:
      return 1 + (Command[0] >> 16 & 0x3FFF);
    case Copy:
      if (bits(0, 8, 8) == SubWindow)
        return copyBox() ? 13 : 0;
      if (bits(0, 8, 8) != Linear)
        break;
      return copy(address(5), address(3), bits(1, 0, 30) + 1) ? 7 : 0;
    case Fence:
      return change<uint32_t>([&](auto Word) { Word = Command[3]; }) ? 4 : 0;
    case Trap:
      Owner.Interrupts.set(Command[1] & 0xFFFFFFF);
      return 2;
    case Poll:
      return isMet() ? 6 : 0;
    case Atomic:
      return change<uint64_t>([&](auto Word) {
        Word += address(3) - std::exchange(HasFailed, false);
      })
                 ? 8
                 : 0;
    case Timestamp:
      return change<uint64_t>([](auto Word) { Word = nanoseconds(); }) ? 3 : 0;
    default:
      break;
    }
    stop("the copy engine lacks the command " + hex(Command[0]));
  }

  bool copyBox() {
    const uint64_t Shift = bits(0, 29, 3);
    // Each end has five words, and counts in elements.
    const auto RowOf = [&](unsigned End, uint64_t Y, uint64_t Z) {
      return address(End) +
             ((bits(End + 2, 0, 14) + Y * (bits(End + 3, 13, 19) + 1) +
               Z * (bits(End + 4, 0, 28) + 1))
              << Shift);
    };
    for (uint64_t Z = 0; Z <= bits(12, 0, 11); ++Z)
      for (uint64_t Y = 0; Y <= bits(11, 16, 14); ++Y)
        if (!copy(RowOf(6, Y, Z), RowOf(1, Y, Z),
                  (bits(11, 0, 14) + 1) << Shift))
          return false;
    return true;
  }

  bool copy(uint64_t Target, uint64_t Source, uint64_t Size) {
    HasFailed |= Owner.Gpus[Gpu].FailsNextCopy.exchange(false);
    if (HasFailed)
      return true;
    const char *From = reach<char>(Source, Size);
    char *To = From ? reach<char>(Target, Size) : nullptr;
    if (!To)
      return false;
    std::memcpy(To, From, Size);
    Owner.Counters[FakeKfdDmaBytes] += Size;
    return true;
  }

  template <typename T, typename Fn> bool change(Fn Change) {
    T *Word = reach<T>(address(1));
    if (!Word)
      return false;
    Change(std::atomic_ref(*Word));
    Owner.noteSignalChange();
    return true;
  }

  bool isMet() {
    // Without this bit it is about a register, and flushes a cache.
    if (Command[0] >> 31 == 0)
      return true;
    auto *Word = reach<uint32_t>(address(1));
    return Word && (std::atomic_ref(*Word) & Command[4]) == Command[3];
  }

  const uint32_t *Command = nullptr;
  bool HasFailed = false;
};

} // namespace

std::unique_ptr<Engine> makeCopyEngine(Driver &Owner,
                                       const kfd_ioctl_create_queue_args &Args,
                                       uint64_t &Doorbell) {
  Doorbell = 0;
  return std::make_unique<CopyEngine>(Owner, Args, Doorbell);
}

} // namespace fake_kfd
