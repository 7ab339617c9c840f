// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Heat spreads through a square plate. Two queues each advance half of it, and
// keep in step through events. Usage: heat [SIZE [STEPS]]

#include "heat_common.h"

// GPUs come before the host, so the first device is the best.
static bool takeFirst(ol_device_handle_t Device, void *Chosen) {
  *(ol_device_handle_t *)Chosen = Device;
  return false;
}

int main(int Argc, char **Argv) {
  uint32_t Size = Argc > 1 ? readNumber(Argv[1], 8, 32768) : 1024;
  uint32_t Steps = Argc > 2 ? readNumber(Argv[2], 1, 100000) : 200;
  size_t Cells = (size_t)Size * Size;
  size_t Bytes = Cells * sizeof(float);

  size_t ImageSize = 0;
  void *Image = readImage(&ImageSize);
  ol_device_handle_t Device = NULL;
  check(olInit(NULL));
  check(olIterateCompatibleDevices(Image, ImageSize, takeFirst, &Device));
  if (!Device)
    fail("heat_kernel.bin", "no device can run it");

  ol_context_handle_t Context;
  ol_program_handle_t Program;
  ol_symbol_handle_t Kernel;
  check(olCreateContext(1, &Device, &Context));
  check(olCreateProgram(Context, Device, Image, ImageSize, &Program));
  check(olGetSymbol(Program, "diffuse", OL_SYMBOL_KIND_KERNEL, &Kernel));
  free(Image);

  void *Memory;
  check(olMemAllocHost(Context, Device, 2 * Bytes, &Memory));
  float *Initial = Memory;
  float *Final = Initial + Cells;
  initialRows(Initial, Size, 0, Size);

  ol_queue_handle_t Queues[2];
  void *Plates[2];
  for (int I = 0; I < 2; ++I) {
    check(olCreateQueue(Context, Device, &Queues[I]));
    check(olMemAlloc(Context, Device, OL_ALLOC_TYPE_DEVICE, Bytes, &Plates[I]));
    check(olMemcpy(NULL, Plates[I], Device, Initial, NULL, Bytes));
  }

  uint32_t Rows[3] = {1, Size / 2, Size - 1};
  ol_kernel_launch_size_args_t Grid = {
      2, {(Size + 63) / 64, (Size / 2 + 3) / 4, 1}, {64, 4, 1}, 0};
  size_t ArgSizes[] = {sizeof(void *), sizeof(void *), sizeof(uint32_t),
                       sizeof(uint32_t), sizeof(uint32_t)};
  double Start = milliseconds();
  for (uint32_t Step = 0; Step < Steps; ++Step) {
    ol_event_handle_t Done[2];
    for (int Half = 0; Half < 2; ++Half) {
      void *Args[] = {&Plates[Step % 2], &Plates[1 - Step % 2], &Size,
                      &Rows[Half], &Rows[Half + 1]};
      check(olLaunchKernel(Queues[Half], Device, Kernel, &Grid, NULL, 5, Args,
                           ArgSizes));
      check(olCreateEvent(Queues[Half], OL_EVENT_FLAGS_NONE, &Done[Half]));
    }
    // The next step of each half reads a row of the other.
    for (int Half = 0; Half < 2; ++Half) {
      check(olWaitEvents(Queues[1 - Half], &Done[Half], 1));
      check(olDestroyEvent(Done[Half]));
    }
  }
  check(olMemcpy(Queues[0], Final, NULL, Plates[Steps % 2], Device, Bytes));
  check(olSyncQueue(Queues[0]));
  double Elapsed = milliseconds() - Start;

  bool Correct = isCorrect(Final, Initial, Cells, Size, Steps);
  char Name[256];
  check(olGetDeviceInfo(Device, OL_DEVICE_INFO_NAME, sizeof(Name), Name));
  printf("%u steps of %u x %u cells on %s: %.2f ms, %s\n", Steps, Size, Size,
         Name, Elapsed, Correct ? "correct" : "WRONG");

  for (int I = 0; I < 2; ++I) {
    check(olDestroyQueue(Queues[I]));
    check(olMemFree(Context, Plates[I]));
  }
  check(olMemFree(Context, Memory));
  check(olDestroyProgram(Program));
  check(olDestroyContext(Context));
  check(olShutDown());
  return Correct ? 0 : 1;
}
