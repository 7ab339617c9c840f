// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Libomp.h"

#include <memory>
#include <vector>

namespace offload::openmp {

struct LibompTask {
  /// Room of ours.
  std::function<void()> **Work;
  int32_t (*Routine)(int32_t, LibompTask *);
  int32_t Part;
  void *CompilersOwn[2];
};

/// A depend object points to an array of these. The one before the first has
/// their number as its address.
struct LibompDependence {
  intptr_t Place;
  size_t Size;
  uint8_t Kind;
};

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int omp_get_default_device();
int __kmpc_get_target_offload();
int32_t __kmpc_global_thread_num(const SourceLocation *);
LibompTask *__kmpc_omp_target_task_alloc(const SourceLocation *, int32_t Thread,
                                         int32_t Flags, size_t TaskSize,
                                         size_t SharedSize,
                                         int32_t (*)(int32_t, LibompTask *),
                                         int64_t Device);
int32_t __kmpc_omp_task_with_deps(const SourceLocation *, int32_t Thread,
                                  LibompTask *, int32_t Count,
                                  LibompDependence *, int32_t NumUnaliased,
                                  LibompDependence *Unaliased);
}
// NOLINTEND(readability-identifier-naming)

OffloadPolicy offloadPolicy() {
  return OffloadPolicy(__kmpc_get_target_offload());
}

int defaultDevice() { return omp_get_default_device(); }

void startTargetTask(std::function<void()> Work, int NumDependObjects,
                     void *const *DependObjects) {
  std::vector<LibompDependence> Dependences;
  for (int I = 0; I < NumDependObjects; ++I) {
    const auto *First = static_cast<const LibompDependence *>(DependObjects[I]);
    Dependences.insert(Dependences.end(), First, First + First[-1].Place);
  }

  static constexpr SourceLocation Unknown = {{0, 2}, ";unknown;unknown;0;0;;"};
  constexpr int32_t Tied = 1;
  const int32_t Thread = __kmpc_global_thread_num(&Unknown);
  LibompTask *Task = __kmpc_omp_target_task_alloc(
      &Unknown, Thread, Tied, sizeof(LibompTask), sizeof(void *),
      [](int32_t, LibompTask *Self) {
        const std::unique_ptr<std::function<void()>> Owned(*Self->Work);
        (*Owned)();
        return 0;
      },
      -1);
  *Task->Work = new std::function<void()>(std::move(Work));
  __kmpc_omp_task_with_deps(&Unknown, Thread, Task, int32_t(Dependences.size()),
                            Dependences.data(), 0, nullptr);
}

} // namespace offload::openmp
