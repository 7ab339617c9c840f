// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The functions of <string.h> that clang's built-ins become.

#include <stddef.h>

void *memcpy(void *To, const void *From, size_t Size) {
  return __builtin_memcpy(To, From, Size);
}

void *memmove(void *To, const void *From, size_t Size) {
  return __builtin_memmove(To, From, Size);
}

void *memset(void *To, int Byte, size_t Size) {
  return __builtin_memset(To, Byte, Size);
}

int memcmp(const void *Left, const void *Right, size_t Size) {
  const unsigned char *L = Left, *R = Right;
  for (size_t I = 0; I < Size; ++I)
    if (L[I] != R[I])
      return L[I] - R[I];
  return 0;
}

int bcmp(const void *Left, const void *Right, size_t Size) {
  return memcmp(Left, Right, Size);
}

void *memchr(const void *Bytes, int Wanted, size_t Size) {
  for (const unsigned char *Next = Bytes; Size != 0; --Size, ++Next)
    if (*Next == (unsigned char)Wanted)
      return (void *)Next;
  return nullptr;
}

size_t strlen(const char *Text) {
  size_t Length = 0;
  while (Text[Length] != 0)
    ++Length;
  return Length;
}

int strncmp(const char *Left, const char *Right, size_t Size) {
  for (size_t I = 0; I < Size; ++I)
    if (Left[I] != Right[I] || Left[I] == 0)
      return (unsigned char)Left[I] - (unsigned char)Right[I];
  return 0;
}

int strcmp(const char *Left, const char *Right) {
  return strncmp(Left, Right, ~(size_t)0);
}

char *strchr(const char *Text, int Wanted) {
  for (; *Text != (char)Wanted; ++Text)
    if (*Text == 0)
      return nullptr;
  return (char *)Text;
}

char *strcpy(char *To, const char *From) {
  return __builtin_memcpy(To, From, strlen(From) + 1);
}

char *strncpy(char *To, const char *From, size_t Size) {
  for (size_t I = 0; I < Size; ++I, From += *From != 0)
    To[I] = *From;
  return To;
}

char *strcat(char *To, const char *From) {
  __builtin_memcpy(To + strlen(To), From, strlen(From) + 1);
  return To;
}

char *strrchr(const char *Text, int Wanted) {
  for (size_t I = strlen(Text) + 1; I-- > 0;)
    if (Text[I] == (char)Wanted)
      return (char *)Text + I;
  return nullptr;
}

char *strstr(const char *Text, const char *Part) {
  for (const size_t Length = strlen(Part); strncmp(Text, Part, Length) != 0;
       ++Text)
    if (*Text == 0)
      return nullptr;
  return (char *)Text;
}
