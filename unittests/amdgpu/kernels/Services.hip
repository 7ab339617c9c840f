// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Kernels that use what HIP's runtime provides, spelled as its headers do.

#define DEVICE __attribute__((device))
#define KERNEL extern "C" __attribute__((global)) void

using Word = unsigned long long;

extern "C" {
DEVICE int printf(const char *, ...);
DEVICE Word __ockl_fprintf_stderr_begin();
DEVICE Word __ockl_fprintf_append_string_n(Word, const char *, Word, unsigned);
DEVICE __attribute__((address_space(1))) void *__ockl_dm_alloc(Word);
DEVICE void __ockl_dm_dealloc(Word);
DEVICE int __ockl_grid_is_valid();
DEVICE void __ockl_grid_sync();
DEVICE unsigned __ockl_multi_grid_size();
DEVICE Word __ockl_call_host_function(Word, Word, Word, Word, Word, Word, Word,
                                      Word);
}

KERNEL printEachKind(int *Length, const char *Text) {
  *Length = printf("%d %5u|%-4hhx|%lld %.2f %c %s %.3s|%*d %%%p\n", -7, 8U,
                   0x1FF, -(1LL << 40), 1.5, 'z', Text, "abcdefghijkl", 4, 9,
                   reinterpret_cast<void *>(0x1234));
}

#ifdef GRID_SYNC
KERNEL syncGrid() { __ockl_grid_sync(); }
#endif

#ifndef ONLY_PRINTF

KERNEL printIds() {
  printf("item %d of group %d, in a line of more than one request's words\n",
         __builtin_amdgcn_workitem_id_x(), __builtin_amdgcn_workgroup_id_x());
}

KERNEL printWith(const char *Format) { printf(Format, 5); }

KERNEL failAssertion() {
  __ockl_fprintf_append_string_n(__ockl_fprintf_stderr_begin(),
                                 "it does not hold\n", 18, 1);
  __builtin_trap();
}

KERNEL allocateAndFree(Word Size, int *Out) {
  auto *Memory = (volatile int *)__ockl_dm_alloc(Size);
  if (!Memory)
    return;
  Memory[Size / 4 - 1] = 5;
  *Out = Memory[Size / 4 - 1];
  __ockl_dm_dealloc((Word)Memory);
}

KERNEL askAboutGrid(Word *Out) {
  *Out = __ockl_grid_is_valid() ? __ockl_multi_grid_size() : 0;
}

KERNEL callHostFunction() { __ockl_call_host_function(1, 0, 0, 0, 0, 0, 0, 0); }

__attribute__((managed)) int Counts[3] = {40, 50, 60};
__attribute__((managed)) Word Zero;

KERNEL addOne() { Zero += ++Counts[1]; }

#endif
