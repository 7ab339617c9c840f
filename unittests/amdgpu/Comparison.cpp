// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A small program against the API of LLVM 22, which prints what it computes.

#include <OffloadAPI.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <vector>

namespace {

void check(ol_result_t Result) {
  if (!Result)
    return;
  std::fprintf(stderr, "%s\n", Result->Details);
  std::exit(1);
}

ol_platform_backend_t backendOf(ol_device_handle_t Device) {
  ol_platform_handle_t Platform = nullptr;
  ol_platform_backend_t Backend = {};
  check(olGetDeviceInfo(Device, OL_DEVICE_INFO_PLATFORM, sizeof(void *),
                        static_cast<void *>(&Platform)));
  check(olGetPlatformInfo(Platform, OL_PLATFORM_INFO_BACKEND, sizeof(Backend),
                          &Backend));
  return Backend;
}

class Comparison {
public:
  explicit Comparison(std::string Images) : Images(std::move(Images)) {
    check(olCreateQueue(Gpu, &Queue));
    check(olMemAlloc(Gpu, OL_ALLOC_TYPE_DEVICE, Size, &Words));
  }

  void describe() const {
    char Name[64] = {};
    check(olGetDeviceInfo(Gpu, OL_DEVICE_INFO_NAME, sizeof(Name), Name));
    std::printf("%s", Name);
    for (ol_device_info_t Question :
         {OL_DEVICE_INFO_VENDOR_ID, OL_DEVICE_INFO_NUM_COMPUTE_UNITS,
          OL_DEVICE_INFO_MAX_CLOCK_FREQUENCY,
          OL_DEVICE_INFO_MAX_WORK_GROUP_SIZE}) {
      uint32_t Answer = 0;
      check(olGetDeviceInfo(Gpu, Question, sizeof(Answer), &Answer));
      std::printf(" %u", Answer);
    }
    std::puts("");
  }

  /// The kernel takes one pointer, to words that start as \p Initial.
  void run(const char *Image, const char *Name, ol_dimensions_t Groups,
           ol_dimensions_t Shape, uint32_t Initial, size_t Dynamic = 0) {
    std::ostringstream Bytes;
    Bytes << std::ifstream(Images + "/" + Image, std::ios::binary).rdbuf();
    ol_program_handle_t Program = nullptr;
    ol_symbol_handle_t Kernel = nullptr;
    check(olCreateProgram(Gpu, Bytes.view().data(), Bytes.view().size(),
                          &Program));
    check(olGetSymbol(Program, Name, OL_SYMBOL_KIND_KERNEL, &Kernel));

    std::vector<uint32_t> Values(Size / 4, Initial);
    const ol_kernel_launch_size_args_t Launch = {3, Groups, Shape, Dynamic};
    check(olMemcpy(Queue, Words, Gpu, Values.data(), Host, Size));
    check(olLaunchKernel(Queue, Gpu, Kernel, static_cast<void *>(&Words),
                         sizeof(void *), &Launch));
    check(olMemcpy(Queue, Values.data(), Host, Words, Gpu, Size));
    check(olSyncQueue(Queue));
    check(olDestroyProgram(Program));

    uint32_t Hash = 0;
    for (uint32_t Each : Values)
      Hash = Hash * 31 + Each;
    std::printf("%s: %u %u %u, hash %u\n", Name, Values[0], Values[1],
                Values[2], Hash);
  }

private:
  static constexpr size_t Size = 64 << 10;

  template <ol_platform_backend_t Wanted> static ol_device_handle_t first() {
    ol_device_handle_t Found = nullptr;
    check(olIterateDevices(
        [](ol_device_handle_t Each, void *Out) {
          if (backendOf(Each) != Wanted)
            return true;
          *static_cast<ol_device_handle_t *>(Out) = Each;
          return false;
        },
        static_cast<void *>(&Found)));
    return Found;
  }

  const std::string Images;
  ol_device_handle_t Gpu = first<OL_PLATFORM_BACKEND_AMDGPU>();
  ol_device_handle_t Host = first<OL_PLATFORM_BACKEND_HOST>();
  ol_queue_handle_t Queue = nullptr;
  void *Words = nullptr;
};

} // namespace

int main(int, char **Arguments) {
  check(olInit());
  Comparison Each(Arguments[1]);
  Each.describe();
  Each.run("Basic-gfx90a.hsaco", "addPositions", {3, 2, 5}, {7, 3, 2}, 10);
  Each.run("Cooperation-gfx90a.hsaco", "sumInStaticMemory", {50, 1, 1},
           {64, 1, 1}, 0);
  Each.run("DynamicMemory-gfx90a.hsaco", "reverseInDynamicMemory", {4, 1, 1},
           {100, 1, 1}, 1, 400);
  Each.run("Globals-gfx90a.hsaco", "readInitialized", {1, 1, 1}, {64, 1, 1}, 2);
  Each.run("Lifetime-gfx90a.hsaco", "readConstructed", {1, 1, 1}, {64, 1, 1},
           3);
  check(olShutDown());
}
