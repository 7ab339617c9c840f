// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Settings.h"
#include "CoreTest.h"
#include "support/Process.h"

namespace offload::test {
namespace {

Expected<Settings> settingsWith(const char *Name, const char *Value) {
  const ScopedVariable Variable(Name, Value);
  return Settings::fromEnvironment();
}

void expectMalformed(const char *Name, ArrayRef<const char *> Values) {
  for (const char *Value : Values)
    EXPECT_TRUE(failsWith(settingsWith(Name, Value).takeError(),
                          OL_ERRC_INVALID_VALUE,
                          std::string(Name) + " is '" + Value + "'"))
        << Value;
}

TEST(Settings, FlagsTakeTheUsualWordsInAnyCase) {
  const char *Name = "OFFLOAD_FORCE_BLOCKING";
  for (const char *Value : {"1", "true", "ON", " Yes "})
    EXPECT_TRUE(valueOf(settingsWith(Name, Value)).ForceBlocking) << Value;
  for (const char *Value : {"", "0", "False", "off", "NO"})
    EXPECT_FALSE(valueOf(settingsWith(Name, Value)).ForceBlocking) << Value;
  expectMalformed(Name, {"2", "y", "true1", "-1"});
}

TEST(Settings, SizesTakeUnitsAndNeverWrap) {
  const std::pair<const char *, std::optional<uint64_t>> Cases[] = {
      {"", std::nullopt},
      {"0", 0},
      {"010", 10},
      {"7b", 7},
      {"3K", 3 << 10},
      {" 5 MiB ", 5 << 20},
      {"8gb", uint64_t{8} << 30},
      {"18446744073709551615", UINT64_MAX},
      {"17179869183G", UINT64_MAX << 30}};
  for (auto [Name, Field] :
       {std::pair("OFFLOAD_POOL_LIMIT", &Settings::PoolLimit),
        std::pair("LIBOMPTARGET_STACK_SIZE", &Settings::DeviceStackSize),
        std::pair("LIBOMPTARGET_HEAP_SIZE", &Settings::DeviceHeapSize)}) {
    for (auto [Value, Bytes] : Cases)
      EXPECT_EQ(valueOf(settingsWith(Name, Value)).*Field, Bytes) << Value;
    expectMalformed(Name, {"K", "-1", "1.5G", "0x10", "1T", "1K1", "{0}",
                           "18446744073709551616", "17179869184G"});
  }
}

TEST(Settings, ThreadCountsHaveLimits) {
  for (auto [Name, Field] :
       {std::pair("OFFLOAD_COPY_THREADS", &Settings::CopyThreads),
        std::pair("OFFLOAD_HOST_THREADS", &Settings::HostThreads)}) {
    EXPECT_EQ(valueOf(settingsWith(Name, "")).*Field, std::nullopt);
    EXPECT_EQ(valueOf(settingsWith(Name, "1")).*Field, 1U);
    EXPECT_EQ(valueOf(settingsWith(Name, "4096")).*Field, 4096U);
    expectMalformed(Name, {"0", "4097", "-2", "1K", "4294967297"});
  }
}

TEST(Settings, TheHostsInstructionsCanBeCapped) {
  const char *Name = "OFFLOAD_HOST_ISA";
  EXPECT_EQ(valueOf(settingsWith(Name, "")).WidestHostISA, HostISA::AVX512);
  EXPECT_EQ(valueOf(settingsWith(Name, "AVX2")).WidestHostISA, HostISA::AVX2);
  EXPECT_EQ(valueOf(settingsWith(Name, "baseline")).WidestHostISA,
            HostISA::Baseline);
  expectMalformed(Name, {"avx", "sse2", "1"});
}

TEST(Settings, RingsOfAnAmdGpuHaveLimits) {
  const char *Count = "LIBOMPTARGET_AMDGPU_NUM_HSA_QUEUES",
             *Size = "LIBOMPTARGET_AMDGPU_HSA_QUEUE_SIZE";
  EXPECT_EQ(valueOf(settingsWith(Count, "128\r")).AMDGPURings, 128U);
  EXPECT_EQ(valueOf(settingsWith(Size, " 131072")).AMDGPURingSize, 131072U);
  expectMalformed(Count, {"0", "129", "many"});
  expectMalformed(Size, {"0", "131073", "-1"});
}

TEST(Settings, BatchingIsOnUnlessItIsTurnedOff) {
  const char *Name = "OFFLOAD_BATCHING";
  EXPECT_EQ(valueOf(settingsWith(Name, "")).Batching, BatchingMode::On);
  EXPECT_EQ(valueOf(settingsWith(Name, "yes")).Batching, BatchingMode::On);
  EXPECT_EQ(valueOf(settingsWith(Name, "0\r")).Batching, BatchingMode::Off);
  EXPECT_EQ(valueOf(settingsWith(Name, "Eager")).Batching, BatchingMode::Eager);
  expectMalformed(Name, {"2", "lazy"});
}

} // namespace
} // namespace offload::test
