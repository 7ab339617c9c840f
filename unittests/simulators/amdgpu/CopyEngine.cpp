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
      if ((Command[0] >> 8 & 0xFF) != 0)
        break;
      return copy((Command[1] & 0x3FFFFFFF) + 1) ? 7 : 0;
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

  bool copy(uint64_t Size) {
    HasFailed |= Owner.Gpus[Gpu].FailsNextCopy.exchange(false);
    if (HasFailed)
      return true;
    const char *From = reach<char>(address(3), Size);
    char *To = From ? reach<char>(address(5), Size) : nullptr;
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
