// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Kernels whose declarations the tests of reflection know.

#include "Kernel.h"

namespace shapes {
template <typename T, unsigned Count> struct Vector {
  T Values[Count];
};
} // namespace shapes

typedef float Weight;
enum class Mode : uint8_t { Plain, Doubled };

KERNEL described(const Weight *__restrict Weights,
                 volatile __gpu_global uint32_t *Out, Mode How,
                 shapes::Vector<int16_t, 3> Offsets, unsigned long long Count,
                 const char **, const double Scale) {
  *Out = *Weights * Scale + Offsets.Values[2] + Count + (How == Mode::Doubled);
}

constexpr uint32_t TileRows = 2;

KERNEL __attribute__((reqd_work_group_size(32, TileRows, 1)))
reverseTile(uint32_t *Out) {
  GROUP_LOCAL uint32_t Tile[32 * TileRows];
  const uint32_t Own = __gpu_thread_id_y() * 32 + __gpu_thread_id_x();
  Tile[Own] = Own;
  __gpu_sync_threads();
  Out[Own] = Tile[32 * TileRows - 1 - Own];
}
