// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// printf and assert, which hand their text to the host.

#include "image/KernelServicesABI.h"

#include <gpuintrin.h>
#include <stdarg.h>

OffloadOutput __offload_service_output;
OffloadAssertions __offload_service_assertions;

/// Counts words, and writes them too once it has a place.
typedef struct {
  uint64_t Next;
  bool Writes;
} Writer;

static void put(Writer *To, uint64_t Word) {
  const OffloadOutput *Ring = &__offload_service_output;
  if (To->Writes)
    Ring->Words[To->Next & (Ring->NumWords - 1)] = Word;
  ++To->Next;
}

/// With a precision, the text need not have an end.
static void putText(Writer *To, const char *Text, uint32_t MostBytes) {
  uint64_t Word = 0;
  uint32_t Length = 0;
  for (; Length < MostBytes && Text[Length] != 0; ++Length) {
    Word |= (uint64_t)(unsigned char)Text[Length] << Length % 8 * 8;
    if (Length % 8 == 7) {
      put(To, Word);
      Word = 0;
    }
  }
  put(To, Word);
}

static bool isOneOf(char Letter, uint32_t Letters) {
  return Letter >= 'a' && Letter <= 'z' && (Letters >> (Letter - 'a') & 1) != 0;
}

#define LETTER(Name) (1U << ((Name) - 'a'))

static void putAll(Writer *To, const char *Format, va_list Args) {
  put(To, 0);
  putText(To, Format, UINT32_MAX);
  bool IsInside = false, IsLong = false, HasPoint = false;
  uint32_t Precision = 0;
  for (char Next; (Next = *Format) != 0; ++Format) {
    const char Lower = (char)(Next | 0x20);
    if (!IsInside || Next == '%') {
      IsInside = !IsInside && Next == '%';
      IsLong = HasPoint = false;
    } else if (Next == '.') {
      HasPoint = true;
      Precision = 0;
    } else if (Next >= '0' && Next <= '9') {
      Precision = Precision * 10 + (uint32_t)(Next - '0');
    } else if (Next == '*') {
      put(To, Precision = va_arg(Args, uint32_t));
    } else if (isOneOf(Lower,
                       LETTER('l') | LETTER('j') | LETTER('z') | LETTER('t'))) {
      IsLong = true;
    } else if (Next == 's') {
      const char *Text = va_arg(Args, const char *);
      putText(To, Text ? Text : "(null)", HasPoint ? Precision : UINT32_MAX);
      IsInside = false;
    } else if (isOneOf(Lower,
                       LETTER('a') | LETTER('e') | LETTER('f') | LETTER('g'))) {
      put(To, __builtin_bit_cast(uint64_t, va_arg(Args, double)));
      IsInside = false;
    } else if (Next == 'X' ||
               isOneOf(Next, LETTER('c') | LETTER('d') | LETTER('i') |
                                 LETTER('n') | LETTER('o') | LETTER('p') |
                                 LETTER('u') | LETTER('x'))) {
      put(To, (IsLong && Next != 'c') || Next == 'p' || Next == 'n'
                  ? va_arg(Args, uint64_t)
                  : va_arg(Args, uint32_t));
      IsInside = false;
    } else {
      IsInside = Next == '-' || Next == '+' || Next == ' ' || Next == '#' ||
                 Next == 'h';
    }
  }
}

static uint64_t addTo(uint64_t *Count, uint64_t Added) {
  return __scoped_atomic_fetch_add(Count, Added, __ATOMIC_RELAXED,
                                   __MEMORY_SCOPE_DEVICE);
}

/// It never waits for room, since a lane that waited might stop the one that
/// the host waits for. Gives 0, or -1 if there was none.
int vprintf(const char *Format, va_list Args) {
  const OffloadOutput *Ring = &__offload_service_output;
  if (!Ring->Words)
    return -1;
  Writer Counter = {.Next = 1};
  va_list Copy;
  va_copy(Copy, Args);
  putAll(&Counter, Format, Copy);
  va_end(Copy);
  const uint64_t Length = Counter.Next;
  // The host may be ahead of a count that this lane took earlier.
  const int64_t Pending = (int64_t)(addTo(&Ring->Counts->Admitted, Length) +
                                    Length - Ring->Status->Printed);
  if (Pending > (int64_t)Ring->NumWords) {
    addTo(&Ring->Counts->Admitted, -Length);
    Ring->Status->HasDropped = true;
    return -1;
  }
  const uint64_t First = addTo(&Ring->Counts->Placed, Length);
  putAll(&(Writer){First + 1, true}, Format, Args);
  __scoped_atomic_thread_fence(__ATOMIC_RELEASE, __MEMORY_SCOPE_SYSTEM);
  Ring->Words[First & (Ring->NumWords - 1)] =
      (uint64_t)OffloadRecordMark << 32 | Length;
  return 0;
}

static void copyText(volatile char *To, const char *From, uint32_t Size) {
  uint32_t Length = 0;
#pragma nounroll
  for (; Length + 1 < Size && From[Length] != 0; ++Length)
    To[Length] = From[Length];
  To[Length] = 0;
}

[[gnu::cold, gnu::noreturn]] void __assert_fail(const char *Condition,
                                                const char *File, unsigned Line,
                                                const char *) {
  volatile OffloadAssertion *Places = __offload_service_assertions.Places;
  if (!Places)
    __builtin_trap();
  volatile OffloadAssertion *Place = Places + Line % OffloadNumAssertions;
  if (!Place->IsReady) {
    uint64_t Group = 0, Item = 0;
    for (int Axis = 2; Axis >= 0; --Axis) {
      Group = Group * __gpu_num_blocks(Axis) + __gpu_block_id(Axis);
      Item = Item * __gpu_num_threads(Axis) + __gpu_thread_id(Axis);
    }
    Place->Line = Line;
    Place->Failing = Group << 10 | Item;
    copyText(Place->File, File, sizeof(Place->File));
    copyText(Place->Condition, Condition, sizeof(Place->Condition));
    __scoped_atomic_thread_fence(__ATOMIC_RELEASE, __MEMORY_SCOPE_SYSTEM);
    Place->IsReady = true;
  }
  __scoped_atomic_thread_fence(__ATOMIC_SEQ_CST, __MEMORY_SCOPE_SYSTEM);
  __builtin_trap();
}
