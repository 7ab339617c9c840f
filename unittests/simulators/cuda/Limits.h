// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The simulated GPU: an H100's limits, on a few multiprocessors.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_CUDA_LIMITS_H
#define OFFLOAD_UNITTESTS_SIMULATORS_CUDA_LIMITS_H

#include <array>
#include <cstddef>
#include <cstdint>

namespace fakecuda::limits {

constexpr int NumGpus = 2;
constexpr unsigned Architecture = 90;
constexpr size_t MemorySize = size_t{4} << 30;
constexpr size_t HostMemorySize = size_t{8} << 30;
constexpr int Multiprocessors = 4;
constexpr int ThreadsPerBlock = 1024;
constexpr int ThreadsPerMultiprocessor = 2048;
constexpr int BlocksPerMultiprocessor = 32;
constexpr std::array<uint32_t, 3> Block = {1024, 1024, 64};
constexpr std::array<uint32_t, 3> Grid = {INT32_MAX, 65535, 65535};
constexpr int SharedPerBlock = 48 << 10;
constexpr int SharedPerBlockOptIn = 227 << 10;
constexpr int SharedPerMultiprocessor = 228 << 10;
constexpr int SharedReservedPerBlock = 1 << 10;
constexpr size_t ArgumentBlockSize = 32764;
/// A submission waits while its stream holds this much.
constexpr size_t StreamDepth = 1024;
/// A larger upload from pageable memory makes its caller wait.
constexpr size_t BufferedUploadSize = 64 << 10;

} // namespace fakecuda::limits

#endif // OFFLOAD_UNITTESTS_SIMULATORS_CUDA_LIMITS_H
