// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The memory that threads share.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_MEMORY_H
#define OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_MEMORY_H

#include "ptx/Interpreter.h"

namespace fakecuda::ptx {

/// What fresh registers and memory hold.
constexpr uint8_t JunkByte = 0xA5;
constexpr uint64_t JunkWord = 0x0101'0101'0101'0101 * uint64_t{JunkByte};

/// Remembers the allocations that a launch has used.
class GlobalMemory {
public:
  explicit GlobalMemory(Environment &Device) : Device(Device) {}

  /// Empty if none holds \p Address.
  const Region &regionOf(uint64_t Address) {
    if (!Latest.holds(Address))
      Latest = find(Address);
    return Latest;
  }

  uint64_t allocate(uint64_t Size) { return Device.allocate(Size); }
  bool release(uint64_t Address) {
    Latest = {};
    Seen.erase(Address);
    return Device.release(Address);
  }

private:
  Region find(uint64_t Address) {
    if (const auto Below = Seen.lower_bound(Address);
        Below != Seen.end() && Below->second.holds(Address))
      return Below->second;
    const Region Found = Device.resolve(Address);
    return Seen[Found.Address] = Found;
  }

  Environment &Device;
  Region Latest;
  std::map<uint64_t, Region, std::greater<>> Seen;
};

class SharedMemory {
public:
  explicit SharedMemory(const Launch &Work)
      : Work(Work), Variables(Work.Module->SharedSizes.size()) {}

  void refresh() {
    for (const uint32_t Index : Work.Kernel->SharedVariables)
      Variables[Index].assign(
          Overhang + (Index == 0 ? Work.DynamicSharedSize
                                 : Work.Module->SharedSizes[Index]),
          JunkByte);
  }

  /// The variable that may hold \p Address.
  Region regionOf(uint64_t Address) {
    const uint64_t Index = (Address - SharedWindow) / SharedStride;
    if (Index >= Variables.size() || Variables[Index].empty())
      return {};
    return {SharedWindow + Index * SharedStride,
            Variables[Index].size() - Overhang, Variables[Index].data()};
  }

private:
  /// The rest of a variable's last word.
  static constexpr size_t Overhang = 3;

  const Launch &Work;
  std::vector<std::vector<uint8_t>> Variables;
};

} // namespace fakecuda::ptx

#endif // OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_MEMORY_H
