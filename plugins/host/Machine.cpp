// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/Machine.h"

#include "image/HostImage.h"
#include "support/Cores.h"

#include "llvm/ADT/StringExtras.h"

#include <sys/utsname.h>
#include <unistd.h>

namespace offload::host {
namespace {

/// For clocks that the system does not tell; the API has no "unknown".
constexpr uint32_t NominalMHz = 1;

StringRef fieldOf(StringRef CPUInfo, StringRef Name) {
  for (StringRef Entry : llvm::split(CPUInfo, '\n'))
    if (auto [Key, Value] = Entry.split(':'); Key.trim() == Name)
      return Value.trim();
  return "";
}

uint32_t leadingNumber(StringRef Text) {
  uint32_t Number = 0;
  return Text.consumeInteger(10, Number) ? 0 : Number;
}

uint32_t clockMHz(StringRef CPUInfo) {
  uint32_t TopKHz = leadingNumber(
      readSmallFile("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq"));
  return std::max(TopKHz != 0 ? TopKHz / 1000
                              : leadingNumber(fieldOf(CPUInfo, "cpu MHz")),
                  NominalMHz);
}

void describeVendor(StringRef Id, DeviceInfoTy &Info) {
  auto Set = [&](StringRef Name, uint32_t PCIId) {
    Info.Vendor = Name;
    Info.VendorId = PCIId;
  };
  if (Id == "GenuineIntel")
    Set("Intel", 0x8086);
  else if (Id == "AuthenticAMD")
    Set("AMD", 0x1022);
  else if (HostImage::ELFMachine == llvm::ELF::EM_AARCH64)
    Set("Arm", 0x13b5);
  else
    Set(Id.empty() ? "unknown" : Id, 0xffff);
}

uint32_t vectorBytes() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512bw"))
    return 64;
  if (__builtin_cpu_supports("avx2"))
    return 32;
#endif
  return 16;
}

} // namespace

DeviceInfoTy describeMachine(unsigned Threads) {
  DeviceInfoTy Info;
  // Only the start, since the kernel works for each core that is read about.
  std::string CPUInfo = readSmallFile("/proc/cpuinfo", 512);
  StringRef Model = fieldOf(CPUInfo, "model name");
  utsname System = {};
  uname(&System);

  Info.Type = OL_DEVICE_TYPE_HOST;
  Info.Name = Info.ProductName =
      Model.empty() ? HostImage::Architecture.str() + " CPU" : Model.str();
  Info.UniqueId = "0";
  describeVendor(fieldOf(CPUInfo, "vendor_id"), Info);
  Info.DriverVersion = System.release;
  Info.Architecture = HostImage::Architecture;
  Info.ComputeUnits = Threads;
  Info.Lanes = host_abi::Lanes;
  Info.ClockMHz = clockMHz(CPUInfo);
  Info.MemoryClockMHz = NominalMHz;
  Info.VectorBytes = vectorBytes();

  Info.MemorySize = uint64_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  Info.MaxAllocationSize = Info.MemorySize;
  Info.MaxAlignment = 2 << 20;
  Info.GroupMemorySize = host_abi::MaxGroupMemory;

  constexpr uint32_t MaxSize = host_abi::MaxGroupSize;
  Info.MaxGroupSize = MaxSize;
  Info.MaxGroupShape = {MaxSize, MaxSize, MaxSize};
  // As on NVIDIA's GPUs. The product fits 63 bits.
  Info.MaxGroupCounts = {INT32_MAX, UINT16_MAX, UINT16_MAX};
  Info.ResidentWarps = uint64_t(Threads) * (MaxSize / host_abi::Lanes);
  Info.DefaultGroupSize = 256;
  Info.DefaultGroupCount = 4 * Threads;
  Info.CooperativeLaunch = true;

  Info.SharesHostMemory = true;
  Info.MaxInlineUpload = 64 << 10;
  Info.CheapIdleQuery = true;
  return Info;
}

HostISA widestISA() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("x86-64-v4"))
    return HostISA::AVX512;
  if (__builtin_cpu_supports("x86-64-v3"))
    return HostISA::AVX2;
#endif
  return HostISA::Baseline;
}

std::optional<uint64_t> availableMemory() {
  std::string Text = readSmallFile("/proc/meminfo");
  StringRef Field = fieldOf(Text, "MemAvailable");
  uint64_t KiB = 0;
  if (Field.consumeInteger(10, KiB))
    return std::nullopt;
  return KiB << 10;
}

} // namespace offload::host
