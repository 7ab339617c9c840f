// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Heat spreads through a square plate. Two queues each advance half of it, and
// keep in step through events. Usage: heat [SIZE [STEPS]]

#include <offload/OffloadAPI.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static void fail(const char *What, const char *Why) {
  fprintf(stderr, "heat: %s: %s\n", What, Why);
  exit(1);
}

static void check(ol_result_t Result) {
  if (Result != OL_SUCCESS)
    fail("liboffload", Result->Details);
}

// Reads heat_kernel.bin, which lies beside this program.
static void *readImage(size_t *Size) {
  static const char Name[] = "heat_kernel.bin";
  char Path[4096] = "";
  if (readlink("/proc/self/exe", Path, sizeof(Path) - sizeof(Name)) <= 0)
    fail(Name, "cannot find the program's folder");
  memcpy(strrchr(Path, '/') + 1, Name, sizeof(Name));

  FILE *File = fopen(Path, "rb");
  if (!File || fseek(File, 0, SEEK_END) != 0)
    fail(Path, "cannot open it");
  *Size = ftell(File);
  void *Image = malloc(*Size);
  if (!Image || fseek(File, 0, SEEK_SET) != 0 ||
      fread(Image, 1, *Size, File) != *Size)
    fail(Path, "cannot read it");
  fclose(File);
  return Image;
}

// GPUs come before the host, so the first device is the best.
static bool takeFirst(ol_device_handle_t Device, void *Chosen) {
  *(ol_device_handle_t *)Chosen = Device;
  return false;
}

static uint32_t readNumber(const char *Text, long Least, long Most) {
  char *End = NULL;
  long Number = strtol(Text, &End, 10);
  if (*End != '\0' || Number < Least || Number > Most)
    fail("usage", "heat [SIZE from 8 to 32768 [STEPS from 1 to 100000]]");
  return Number;
}

static double milliseconds(void) {
  struct timespec Now;
  clock_gettime(CLOCK_MONOTONIC, &Now);
  return Now.tv_sec * 1e3 + Now.tv_nsec / 1e6;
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

  // A product of sines keeps its shape and fades by a known factor each step.
  uint32_t HalfWaves = 1 + Size / 32;
  double Angle = HalfWaves * acos(-1) / (Size - 1);
  void *Memory;
  check(olMemAllocHost(Context, Device, 2 * Bytes, &Memory));
  float *Initial = Memory;
  float *Final = Initial + Cells;
  for (size_t Y = 0; Y < Size; ++Y)
    for (size_t X = 0; X < Size; ++X)
      Initial[Y * Size + X] = sin(Angle * X) * sin(Angle * Y);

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

  double Factor = pow(0.5 + 0.5 * cos(Angle), Steps);
  size_t Wrong = 0;
  for (size_t I = 0; I < Cells; ++I)
    Wrong += !(fabs(Final[I] - Factor * Initial[I]) < 1e-4);

  char Name[256];
  check(olGetDeviceInfo(Device, OL_DEVICE_INFO_NAME, sizeof(Name), Name));
  printf("%u steps of %u x %u cells on %s: %.2f ms, %s\n", Steps, Size, Size,
         Name, Elapsed, Wrong == 0 ? "correct" : "WRONG");

  for (int I = 0; I < 2; ++I) {
    check(olDestroyQueue(Queues[I]));
    check(olMemFree(Context, Plates[I]));
  }
  check(olMemFree(Context, Memory));
  check(olDestroyProgram(Program));
  check(olDestroyContext(Context));
  check(olShutDown());
  return Wrong == 0 ? 0 : 1;
}
