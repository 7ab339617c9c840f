// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Code written straight for a vendor's driver, which it opens at run time.

#ifndef OFFLOAD_BENCH_DRIVERS_DRIVERS_H
#define OFFLOAD_BENCH_DRIVERS_DRIVERS_H

#include "Contender.h"

#define QUOTE(Name) #Name
/// cuda.h turns the name into that of the function's current version.
#define DRIVER_FUNCTION(Library, Name)                                         \
  [] {                                                                         \
    static auto *const Bound = reinterpret_cast<decltype(&(Name))>(            \
        findFunction(Library, QUOTE(Name)));                                   \
    return Bound;                                                              \
  }()
/// For a function that gives 0 if it succeeds.
#define DRIVER_CALL(Library, Name, ...)                                        \
  do {                                                                         \
    if (const auto Result = DRIVER_FUNCTION(Library, Name)(__VA_ARGS__))       \
      die(#Name " failed with error " + std::to_string(Result));               \
  } while (false)

namespace bench {

void *findFunction(const char *Library, const char *Name);

/// A driver for which only launches, events and graphs are written.
class LaunchingDriver : public Driver {
public:
  bool onlyLaunches() const final { return true; }

private:
  [[noreturn]] static void refuse() { die("a row asks more than launches"); }

  void callHost(Queue, void (*)(void *), void *) final { refuse(); }
  void wait(Queue, Event) final { refuse(); }
  void *allocate(Memory, size_t) final { refuse(); }
  void free(Memory, void *) final { refuse(); }
  bool isDeviceMemory(const void *) final { refuse(); }
  void copy(Queue, Direction, void *, const void *, size_t) final { refuse(); }
  void fill(Queue, void *, std::span<const uint8_t>, size_t) final { refuse(); }
  void copyRows(Queue, const StridedCopy &) final { refuse(); }
};

// Each takes the driver's first GPU.
std::unique_ptr<Driver> openCUDA();
std::unique_ptr<Driver> openROCr();
std::unique_ptr<Driver> openLevelZero();

} // namespace bench

#endif // OFFLOAD_BENCH_DRIVERS_DRIVERS_H
