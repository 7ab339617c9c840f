// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// heat.c across MPI ranks, each with a device and a band of the plate's rows.
// The rows at a band's edges travel while the device works on the rest.
// Usage: mpiexec -n RANKS heat_mpi [SIZE [STEPS]]

#include "heat_common.h"

#include <mpi.h>
#include <offload/OffloadExt.h>

typedef struct {
  ol_device_handle_t Found[64];
  int Count;
} DeviceList;

// GPUs come before the host, which is taken only if there is none.
static bool collectBest(ol_device_handle_t Device, void *Data) {
  DeviceList *List = Data;
  ol_device_type_t Type;
  check(olGetDeviceInfo(Device, OL_DEVICE_INFO_TYPE, sizeof(Type), &Type));
  if (List->Count == 0 || Type != OL_DEVICE_TYPE_HOST)
    List->Found[List->Count++] = Device;
  return List->Count < 64;
}

// The ranks of one machine take its devices in turn.
static ol_device_handle_t chooseDevice(const void *Image, size_t ImageSize) {
  DeviceList List = {{NULL}, 0};
  check(olIterateCompatibleDevices(Image, ImageSize, collectBest, &List));
  if (List.Count == 0)
    fail("heat_kernel.bin", "no device can run it");
  MPI_Comm Machine;
  int LocalRank;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL,
                      &Machine);
  MPI_Comm_rank(Machine, &LocalRank);
  MPI_Comm_free(&Machine);
  return List.Found[LocalRank % List.Count];
}

// Rows 1 to Rows are the band's own. The two around them are its neighbours',
// or the plate's fixed edge.
typedef struct {
  ol_device_handle_t Device;
  ol_symbol_handle_t Kernel;
  ol_queue_handle_t Edges, Inside;
  uint32_t Size, Rows;
  int Neighbours[2];
  // Two rows to send, and two that arrive.
  float *Halos;
} Band;

static void diffuse(Band *Own, ol_queue_handle_t Queue, float *Old, float *New,
                    uint32_t Top, uint32_t Bottom) {
  if (Top >= Bottom)
    return;
  ol_kernel_launch_size_args_t Grid = {
      2, {(Own->Size + 63) / 64, (Bottom - Top + 3) / 4, 1}, {64, 4, 1}, 0};
  void *Args[] = {(void *)&Old, (void *)&New, &Own->Size, &Top, &Bottom};
  size_t Sizes[] = {sizeof(Old), sizeof(New), sizeof(uint32_t),
                    sizeof(uint32_t), sizeof(uint32_t)};
  check(olLaunchKernel(Queue, Own->Device, Own->Kernel, &Grid, NULL, 5, Args,
                       Sizes));
}

static void follow(ol_queue_handle_t Later, ol_queue_handle_t Earlier) {
  ol_event_handle_t Done;
  check(olCreateEvent(Earlier, OL_EVENT_FLAGS_NONE, &Done));
  check(olWaitEvents(Later, &Done, 1));
  check(olDestroyEvent(Done));
}

static void advance(Band *Own, float *Old, float *New) {
  size_t Size = Own->Size;
  size_t RowBytes = Size * sizeof(float);
  uint32_t Edge[2] = {1, Own->Rows};
  uint32_t Halo[2] = {0, Own->Rows + 1};
  for (int Side = 0; Side < 2; ++Side) {
    diffuse(Own, Own->Edges, Old, New, Edge[Side], Edge[Side] + 1);
    check(olMemcpy(Own->Edges, Own->Halos + Side * Size, NULL,
                   New + Edge[Side] * Size, Own->Device, RowBytes));
  }
  diffuse(Own, Own->Inside, Old, New, 2, Own->Rows);

  // Only the edges are waited for: the inside runs during the exchange.
  check(olSyncQueue(Own->Edges));
  for (int Side = 0; Side < 2; ++Side) {
    float *Arriving = Own->Halos + (2 + Side) * Size;
    MPI_Sendrecv(Own->Halos + (1 - Side) * Size, (int)Size, MPI_FLOAT,
                 Own->Neighbours[1 - Side], 0, Arriving, (int)Size, MPI_FLOAT,
                 Own->Neighbours[Side], 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (Own->Neighbours[Side] != MPI_PROC_NULL)
      check(olMemcpy(Own->Edges, New + Halo[Side] * Size, Own->Device, Arriving,
                     NULL, RowBytes));
  }
  // The edges' last rows are complete, so the inside has nothing to wait for.
  follow(Own->Edges, Own->Inside);
}

// The same however the cells are shared out.
static uint64_t checksumOf(const float *Cells, size_t First, size_t Count) {
  uint64_t Sum = 0;
  for (size_t I = 0; I < Count; ++I) {
    uint32_t Bits;
    memcpy(&Bits, &Cells[I], sizeof(Bits));
    Sum += Bits * (2 * (First + I) + 1);
  }
  return Sum;
}

int main(int Argc, char **Argv) {
  int Rank, Ranks;
  MPI_Init(&Argc, &Argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &Rank);
  MPI_Comm_size(MPI_COMM_WORLD, &Ranks);
  uint32_t Size = Argc > 1 ? readNumber(Argv[1], 8, 32768) : 1024;
  uint32_t Steps = Argc > 2 ? readNumber(Argv[2], 1, 100000) : 200;
  if ((uint32_t)Ranks > Size - 2)
    fail("usage", "there are more ranks than rows");

  size_t Top = 1 + (size_t)(Size - 2) * Rank / Ranks;
  Band Own = {.Size = Size,
              .Rows = 1 + (size_t)(Size - 2) * (Rank + 1) / Ranks - Top,
              .Neighbours = {Rank > 0 ? Rank - 1 : MPI_PROC_NULL,
                             Rank + 1 < Ranks ? Rank + 1 : MPI_PROC_NULL}};
  size_t Cells = (size_t)(Own.Rows + 2) * Size;
  size_t Bytes = Cells * sizeof(float);

  size_t ImageSize = 0;
  void *Image = readImage(&ImageSize);
  ol_context_handle_t Context;
  ol_program_handle_t Program;
  check(olInit(NULL));
  Own.Device = chooseDevice(Image, ImageSize);
  check(olCreateContext(1, &Own.Device, &Context));
  check(olCreateProgram(Context, Own.Device, Image, ImageSize, &Program));
  check(olGetSymbol(Program, "diffuse", OL_SYMBOL_KIND_KERNEL, &Own.Kernel));
  check(olxCreateQueue(Context, Own.Device, OLX_PRIORITY_HIGH, &Own.Edges));
  check(olCreateQueue(Context, Own.Device, &Own.Inside));
  free(Image);

  void *Memory;
  check(olMemAllocHost(Context, Own.Device,
                       2 * Bytes + sizeof(float) * 4 * Size, &Memory));
  float *Initial = Memory;
  float *Final = Initial + Cells;
  Own.Halos = Final + Cells;
  initialRows(Initial, Size, Top - 1, Own.Rows + 2);
  void *Plates[2];
  for (int I = 0; I < 2; ++I) {
    check(olMemAlloc(Context, Own.Device, OL_ALLOC_TYPE_DEVICE, Bytes,
                     &Plates[I]));
    check(olMemcpy(NULL, Plates[I], Own.Device, Initial, NULL, Bytes));
  }

  MPI_Barrier(MPI_COMM_WORLD);
  double Start = milliseconds();
  for (uint32_t Step = 0; Step < Steps; ++Step)
    advance(&Own, Plates[Step % 2], Plates[1 - Step % 2]);
  check(olMemcpy(Own.Edges, Final, NULL, Plates[Steps % 2], Own.Device, Bytes));
  check(olSyncQueue(Own.Edges));

  uint64_t Here[2] = {
      !isCorrect(Final, Initial, Cells, Size, Steps),
      checksumOf(Final + Size, Top * Size, (size_t)Own.Rows * Size)};
  uint64_t Total[2];
  MPI_Allreduce(Here, Total, 2, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  if (Rank == 0)
    printf("%u steps of %u x %u cells on %d ranks: %.2f ms, checksum %016llx, "
           "%s\n",
           Steps, Size, Size, Ranks, milliseconds() - Start,
           (unsigned long long)Total[1], Total[0] == 0 ? "correct" : "WRONG");

  check(olDestroyContext(Context));
  check(olShutDown());
  MPI_Finalize();
  return Total[0] == 0 ? 0 : 1;
}
