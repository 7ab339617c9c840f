// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "command/Launch.h"

#include "llvm/Support/MathExtras.h"

#include <cstring>

template <> struct llvm::format_provider<ol_dimensions_t> {
  static void format(const ol_dimensions_t &Shape, raw_ostream &OS, StringRef) {
    OS << Shape.x << 'x' << Shape.y << 'x' << Shape.z;
  }
};

#include <sys/auxv.h>
#include <unistd.h>

namespace offload {
namespace {

/// For kernels whose image does not record their parameters.
constexpr size_t MaxUncheckedArgs = 4096;
constexpr size_t MaxUncheckedArgBytes = size_t(1) << 20;

/// Whether each axis is from 1 to its limit.
bool isWithin(ol_dimensions_t Shape, ol_dimensions_t Limit) {
  return Shape.x - 1 < Limit.x && Shape.y - 1 < Limit.y &&
         Shape.z - 1 < Limit.z;
}

Error checkGroupMemory(const Symbol &Kernel, size_t Dynamic) {
  uint64_t Static = Kernel.Kernel->Info.StaticGroupMemory;
  uint64_t Limit = Kernel.Dev.Info.GroupMemorySize;
  if (LLVM_LIKELY(Dynamic <= Limit && Static <= Limit - Dynamic))
    return Error::success();
  return makeError(OL_ERRC_INVALID_ARGUMENT,
                   "{0} dynamic and {1} static bytes of group-local memory "
                   "exceed the device's {2}",
                   Dynamic, Static, Limit);
}

Error checkGroup(const Symbol &Kernel, ol_dimensions_t Group, size_t Dynamic) {
  const KernelInfoTy &Info = Kernel.Kernel->Info;
  if (Error Err = checkGroupMemory(Kernel, Dynamic))
    return Err;
  if (auto &Required = Info.RequiredGroupShape;
      Required &&
      LLVM_UNLIKELY(Group.x != Required->x || Group.y != Required->y ||
                    Group.z != Required->z))
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "the group is {0}, but the kernel requires {1}", Group,
                     *Required);
  if (LLVM_UNLIKELY(!isWithin(Group, Kernel.Dev.Info.MaxGroupShape)))
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "the group is {0}, but must be from 1x1x1 to {1}", Group,
                     Kernel.Dev.Info.MaxGroupShape);
  if (LLVM_UNLIKELY(uint64_t(Group.x) * Group.y * Group.z > Info.MaxGroupSize))
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "the group is {0}, but the kernel takes at most {1} "
                     "work-items",
                     Group, Info.MaxGroupSize);
  return Error::success();
}

Error checkGrid(const DeviceInfoTy &Info, ol_dimensions_t Counts,
                ol_dimensions_t Group) {
  if (LLVM_UNLIKELY(!isWithin(Counts, Info.MaxGroupCounts)))
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "the grid has {0} groups, but must have from 1x1x1 to {1}",
                     Counts, Info.MaxGroupCounts);
  if (Info.MaxItemsPerAxis != 0 &&
      LLVM_UNLIKELY(
          std::max({uint64_t(Counts.x) * Group.x, uint64_t(Counts.y) * Group.y,
                    uint64_t(Counts.z) * Group.z}) > Info.MaxItemsPerAxis))
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "{0} groups of {1} exceed the device's {2} work-items "
                     "along an axis",
                     Counts, Group, Info.MaxItemsPerAxis);
  return Error::success();
}

Error checkUndescribedArguments(const LaunchRequest &Request) {
  size_t Bytes = 0;
  if (Request.NumArgs <= MaxUncheckedArgs)
    for (size_t Size : ArrayRef(Request.ArgSizes, Request.NumArgs))
      Bytes = llvm::SaturatingAdd(Bytes, Size);
  if (Request.NumArgs <= MaxUncheckedArgs && Bytes <= MaxUncheckedArgBytes)
    return Error::success();
  return makeError(OL_ERRC_INVALID_ARGUMENT,
                   "a launch takes at most {0} arguments, of {1} bytes in all",
                   MaxUncheckedArgs, MaxUncheckedArgBytes);
}

[[gnu::noinline]] Error checkShape(const Symbol &Kernel,
                                   const ol_kernel_launch_size_args_t &Shape) {
  if (Error Err = checkGroup(Kernel, Shape.GroupSize, Shape.DynSharedMemory))
    return Err;
  return checkGrid(Kernel.Dev.Info, Shape.NumGroups, Shape.GroupSize);
}

/// Adds what the argument asks of group-local memory to \p GroupMemory.
Error checkArgument(const Symbol &Kernel, const LaunchRequest &Request,
                    size_t Index, size_t &GroupMemory) {
  const auto &Params = Kernel.Kernel->Info.Params;
  olx_param_kind_t Kind =
      Params ? (*Params)[Index].Kind : OLX_PARAM_KIND_UNKNOWN;
  size_t Size = Request.ArgSizes[Index];
  bool IsNull = !Request.Args[Index];
  if (Kind == OLX_PARAM_KIND_GROUP_LOCAL ||
      (IsNull && Kind == OLX_PARAM_KIND_UNKNOWN &&
       Kernel.Dev.Info.TakesGroupLocalArguments)) {
    GroupMemory = llvm::SaturatingAdd(GroupMemory, Size);
    if (IsNull && Size != 0)
      return Error::success();
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "argument {0} is group-local memory, and so needs a null "
                     "pointer and a size above 0",
                     Index);
  }
  if (Params && Size != (*Params)[Index].Size)
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "argument {0} has {1} bytes, but its parameter has {2}",
                     Index, Size, (*Params)[Index].Size);
  if (IsNull)
    return makeError(OL_ERRC_INVALID_NULL_POINTER,
                     "the pointer to argument {0} is null", Index);
  return Error::success();
}

[[gnu::noinline]] Error checkEachArgument(const Symbol &Kernel,
                                          const LaunchRequest &Request) {
  const auto &Params = Kernel.Kernel->Info.Params;
  if (!Params) {
    if (Error Err = checkUndescribedArguments(Request))
      return Err;
  } else if (Request.NumArgs != Params->size()) {
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "the kernel has {0} parameters, but {1} arguments were "
                     "given",
                     Params->size(), Request.NumArgs);
  }
  size_t GroupMemory = Request.Shape.DynSharedMemory;
  for (size_t I = 0; I < Request.NumArgs; ++I)
    if (Error Err = checkArgument(Kernel, Request, I, GroupMemory))
      return Err;
  return checkGroupMemory(Kernel, GroupMemory);
}

OFFLOAD_HOT Error checkArguments(const Symbol &Kernel,
                                 const LaunchRequest &Request) {
  if (LLVM_UNLIKELY(Request.NumArgs != Kernel.NumPlainParams))
    return checkEachArgument(Kernel, Request);
  for (size_t I = 0; I < Request.NumArgs; ++I)
    if (LLVM_UNLIKELY(!Request.Args[I] ||
                      Request.ArgSizes[I] !=
                          (*Kernel.Kernel->Info.Params)[I].Size))
      return checkEachArgument(Kernel, Request);
  return Error::success();
}

[[gnu::noinline]] Expected<uint32_t>
cooperativeLimit(Symbol &Kernel, ol_dimensions_t Group, size_t DynamicMemory) {
  if (!Kernel.Dev.Info.CooperativeLaunch)
    return makeError(OL_ERRC_UNSUPPORTED,
                     "the device takes no cooperative launches");
  if (Error Err = checkGroup(Kernel, Group, DynamicMemory))
    return Err;
  return Kernel.Dev.failDeviceIfFatal(
      Kernel.Kernel->maxCooperativeGroups(volumeOf(Group), DynamicMemory));
}

OFFLOAD_HOT Error checkRequest(Symbol &Kernel, const LaunchRequest &Request) {
  const ol_kernel_launch_size_args_t &Shape = Request.Shape;
  if (LLVM_UNLIKELY(!Kernel.Bounds.admit(Shape)))
    if (Error Err = checkShape(Kernel, Shape))
      return Err;
  if (Error Err = checkArguments(Kernel, Request))
    return Err;
  if (LLVM_LIKELY(!Request.Cooperative))
    return Error::success();
  Expected<uint32_t> Limit =
      cooperativeLimit(Kernel, Shape.GroupSize, Shape.DynSharedMemory);
  if (!Limit || volumeOf(Shape.NumGroups) <= *Limit)
    return Limit.takeError();
  return makeError(OL_ERRC_INVALID_ARGUMENT,
                   "a cooperative launch of {0} groups exceeds the {1} that "
                   "can run at once",
                   Shape.NumGroups, *Limit);
}

Error aboutKernel(Error Err, const Symbol &Kernel) {
  return withContext(std::move(Err), "kernel '{0}'", *Kernel.Name);
}

} // namespace

OFFLOAD_HOT Error checkIsKernelOf(const Symbol &Kernel, const Device &Dev) {
  if (LLVM_UNLIKELY(Kernel.Kind != OL_SYMBOL_KIND_KERNEL))
    return makeError(OL_ERRC_SYMBOL_KIND, "'{0}' is a variable, not a kernel",
                     StringRef(*Kernel.Name));
  if (LLVM_UNLIKELY(&Kernel.Dev != &Dev))
    return makeError(OL_ERRC_INVALID_DEVICE,
                     "kernel '{0}' is loaded on {1}, not on {2}",
                     StringRef(*Kernel.Name), StringRef(Kernel.Dev.Label),
                     StringRef(Dev.Label));
  return Error::success();
}

OFFLOAD_HOT Error unpackArguments(const Symbol &Kernel, LaunchRequest &Request,
                                  UnpackedArguments &Storage) {
  if (LLVM_UNLIKELY(Request.NumArgs > 1))
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "a packed launch takes one block, not {0} arguments",
                     Request.NumArgs);
  const auto &Params = Kernel.Kernel->Info.Params;
  if (!Params && Kernel.Dev.Info.SharesHostMemory)
    return Error::success();
  if (LLVM_UNLIKELY(!Params))
    return makeError(OL_ERRC_UNSUPPORTED,
                     "the parameters of kernel '{0}' are not known, so its "
                     "arguments cannot be packed",
                     StringRef(*Kernel.Name));
  char *Block = Request.NumArgs ? static_cast<char *>(*Request.Args) : nullptr;
  size_t Size = Request.NumArgs ? *Request.ArgSizes : 0;
  if (LLVM_UNLIKELY(!Block && Size > 0))
    return makeError(OL_ERRC_INVALID_NULL_POINTER,
                     "the pointer to the packed arguments is null");

  Request.NumArgs = Params->size();
  Storage.Pointers.resize_for_overwrite(Request.NumArgs);
  Storage.Sizes.resize_for_overwrite(Request.NumArgs);
  void **Pointers = Storage.Pointers.data();
  size_t *Sizes = Storage.Sizes.data();
  Request.Args = Pointers;
  Request.ArgSizes = Sizes;
  for (KernelParamTy Param : *Params) {
    if (LLVM_UNLIKELY(uint64_t(Param.Offset) + Param.Size > Size))
      return makeError(OL_ERRC_INVALID_ARGUMENT,
                       "kernel '{0}' takes {1} bytes of arguments, but the "
                       "block has {2}",
                       StringRef(*Kernel.Name),
                       uint64_t(Params->back().Offset) + Params->back().Size,
                       Size);
    *Pointers++ = Block + Param.Offset;
    *Sizes++ = Param.Size;
  }
  return Error::success();
}

OFFLOAD_HOT Error checkLaunch(Symbol &Kernel, const LaunchRequest &Request) {
  if (Error Err = checkRequest(Kernel, Request))
    return withContext(std::move(Err), "kernel '{0}' on {1}", *Kernel.Name,
                       Kernel.Dev.Label);
  return Error::success();
}

void forEachAddress(const Launch &Work,
                    llvm::function_ref<void(const char *, bool)> Visit) {
  // No system maps the lowest addresses, and the highest are not a process's.
  constexpr uintptr_t Lowest = 1 << 16, Highest = uintptr_t(1) << 56;
  const auto &Params = Work.Details.Kernel->Info.Params;
  for (size_t I = 0; I < Work.Details.NumArgs; ++I) {
    const char *Bytes = static_cast<const char *>(Work.Details.Args[I]);
    const size_t Size = Bytes ? Work.Details.ArgSizes[I] : 0;
    const bool IsSure = Size == sizeof(void *) &&
                        (!Params || (*Params)[I].Kind != OLX_PARAM_KIND_VALUE);
    for (size_t Offset = 0; Offset + sizeof(void *) <= Size;
         Offset += sizeof(void *)) {
      uintptr_t Word = 0;
      std::memcpy(&Word, Bytes + Offset, sizeof(Word));
      if (Word >= Lowest && Word < Highest)
        Visit(reinterpret_cast<const char *>(Word), IsSure);
    }
  }
}

bool isLikelyAddress(const char *Word) {
  // Few numbers get as far as the stacks and mappings. Only a program that is
  // not position-independent has its data and heap below.
  constexpr uintptr_t High = uintptr_t(1) << 44;
  static const uintptr_t Program = getauxval(AT_PHDR);
  return uintptr_t(Word) >= High ||
         (Program < High && uintptr_t(Word) >= Program && Word < sbrk(0));
}

bool mayWritePageable(const Launch &Work, Locator &Memory) {
  Device &Dev = Work.Kernel->Dev;
  bool IsFound = false;
  if (Dev.Info.SharesHostMemory || Dev.Info.ReachesPageableMemory)
    forEachAddress(Work, [&](const char *Address, bool IsSure) {
      IsFound = IsFound || ((IsSure || isLikelyAddress(Address)) &&
                            Memory.mayBePageable(Address, Dev));
    });
  return IsFound;
}

Expected<uint32_t> suggestGroupSize(Symbol &Kernel, size_t DynamicMemory) {
  if (Error Err = checkGroupMemory(Kernel, DynamicMemory))
    return aboutKernel(std::move(Err), Kernel);
  if (auto &Required = Kernel.Kernel->Info.RequiredGroupShape)
    return volumeOf(*Required);
  return Kernel.Dev.failDeviceIfFatal(
      Kernel.Kernel->suggestGroupSize(DynamicMemory));
}

Expected<uint32_t> maxCooperativeGroups(Symbol &Kernel, ol_dimensions_t Group,
                                        size_t DynamicMemory) {
  Expected<uint32_t> Limit = cooperativeLimit(Kernel, Group, DynamicMemory);
  if (!Limit)
    return aboutKernel(Limit.takeError(), Kernel);
  return Limit;
}

} // namespace offload
