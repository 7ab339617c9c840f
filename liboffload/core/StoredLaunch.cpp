// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "core/Launch.h"

namespace offload {

StoredLaunch::StoredLaunch(Symbol &Kernel, const LaunchTy &Launch)
    : Kernel(Kernel), Shape(Launch),
      Sizes(Launch.ArgSizes, Launch.ArgSizes + Launch.NumArgs) {
  for (size_t I = 0; I < Launch.NumArgs; ++I) {
    const char *Value = static_cast<const char *>(Launch.Args[I]);
    HasValue.push_back(Value != nullptr);
    if (Value)
      Values.append(Value, Value + Sizes[I]);
  }
}

Error StoredLaunch::use(llvm::function_ref<Error(const LaunchTy &)> Use) const {
  llvm::SmallVector<void *, 16> Pointers;
  char *Next = const_cast<char *>(Values.data());
  for (auto [Size, Present] : llvm::zip(Sizes, HasValue))
    Pointers.push_back(Present ? std::exchange(Next, Next + Size) : nullptr);
  LaunchTy Launch = Shape;
  Launch.Args = Pointers.data();
  Launch.ArgSizes = Sizes.data();
  return Use(Launch);
}

Expected<Operation> StoredLaunch::with(size_t NumArgs, void *const *Args,
                                       const size_t *ArgSizes) const {
  ol_kernel_launch_size_args_t Grid = {3, Shape.GroupCounts, Shape.GroupShape,
                                       Shape.DynamicGroupMemory};
  return describeLaunch(kernel(),
                        {Grid, Shape.Cooperative, NumArgs, Args, ArgSizes});
}

} // namespace offload
