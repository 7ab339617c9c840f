// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "OpenCL.h"

#include "Driver.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <spirv-tools/libspirv.h>
#include <spirv/unified1/spirv.hpp>
#include <sys/file.h>
#include <unistd.h>

namespace fakeze {
namespace {

constexpr const char *AddressKernel = "fake_level_zero_addresses";

void check(cl_int Result, const char *What) {
  if (Result == CL_SUCCESS)
    return;
  std::fprintf(stderr, "fake Level Zero: %s failed in PoCL with %d\n", What,
               Result);
  std::abort();
}

using Words = std::vector<uint32_t>;

void emit(Words &To, spv::Op Opcode, const Words &Operands) {
  To.push_back((Operands.size() + 1) << spv::WordCountShift | Opcode);
  To.insert(To.end(), Operands.begin(), Operands.end());
}

/// PoCL cannot tell where a variable is, but a kernel can.
Words withAddressKernel(Words Code,
                        const std::vector<Program::Variable> &Variables) {
  constexpr size_t HeaderWords = 5;
  uint32_t &Bound = Code[3];
  const uint32_t Void = Bound++, Long = Bound++, Pointer = Bound++;
  const uint32_t Signature = Bound++, Function = Bound++, Out = Bound++;
  Words Entry, Types, Body;
  Words Named = {spv::ExecutionModelKernel, Function};
  Named.resize(3 + std::strlen(AddressKernel) / 4);
  std::memcpy(&Named[2], AddressKernel, std::strlen(AddressKernel));
  emit(Entry, spv::OpEntryPoint, Named);
  emit(Types, spv::OpTypeVoid, {Void});
  emit(Types, spv::OpTypeInt, {Long, 64, 0});
  emit(Types, spv::OpTypePointer,
       {Pointer, spv::StorageClassCrossWorkgroup, Long});
  emit(Types, spv::OpTypeFunction, {Signature, Void, Pointer});
  emit(Body, spv::OpFunction, {Void, Function, 0, Signature});
  emit(Body, spv::OpFunctionParameter, {Pointer, Out});
  emit(Body, spv::OpLabel, {Bound++});
  for (uint32_t I = 0; I < Variables.size(); ++I) {
    const uint32_t Index = Bound++, Place = Bound++, Address = Bound++;
    emit(Types, spv::OpConstant, {Long, Index, I, 0});
    emit(Body, spv::OpInBoundsPtrAccessChain, {Pointer, Place, Out, Index});
    emit(Body, spv::OpConvertPtrToU, {Long, Address, Variables[I].Id});
    emit(Body, spv::OpStore, {Place, Address});
  }
  emit(Body, spv::OpReturn, {});
  emit(Body, spv::OpFunctionEnd, {});

  const auto First = [&](spv::Op Opcode) {
    auto At = Code.begin() + HeaderWords;
    while (At != Code.end() && (*At & spv::OpCodeMask) != Opcode)
      At += *At >> spv::WordCountShift;
    return At;
  };
  Code.insert(First(spv::OpFunction), Types.begin(), Types.end());
  Code.insert(First(spv::OpMemoryModel) + 3, Entry.begin(), Entry.end());
  Code.insert(Code.end(), Body.begin(), Body.end());
  return Code;
}

bool isValid(const Words &Code, std::string &Log) {
  spv_context Rules = spvContextCreate(SPV_ENV_UNIVERSAL_1_4);
  spv_diagnostic Problem = nullptr;
  const bool Valid = spvValidateBinary(Rules, Code.data(), Code.size(),
                                       &Problem) == SPV_SUCCESS;
  if (Problem)
    Log = Problem->error;
  spvDiagnosticDestroy(Problem);
  spvContextDestroy(Rules);
  return Valid;
}

/// Each build of PoCL's lays variables out in another order. Two at once would
/// leave its cache with parts of both.
class CacheLock {
public:
  CacheLock() {
    const char *Folder = std::getenv("POCL_CACHE_DIR");
    File = open(Folder ? Folder : ".", O_RDONLY | O_CLOEXEC);
    flock(File, LOCK_EX);
  }
  CacheLock(const CacheLock &) = delete;
  ~CacheLock() {
    flock(File, LOCK_UN);
    close(File);
  }

private:
  int File;
};

struct PoCL {
  PoCL() {
    cl_platform_id Platform = nullptr;
    cl_int Result = CL_SUCCESS;
    check(clGetPlatformIDs(1, &Platform, nullptr), "clGetPlatformIDs");
    check(clGetDeviceIDs(Platform, CL_DEVICE_TYPE_CPU, 1, &Device, nullptr),
          "clGetDeviceIDs");
    Context = clCreateContext(nullptr, 1, &Device, nullptr, nullptr, &Result);
    check(Result, "clCreateContext");
  }

  cl_device_id Device = nullptr;
  cl_context Context = nullptr;
  /// Guards these two, and each kernel from its first argument to its launch.
  std::mutex Mutex;
  std::vector<cl_command_queue> SpareQueues;
  std::multimap<std::string, Program *, std::less<>> SparePrograms;
};

PoCL &pocl() {
  static auto *Kept = new PoCL;
  return *Kept;
}

class PoCLProgram final : public Program {
public:
  static Program *compile(std::string_view Bytes,
                          std::vector<Variable> Variables, std::string &Log);
  void run(const std::string &Name, const std::vector<Argument> &Arguments,
           Shape Groups, Shape Group) override;

private:
  void findVariables();

  cl_program Built = nullptr;
  std::map<std::string, cl_kernel> Kernels;
};

Program *PoCLProgram::compile(std::string_view Bytes,
                              std::vector<Variable> Variables,
                              std::string &Log) {
  Words Code(Bytes.size() / sizeof(uint32_t));
  std::memcpy(Code.data(), Bytes.data(), Code.size() * sizeof(uint32_t));
  if (!isValid(Code, Log))
    return nullptr;
  if (!Variables.empty())
    Code = withAddressKernel(std::move(Code), Variables);

  const CacheLock Alone;
  auto Made = std::make_unique<PoCLProgram>();
  cl_int Result = CL_SUCCESS;
  Made->Built = clCreateProgramWithIL(pocl().Context, Code.data(),
                                      Code.size() * sizeof(uint32_t), &Result);
  if (Result != CL_SUCCESS ||
      clBuildProgram(Made->Built, 0, nullptr, "-cl-std=CL3.0", nullptr,
                     nullptr) != CL_SUCCESS) {
    Log.resize(1 << 16);
    clGetProgramBuildInfo(Made->Built, pocl().Device, CL_PROGRAM_BUILD_LOG,
                          Log.size(), Log.data(), nullptr);
    Log = std::string("PoCL cannot build it: ") + Log.c_str();
    clReleaseProgram(Made->Built);
    return nullptr;
  }
  Made->Variables = std::move(Variables);
  if (!Made->Variables.empty())
    Made->findVariables();
  return Made.release();
}

void PoCLProgram::findVariables() {
  std::vector<char *> Addresses(Variables.size());
  const char *const *Out = Addresses.data();
  run(AddressKernel,
      {{Argument::Pointer, sizeof(Out),
        std::string(reinterpret_cast<const char *>(&Out), sizeof(Out))}},
      {1, 1, 1}, {1, 1, 1});
  for (size_t I = 0; I < Variables.size(); ++I) {
    Variables[I].Address = Addresses[I];
    Variables[I].Initial.assign(Addresses[I], Variables[I].Size);
  }
}

void PoCLProgram::run(const std::string &Name,
                      const std::vector<Argument> &Arguments, Shape Groups,
                      Shape Group) {
  PoCL &CL = pocl();
  cl_int Result = CL_SUCCESS;
  Lock Held(CL.Mutex);
  cl_kernel &Kernel = Kernels[Name];
  const bool IsFirstRun = !Kernel;
  if (IsFirstRun)
    Kernel = clCreateKernel(Built, Name.c_str(), &Result);
  check(Result, "clCreateKernel");
  if (CL.SpareQueues.empty())
    CL.SpareQueues.push_back(clCreateCommandQueueWithProperties(
        CL.Context, CL.Device, nullptr, &Result));
  check(Result, "clCreateCommandQueueWithProperties");
  cl_command_queue Queue = CL.SpareQueues.back();
  CL.SpareQueues.pop_back();

  for (cl_uint I = 0; I < Arguments.size(); ++I) {
    const Argument &Each = Arguments[I];
    void *Address = nullptr;
    if (Each.Kind == Argument::Pointer)
      std::memcpy(static_cast<void *>(&Address), Each.Bytes.data(), Each.Size);
    check(Each.Kind == Argument::Pointer
              ? clSetKernelArgSVMPointer(Kernel, I, Address)
              : clSetKernelArg(Kernel, I, Each.Size,
                               Each.Kind == Argument::Value ? Each.Bytes.data()
                                                            : nullptr),
          "setting an argument");
  }
  const Shape Items = {Groups[0] * Group[0], Groups[1] * Group[1],
                       Groups[2] * Group[2]};
  check(clEnqueueNDRangeKernel(Queue, Kernel, 3, nullptr, Items.data(),
                               Group.data(), 0, nullptr, nullptr),
        "clEnqueueNDRangeKernel");
  Held.unlock();
  check(clFinish(Queue), "clFinish");
  // Compiling the kernel may have given PoCL's LLVM more static objects.
  if (IsFirstRun)
    stopAtExit();
  Held.lock();
  CL.SpareQueues.push_back(Queue);
}

} // namespace

std::shared_ptr<Program> Program::build(std::string_view Code,
                                        std::vector<Variable> Variables,
                                        std::string &Log) {
  PoCL &CL = pocl();
  Program *Found = nullptr;
  {
    const Lock Held(CL.Mutex);
    if (auto Spare = CL.SparePrograms.find(Code);
        Spare != CL.SparePrograms.end())
      Found = CL.SparePrograms.extract(Spare).mapped();
  }
  if (!Found) {
    Found = PoCLProgram::compile(Code, std::move(Variables), Log);
    stopAtExit();
  }
  if (!Found)
    return nullptr;
  return {Found, [Key = std::string(Code)](Program *Unused) {
            // Constants are in memory that cannot be written.
            for (const Variable &Each : Unused->Variables)
              if (std::memcmp(Each.Address, Each.Initial.data(), Each.Size) !=
                  0)
                std::memcpy(Each.Address, Each.Initial.data(), Each.Size);
            const Lock Held(pocl().Mutex);
            pocl().SparePrograms.emplace(Key, Unused);
          }};
}

} // namespace fakeze
