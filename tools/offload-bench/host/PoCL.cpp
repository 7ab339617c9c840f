// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/Runners.h"

#ifdef OFFLOAD_HAS_OPENCL

#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>
#include <dlfcn.h>
#include <vector>

/// Calls a function of the loader.
#define OPENCL(Function) find<decltype(Function)>(#Function)

namespace bench {
namespace {

constexpr unsigned char KernelSource[] = {
#include "HostKernels.c.inc"
};

void checkOpenCL(cl_int Status, const char *What) {
  if (Status != CL_SUCCESS)
    die(std::string("PoCL gave error ") + std::to_string(Status) + " " + What);
}

class PoCL final : public Runner {
public:
  PoCL(const std::string &Path, std::string &Version)
      : Loader(dlopen(Path.c_str(), RTLD_NOW)) {
    if (!Loader)
      die(std::string("cannot open the OpenCL loader: ") + dlerror());
    cl_device_id Device = nullptr;
    checkOpenCL(OPENCL(clGetDeviceIDs)(findPlatform(Version),
                                       CL_DEVICE_TYPE_CPU, 1, &Device, nullptr),
                "for its CPU");
    cl_int Status = CL_SUCCESS;
    Context =
        OPENCL(clCreateContext)(nullptr, 1, &Device, nullptr, nullptr, &Status);
    checkOpenCL(Status, "for a context");
    Queue = OPENCL(clCreateCommandQueueWithProperties)(Context, Device, nullptr,
                                                       &Status);
    checkOpenCL(Status, "for a queue");
    const char *Text = reinterpret_cast<const char *>(KernelSource);
    const size_t Size = sizeof(KernelSource);
    Program =
        OPENCL(clCreateProgramWithSource)(Context, 1, &Text, &Size, &Status);
    checkOpenCL(Status, "for the source");
    checkOpenCL(
        OPENCL(clBuildProgram)(Program, 1, &Device, "", nullptr, nullptr),
        "building the kernels");
  }

  std::function<void()> prepare(const KernelCall &Call) override {
    cl_int Status = CL_SUCCESS;
    const std::shared_ptr<_cl_kernel> Kernel(
        OPENCL(clCreateKernel)(Program, Call.Name, &Status),
        OPENCL(clReleaseKernel));
    checkOpenCL(Status, "for a kernel");
    // PoCL's CPU device works on such buffers in place.
    std::vector<std::shared_ptr<_cl_mem>> Buffers;
    for (std::span<float> Each : {Call.Out, Call.In}) {
      cl_mem Made =
          OPENCL(clCreateBuffer)(Context, CL_MEM_USE_HOST_PTR,
                                 Each.size_bytes(), Each.data(), &Status);
      checkOpenCL(Status, "for a buffer");
      checkOpenCL(OPENCL(clSetKernelArg)(Kernel.get(), Buffers.size(),
                                         sizeof(void *),
                                         static_cast<void *>(&Made)),
                  "for an argument");
      Buffers.emplace_back(Made, OPENCL(clReleaseMemObject));
    }
    checkOpenCL(OPENCL(clSetKernelArg)(Kernel.get(), 2, sizeof(int), &Call.N),
                "for an argument");
    return
        [this, Call, Kernel, Buffers, Launch = OPENCL(clEnqueueNDRangeKernel),
         Finish = OPENCL(clFinish)] {
          const size_t Shape[] = {Call.Shape[0], Call.Shape[1]};
          const size_t Range[] = {Call.Groups[0] * Shape[0],
                                  Call.Groups[1] * Shape[1]};
          checkOpenCL(Launch(Queue, Kernel.get(), Range[1] == 1 ? 1 : 2,
                             nullptr, Range, Shape, 0, nullptr, nullptr),
                      "for a launch");
          checkOpenCL(Finish(Queue), "for a wait");
        };
  }

private:
  template <typename T> T *find(const char *Name) const {
    void *Found = dlsym(Loader, Name);
    if (!Found)
      die(std::string("the OpenCL loader lacks ") + Name);
    return reinterpret_cast<T *>(Found);
  }

  cl_platform_id findPlatform(std::string &Version) const {
    cl_platform_id Platforms[16] = {};
    OPENCL(clGetPlatformIDs)(std::size(Platforms), Platforms, nullptr);
    for (cl_platform_id Each : Platforms) {
      char Text[512] = {};
      if (Each)
        OPENCL(clGetPlatformInfo)(Each, CL_PLATFORM_VERSION, sizeof(Text) - 1,
                                  Text, nullptr);
      Version = Text;
      if (const size_t Start = Version.find("PoCL "); Start != Version.npos) {
        Version = Version.substr(Start, Version.find(' ', Start + 5) - Start);
        return Each;
      }
    }
    die("the OpenCL loader finds no PoCL");
  }

  void *const Loader;
  cl_context Context = nullptr;
  cl_command_queue Queue = nullptr;
  cl_program Program = nullptr;
};

} // namespace

std::unique_ptr<Runner> openPoCL(const std::string &Loader, unsigned Threads,
                                 std::string &Version) {
  setenv("POCL_CPU_MAX_CU_COUNT", std::to_string(Threads).c_str(), 1);
  return std::make_unique<PoCL>(Loader, Version);
}

} // namespace bench

#else

std::unique_ptr<bench::Runner> bench::openPoCL(const std::string &, unsigned,
                                               std::string &) {
  die("this offload-bench was built without OpenCL's headers");
}

#endif
