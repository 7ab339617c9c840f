// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cuda/CUDAProgram.h"

#include "llvm/ADT/STLExtras.h"

namespace offload {
namespace {

template <typename Symbols>
std::vector<std::string> exportedNames(const Symbols &All) {
  std::vector<std::string> Names;
  for (const auto &[Name, Symbol] : All)
    if (Symbol.IsExported && !isCompilersOwn(Name))
      Names.push_back(Name);
  return Names;
}

} // namespace

Expected<uint32_t> CUDAKernelTy::suggestGroupSize(uint32_t DynamicGroupMemory) {
  int Groups = 0;
  int GroupSize = 0;
  if (Error Err = Device.inContext([&] {
        return CUDA_CALL(cuOccupancyMaxPotentialBlockSize, &Groups, &GroupSize,
                         Function, nullptr, DynamicGroupMemory, 0);
      }))
    return Err;
  return GroupSize;
}

Expected<uint32_t>
CUDAKernelTy::maxCooperativeGroups(uint32_t GroupSize,
                                   uint32_t DynamicGroupMemory) {
  int PerUnit = 0;
  if (Error Err = Device.inContext([&] {
        return CUDA_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor, &PerUnit,
                         Function, GroupSize, DynamicGroupMemory);
      }))
    return Err;
  return PerUnit * Device.Info.ComputeUnits;
}

CUDAProgramTy::~CUDAProgramTy() {
  Device.NumPrinters -= Image.Prints;
  Device.releaseInContext([&] { Driver.cuModuleUnload(Module); });
}

std::vector<std::string> CUDAProgramTy::listSymbols(ol_symbol_kind_t Kind) {
  return Kind == OL_SYMBOL_KIND_KERNEL ? exportedNames(Image.Kernels)
                                       : exportedNames(Image.Variables);
}

Expected<std::unique_ptr<GenericKernelTy>>
CUDAProgramTy::findKernel(StringRef Name) {
  auto Described = Image.Kernels.find(Name.str());
  if (Described == Image.Kernels.end())
    return makeError(OL_ERRC_NOT_FOUND, "the program has no kernel '{0}'",
                     Name);

  // The driver would read as many arguments as it knows of, given or not.
  if (!Described->second.Info.Params)
    return makeError(OL_ERRC_UNSUPPORTED,
                     "kernel '{0}' has a parameter of a PTX type whose size is "
                     "unknown; load its cubin instead",
                     Name);

  CUfunction Function = nullptr;
  int MaxThreads = 0;
  int StaticBytes = 0;
  int Registers = 0;
  // With lazy loading, getting the function is what loads it.
  if (Error Err = Device.inContext([&] {
        if (Error Err = CUDA_CALL(cuModuleGetFunction, &Function, Module,
                                  Described->first.c_str()))
          return Err;
        if (Error Err =
                CUDA_CALL(cuFuncGetAttribute, &MaxThreads,
                          CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, Function))
          return Err;
        if (Error Err =
                CUDA_CALL(cuFuncGetAttribute, &StaticBytes,
                          CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, Function))
          return Err;
        if (Error Err = CUDA_CALL(cuFuncGetAttribute, &Registers,
                                  CU_FUNC_ATTRIBUTE_NUM_REGS, Function))
          return Err;
        // Once and to the limit, since launches on other threads share it.
        return CUDA_CALL(cuFuncSetAttribute, Function,
                         CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                         Device.Info.GroupMemorySize - StaticBytes);
      }))
    return withContext(std::move(Err), "loading kernel '{0}'", Name);

  auto Kernel = std::make_unique<CUDAKernelTy>(Device, Function);
  Kernel->Info = Described->second.Info;
  Kernel->Info.MaxGroupSize = MaxThreads;
  Kernel->Info.StaticGroupMemory = StaticBytes;
  Kernel->Info.KnowsStaticGroupMemory = true;
  Kernel->Info.Registers = Registers;
  return Kernel;
}

Expected<GlobalTy> CUDAProgramTy::findGlobal(StringRef Name) {
  auto Described = Image.Variables.find(Name.str());
  if (Described == Image.Variables.end())
    return makeError(OL_ERRC_NOT_FOUND, "the program has no variable '{0}'",
                     Name);
  CUdeviceptr Address = 0;
  size_t Size = 0;
  if (Error Err = Device.inContext([&] {
        return CUDA_CALL(cuModuleGetGlobal, &Address, &Size, Module,
                         Described->first.c_str());
      }))
    return withContext(std::move(Err), "finding variable '{0}'", Name);

  const CUDAImage::Variable &Variable = Described->second;
  if (Variable.Size && *Variable.Size != Size)
    return makeError(
        OL_ERRC_INVALID_BINARY,
        "variable '{0}' has {1} bytes in the image, but {2} on the "
        "device",
        Name, *Variable.Size, Size);
  return GlobalTy{reinterpret_cast<void *>(Address), Size,
                  Variable.InitialValue};
}

/// Each entry is a variable that holds a function's address, and has the
/// function's priority at the end of its name.
Expected<std::vector<void *>>
CUDAProgramTy::findEntriesByPriority(StringRef Stage) {
  std::string Prefix = ("__" + Stage + "_array_object_").str();
  std::multimap<unsigned, void *> Entries;
  for (StringRef Name : llvm::make_first_range(Image.Variables)) {
    if (!Name.starts_with(Prefix))
      continue;
    Expected<GlobalTy> Entry = findGlobal(Name);
    if (!Entry)
      return Entry.takeError();
    unsigned Priority = 0;
    if (Name.rsplit('_').second.getAsInteger(10, Priority) ||
        Entry->Size != sizeof(void *))
      return makeError(OL_ERRC_INVALID_BINARY,
                       "'{0}' is not a function's address with a priority",
                       Name);
    Entries.emplace(Priority, Entry->Address);
  }
  auto Addresses = llvm::make_second_range(Entries);
  return std::vector<void *>(Addresses.begin(), Addresses.end());
}

/// clang's kernel walks an array that the runtime has to build.
Error CUDAProgramTy::runStage(GenericQueueTy &Queue, StringRef Stage) {
  std::string KernelName = ("nvptx$device$" + Stage).str();
  if (!Image.Kernels.contains(KernelName))
    return Error::success();
  auto Kernel = findKernel(KernelName);
  if (!Kernel)
    return Kernel.takeError();
  Expected<std::vector<void *>> Entries = findEntriesByPriority(Stage);
  if (!Entries || Entries->empty())
    return Entries.takeError();

  GenericContextTy Unused;
  size_t ArraySize = Entries->size() * sizeof(void *);
  Expected<void *> Array =
      Device.allocate(Unused, OL_ALLOC_TYPE_DEVICE, ArraySize);
  if (!Array)
    return Array.takeError();
  auto Run = [&]() -> Error {
    auto *Next = static_cast<char *>(*Array);
    auto StoreBound = [&](StringRef Bound) -> Error {
      auto Variable = findGlobal(("__" + Stage + "_array_" + Bound).str());
      if (!Variable)
        return Variable.takeError();
      return Queue.copy({Variable->Address, &Device}, {&Next, nullptr},
                        sizeof(Next));
    };
    if (Error Err = StoreBound("start"))
      return Err;
    for (void *Entry : *Entries) {
      if (Error Err =
              Queue.copy({Next, &Device}, {Entry, &Device}, sizeof(Next)))
        return Err;
      Next += sizeof(Next);
    }
    if (Error Err = StoreBound("end"))
      return Err;
    return Queue.launch(**Kernel, {{1, 1, 1}, {1, 1, 1}});
  };
  Error Err = Run();
  keepFirst(Err, Queue.finish());
  keepFirst(Err,
            Device.release(Unused, OL_ALLOC_TYPE_DEVICE, *Array, ArraySize));
  return withContext(std::move(Err), "kernel '{0}'", KernelName);
}

Error CUDAProgramTy::runConstructors(GenericQueueTy &Queue) {
  return runStage(Queue, "init");
}

Error CUDAProgramTy::runDestructors(GenericQueueTy &Queue) {
  return runStage(Queue, "fini");
}

} // namespace offload
