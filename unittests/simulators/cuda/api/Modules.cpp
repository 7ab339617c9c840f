// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Loading modules, and finding and describing what is in them.

#include "ImageLookup.h"
#include "api/Call.h"

#include <algorithm>
#include <cstdio>

using namespace fakecuda;

namespace {

/// The newest PTX that this driver's release knows, as major * 10 + minor.
constexpr unsigned NewestPtx =
    CUDA_VERSION >= 13000 ? 90 + CUDA_VERSION % 1000 / 10 : 88;

/// The caller's buffer for the compiler's complaints.
class ErrorLog {
public:
  ErrorLog(unsigned Count, const CUjit_option *Options, void **Values) {
    for (unsigned I = 0; I < Count; ++I) {
      if (Options[I] == CU_JIT_ERROR_LOG_BUFFER)
        Buffer = static_cast<char *>(Values[I]);
      if (Options[I] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
        Size = &Values[I];
    }
  }

  [[noreturn]] void fail(CUresult Result, const std::string &Text) const {
    note(concat("cannot load an image: ", Text));
    if (Buffer && Size && *Size) {
      const auto Room = static_cast<unsigned>(reinterpret_cast<size_t>(*Size));
      std::snprintf(Buffer, Room, "%s", Text.c_str());
      *Size = reinterpret_cast<void *>(std::min<size_t>(Room, Text.size()));
    }
    throw Refusal{Result};
  }

private:
  char *Buffer = nullptr;
  void **Size = nullptr;
};

void compile(Call &C, Module &Loaded, const ImageSource &Source,
             const ErrorLog &Log) {
  try {
    Loaded.Code = ptx::parse(Source.Text, [&](size_t Size) -> ptx::Region {
      return *Loaded.Variables.emplace_back(
          C.allocate(MemoryKind::Variable, Loaded.Owner, Size));
    });
  } catch (const ptx::ParseError &Error) {
    Log.fail(CUDA_ERROR_INVALID_PTX,
             concat("ptxas application ptx input, ", Error.what()));
  }
  if (Source.IsImageItself && Loaded.Code.Version > NewestPtx)
    Log.fail(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "the .version is too new");
  if (Loaded.Code.Architecture > limits::Architecture)
    Log.fail(CUDA_ERROR_INVALID_PTX, "the .target is newer than the GPU");
  for (const ptx::Function &F : Loaded.Code.Functions)
    if (F.IsKernel && (F.argumentBlockSize() > limits::ArgumentBlockSize ||
                       F.StaticSharedSize > limits::SharedPerBlock))
      Log.fail(CUDA_ERROR_INVALID_PTX,
               concat(F.Name, " has too many parameters or shared variables"));
}

void releaseVariables(Call &C, const Module &Loaded) {
  for (const AllocationRef &Variable : Loaded.Variables)
    C.State.Memory.remove(Variable->Address);
}

CUmodule load(Call &C, const void *Image, const ErrorLog &Log) {
  C.requireValue(Image != nullptr, "the image is null");
  C.drain(C.currentContext());
  const ImageSource Source = findSource(Image);
  if (Source.Result != CUDA_SUCCESS)
    Log.fail(Source.Result, Source.Text);
  Module Loaded = {C.currentContext()};
  try {
    compile(C, Loaded, Source, Log);
  } catch (const Refusal &) {
    releaseVariables(C, Loaded);
    throw;
  }
  return C.State.Modules.add(std::move(Loaded));
}

std::shared_ptr<Module> findModule(Call &C, CUmodule Handle) {
  auto Found = C.find(C.State.Modules, Handle);
  C.requireCurrent(Found->Owner, "the module");
  return Found;
}

int attributeOf(const Kernel &Described, CUfunction_attribute Attribute) {
  switch (Attribute) {
  case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    return Described.Code.MaxThreads;
  case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
    return Described.Code.StaticSharedSize;
  case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES:
    return Described.Code.StaticStackSize;
  case CU_FUNC_ATTRIBUTE_NUM_REGS:
    return 32;
  case CU_FUNC_ATTRIBUTE_PTX_VERSION:
    return Described.Home->Code.Architecture;
  case CU_FUNC_ATTRIBUTE_BINARY_VERSION:
    return limits::Architecture;
  case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
    return Described.MaxDynamicShared;
  default:
    return 0;
  }
}

} // namespace

CUresult cuModuleLoadData(CUmodule *Handle, const void *Image) {
  return cuModuleLoadDataEx(Handle, Image, 0, nullptr, nullptr);
}

CUresult cuModuleLoadDataEx(CUmodule *Handle, const void *Image, unsigned Count,
                            CUjit_option *Options, void **Values) {
  return call(__func__, [&](Call &C) {
    C.output(Handle) = load(C, Image, ErrorLog(Count, Options, Values));
  });
}

CUresult cuModuleUnload(CUmodule Handle) {
  return call(__func__, [&](Call &C) {
    const auto Loaded = findModule(C, Handle);
    C.drain(Loaded->Owner);
    for (const auto &[Name, Function] : Loaded->Kernels)
      C.State.Kernels.erase(Function);
    releaseVariables(C, *Loaded);
    C.State.Modules.erase(Handle);
  });
}

CUresult cuModuleGetFunction(CUfunction *Function, CUmodule Handle,
                             const char *Name) {
  return call(__func__, [&](Call &C) {
    const auto Loaded = findModule(C, Handle);
    C.requireValue(Name != nullptr, "the name is null");
    const auto &Functions = Loaded->Code.Functions;
    auto Code = std::ranges::find(Functions, Name, &ptx::Function::Name);
    failIf(Code == Functions.end() || !Code->IsKernel, CUDA_ERROR_NOT_FOUND);
    // Loading is lazy, so this is when a kernel's code goes to the device.
    if (!Loaded->Kernels.contains(Name))
      C.drain(Loaded->Owner);
    CUfunction &Known = Loaded->Kernels[Name];
    if (!Known)
      Known = C.State.Kernels.add(Kernel{
          Loaded->Owner, Loaded, *Code,
          limits::SharedPerBlock - static_cast<int>(Code->StaticSharedSize)});
    C.output(Function) = Known;
  });
}

CUresult cuModuleGetGlobal(CUdeviceptr *Address, size_t *Size, CUmodule Handle,
                           const char *Name) {
  return call(__func__, [&](Call &C) {
    const auto &Variables = findModule(C, Handle)->Code.Variables;
    C.requireValue(Name != nullptr, "the name is null");
    auto Found = Variables.find(Name);
    failIf(Found == Variables.end(), CUDA_ERROR_NOT_FOUND);
    if (Address)
      *Address = Found->second.Address;
    if (Size)
      *Size = Found->second.Size;
  });
}

CUresult cuFuncLoad(CUfunction Function) {
  return call(__func__, [&](Call &C) { C.find(C.State.Kernels, Function); });
}

CUresult cuFuncGetParamInfo(CUfunction Function, size_t Index, size_t *Offset,
                            size_t *Size) {
  return call(__func__, [&](Call &C) {
    const auto &Parameters = C.find(C.State.Kernels, Function)->Code.Parameters;
    failIf(Index >= Parameters.size(), CUDA_ERROR_INVALID_VALUE);
    C.output(Offset) = Parameters[Index].Offset;
    if (Size)
      *Size = Parameters[Index].Size;
  });
}

CUresult cuFuncGetAttribute(int *Value, CUfunction_attribute Attribute,
                            CUfunction Function) {
  return call(__func__, [&](Call &C) {
    C.output(Value) =
        attributeOf(*C.find(C.State.Kernels, Function), Attribute);
  });
}

CUresult cuFuncSetAttribute(CUfunction Function, CUfunction_attribute Attribute,
                            int Value) {
  return call(__func__, [&](Call &C) {
    const auto Changed = C.find(C.State.Kernels, Function);
    if (Attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT)
      return;
    C.requireValue(Attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                   "the attribute ", Attribute, " cannot be set");
    C.requireValue(Value >= 0 && Value + Changed->Code.StaticSharedSize <=
                                     limits::SharedPerBlockOptIn,
                   Value, " dynamic bytes do not fit beside the static ones");
    Changed->MaxDynamicShared = Value;
  });
}
