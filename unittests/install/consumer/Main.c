// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Prints what the kernel in the file IMAGE gives.

// Both spellings must work.
#include <OffloadAPI.h>
#include <offload/OffloadExt.h>

#include <stdio.h>
#include <stdlib.h>

static void check(ol_result_t Result) {
  if (Result == OL_SUCCESS)
    return;
  fprintf(stderr, "%s\n", Result->Details);
  exit(1);
}

static bool takeFirst(ol_device_handle_t Device, void *Chosen) {
  *(ol_device_handle_t *)Chosen = Device;
  return false;
}

int main(void) {
  static char Image[1 << 16];
  FILE *File = fopen(IMAGE, "rb");
  if (!File)
    return 1;
  size_t Size = fread(Image, 1, sizeof(Image), File);
  fclose(File);

  ol_device_handle_t Device = NULL;
  ol_context_handle_t Context;
  ol_program_handle_t Program;
  ol_symbol_handle_t Kernel;
  void *Out;
  check(olInit(NULL));
  check(olIterateCompatibleDevices(Image, Size, takeFirst, &Device));
  check(olCreateContext(1, &Device, &Context));
  check(olCreateProgram(Context, Device, Image, Size, &Program));
  check(olGetSymbol(Program, "answer", OL_SYMBOL_KIND_KERNEL, &Kernel));
  check(olMemAllocHost(Context, Device, sizeof(int), &Out));

  ol_kernel_launch_size_args_t Grid = {1, {1, 1, 1}, {1, 1, 1}, 0};
  void *Args[] = {&Out};
  size_t ArgSizes[] = {sizeof(Out)};
  check(olLaunchKernel(NULL, Device, Kernel, &Grid, NULL, 1, Args, ArgSizes));
  printf("%d\n", *(int *)Out);
  check(olShutDown());
  return 0;
}
