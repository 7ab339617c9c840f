// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cuda/CUDAProgram.h"

#include "common/PluginHelpers.h"
#include "image/CUDAImage.h"

namespace offload {
namespace {

class CUDAProgramTy final : public GenericProgramTy {
public:
  CUDAProgramTy(CUDADeviceTy &Device, const CUDAImage &Code, CUmodule Module)
      : Device(Device), Driver(Device.Driver), Code(Code), Module(Module) {
    Device.NumPrinters += Code.Prints;
  }
  ~CUDAProgramTy() override {
    Device.NumPrinters -= Code.Prints;
    Device.releaseInContext([&] { Driver.cuModuleUnload(Module); });
  }

  Expected<std::unique_ptr<GenericKernelTy>>
  findKernel(StringRef Name) override;
  Expected<GlobalTy> findGlobal(StringRef Name) override;
  Error run(LifeStage Stage, GenericQueueTy &Queue) override;

private:
  Expected<std::vector<void *>> findEntriesByPriority(StringRef Prefix);
  Error writeArray(GenericQueueTy &Queue, StringRef Prefix, char *Array,
                   ArrayRef<void *> Entries);

  CUDADeviceTy &Device;
  const CUDADriver &Driver;
  const CUDAImage &Code;
  CUmodule const Module;
};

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

Expected<std::unique_ptr<GenericKernelTy>>
CUDAProgramTy::findKernel(StringRef Name) {
  auto Described = findSymbol(Code.KernelsByName, "kernel", Name);
  if (!Described)
    return Described.takeError();

  // The driver would read as many arguments as it knows of, given or not.
  if (!Described->Info.Params)
    return makeError(OL_ERRC_UNSUPPORTED,
                     "kernel '{0}' has a parameter of a PTX type whose size is "
                     "unknown; load its cubin instead",
                     Name);

  CUfunction Function = nullptr;
  int MaxThreads = 0;
  int StaticBytes = 0;
  int Registers = 0;
  int ClusterWidth = 0;
  // With lazy loading, getting the function is what loads it.
  if (Error Err = Device.inContext([&] {
        if (Error Err = CUDA_CALL(cuModuleGetFunction, &Function, Module,
                                  Name.str().c_str()))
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
        // A driver that lacks clusters refuses the question.
        Driver.cuFuncGetAttribute(
            &ClusterWidth, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, Function);
        // Once and to the limit, since launches on other threads share it.
        return CUDA_CALL(cuFuncSetAttribute, Function,
                         CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                         Device.Info.GroupMemorySize - StaticBytes);
      }))
    return withContext(std::move(Err), "loading kernel '{0}'", Name);

  auto Kernel = std::make_unique<CUDAKernelTy>(Device, Function);
  Kernel->Info = Described->Info;
  Kernel->Info.MaxGroupSize = MaxThreads;
  Kernel->Info.StaticGroupMemory = StaticBytes;
  Kernel->Info.KnowsStaticGroupMemory = true;
  Kernel->Info.Registers = Registers;
  // The driver alone checks that a grid is made of whole clusters.
  Kernel->SuitsBatches = ClusterWidth == 0;
  return Kernel;
}

Expected<GlobalTy> CUDAProgramTy::findGlobal(StringRef Name) {
  auto Variable = findSymbol(Code.VariablesByName, "variable", Name);
  if (!Variable)
    return Variable.takeError();
  CUdeviceptr Address = 0;
  size_t Size = 0;
  if (Error Err = Device.inContext([&] {
        return CUDA_CALL(cuModuleGetGlobal, &Address, &Size, Module,
                         Name.str().c_str());
      }))
    return withContext(std::move(Err), "finding variable '{0}'", Name);

  if (Variable->Size && *Variable->Size != Size)
    return badImage("variable '{0}' has {1} bytes in the image, but {2} on the "
                    "device",
                    Name, *Variable->Size, Size);
  return GlobalTy{reinterpret_cast<void *>(Address), Size,
                  Variable->InitialValue};
}

/// Each entry is a variable that holds a function's address, and has the
/// function's priority at the end of its name.
Expected<std::vector<void *>>
CUDAProgramTy::findEntriesByPriority(StringRef Prefix) {
  std::multimap<unsigned, void *> Entries;
  for (StringRef Name : llvm::make_first_range(Code.VariablesByName)) {
    if (!Name.starts_with(Prefix))
      continue;
    Expected<GlobalTy> Entry = findGlobal(Name);
    if (!Entry)
      return Entry.takeError();
    unsigned Priority = 0;
    if (Name.rsplit('_').second.getAsInteger(10, Priority) ||
        Entry->Size != sizeof(void *))
      return badImage("'{0}' is not a function's address with a priority",
                      Name);
    Entries.emplace(Priority, Entry->Address);
  }
  auto Addresses = llvm::make_second_range(Entries);
  return std::vector<void *>(Addresses.begin(), Addresses.end());
}

Error CUDAProgramTy::writeArray(GenericQueueTy &Queue, StringRef Prefix,
                                char *Array, ArrayRef<void *> Entries) {
  for (auto [Name, Count] :
       {std::pair("start", size_t(0)), {"end", Entries.size()}}) {
    Expected<GlobalTy> Bound = findGlobal((Prefix + Name).str());
    if (!Bound)
      return Bound.takeError();
    char *Value = Array + Count * sizeof(void *);
    if (Error Err = Queue.submit({CopyTy{{Bound->Address, &Device},
                                         {static_cast<void *>(&Value), nullptr},
                                         {sizeof(Value)},
                                         true}}))
      return Err;
  }
  for (auto [Index, Entry] : llvm::enumerate(Entries))
    if (Error Err =
            Queue.submit({CopyTy{{Array + Index * sizeof(void *), &Device},
                                 {Entry, &Device},
                                 {sizeof(void *)}}}))
      return Err;
  return Error::success();
}

/// clang's kernel walks an array that the runtime has to build.
Error CUDAProgramTy::run(LifeStage Stage, GenericQueueTy &Queue) {
  const std::string Word = Stage == LifeStage::Constructors ? "init" : "fini";
  const std::string Name = "nvptx$device$" + Word,
                    Prefix = "__" + Word + "_array_";
  if (!Code.KernelsByName.contains(Name))
    return Error::success();
  Expected<std::vector<void *>> Entries =
      findEntriesByPriority(Prefix + "object_");
  if (!Entries || Entries->empty())
    return Entries.takeError();

  GenericContextTy Unused;
  const size_t Size = Entries->size() * sizeof(void *);
  Expected<void *> Array = Device.allocate(Unused, OL_ALLOC_TYPE_DEVICE, Size);
  if (!Array)
    return Array.takeError();
  Error Err = writeArray(Queue, Prefix, static_cast<char *>(*Array), *Entries);
  if (!Err)
    Err = runAlone(Queue, Name, findKernel(Name));
  if (Err)
    keepFirst(Err, Queue.finish());
  keepFirst(Err, Device.release(Unused, OL_ALLOC_TYPE_DEVICE, *Array, Size));
  return Err;
}

Expected<std::unique_ptr<GenericProgramTy>>
loadCUDAProgram(CUDADeviceTy &Device, const Image &Code) {
  const auto &Read = static_cast<const CUDAImage &>(Code);
  Expected<CUmodule> Module = Device.inContext([&]() -> Expected<CUmodule> {
    if (Read.Prints)
      if (Error Err = Device.prepareToPrint())
        return Err;
    return Device.loadModule(Read.Code.begin());
  });
  if (!Module)
    return Module.takeError();
  return std::make_unique<CUDAProgramTy>(Device, Read, *Module);
}

} // namespace offload
