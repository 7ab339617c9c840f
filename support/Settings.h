// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Every environment variable that the library reads. docs/settings.md has them
// for users.

#ifndef OFFLOAD_SUPPORT_SETTINGS_H
#define OFFLOAD_SUPPORT_SETTINGS_H

#include "support/Error.h"

#include <optional>

namespace offload {

/// How Level Zero's command lists keep their order.
enum class CommandMode : uint8_t { InOrder, Async, Sync };

/// The widest instructions that the host device picks from an image.
enum class HostISA : uint8_t { Baseline, AVX2, AVX512 };

/// Eager is for tests: batches wait longer, and are built at first sight.
enum class BatchingMode : uint8_t { Off, On, Eager };

struct Settings {
  /// Fails on a malformed value, naming the variable.
  static Expected<Settings> fromEnvironment();

  bool Trace = false;
  bool ForceBlocking = false;
  BatchingMode Batching = BatchingMode::On;
  /// Empty if no timeline is wanted.
  std::string TimelinePath;
  /// The most unused bytes that one memory pool keeps.
  std::optional<uint64_t> PoolLimit;
  /// For compiled bitcode; empty if the user has no such place.
  std::string CacheFolder;
  std::optional<uint64_t> CacheLimit;
  /// The most threads that stage one pageable copy.
  std::optional<uint64_t> CopyThreads;
  /// The threads that run kernels on the host device.
  std::optional<uint64_t> HostThreads;
  HostISA WidestHostISA = HostISA::AVX512;
  std::optional<uint64_t> DeviceStackSize;
  std::optional<uint64_t> DeviceHeapSize;
  /// What kernels may print between two waits.
  std::optional<uint64_t> PrintfSize;
  /// For each AMD GPU: its rings of one priority, and the packets in each.
  std::optional<uint64_t> AMDGPURings, AMDGPURingSize;
  CommandMode LevelZeroMode = CommandMode::InOrder;
};

} // namespace offload

#endif // OFFLOAD_SUPPORT_SETTINGS_H
