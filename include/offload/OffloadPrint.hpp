// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Prints the API's enums, structs, results and _params_t structs to an
// llvm::raw_ostream. Needs C++17.

#ifndef OFFLOAD_OFFLOADPRINT_HPP
#define OFFLOAD_OFFLOADPRINT_HPP

#include "OffloadExt.h"

#include "llvm/Support/raw_ostream.h"

#include <cstring>
#include <type_traits>

// NOLINTBEGIN(readability-identifier-naming): LLVM's names.
template <typename T> struct is_handle : std::false_type {};
template <typename T> inline constexpr bool is_handle_v = is_handle<T>::value;
// NOLINTEND(readability-identifier-naming)

/// Prints a pointer and, if it has a type, what it points at.
template <typename T>
inline ol_result_t printPtr(llvm::raw_ostream &OS, const T *Ptr);

/// Prints the answer to \p Query that lies in the \p Size bytes at \p Ptr.
template <typename T>
inline void printTagged(llvm::raw_ostream &OS, const void *Ptr, T Query,
                        size_t Size);

#include "OffloadPrintDeclarations.inc"

inline llvm::raw_ostream &operator<<(llvm::raw_ostream &OS,
                                     ol_result_t Result) {
  return Result ? OS << Result->Code : OS << "OL_SUCCESS";
}

/// Not part of the API.
namespace offload_print {

template <typename T> void address(llvm::raw_ostream &OS, T *Ptr) {
  if (Ptr)
    OS << reinterpret_cast<const void *>(Ptr);
  else
    OS << "nullptr";
}

template <typename T> void member(llvm::raw_ostream &OS, const T &Value) {
  if constexpr (std::is_same_v<T, const char *>)
    printPtr(OS, Value);
  else if constexpr (std::is_pointer_v<T>)
    address(OS, Value);
  else if constexpr (std::is_same_v<T, bool>)
    // Read as a byte, since the caller may not have set it.
    OS << (*reinterpret_cast<const char *>(&Value) ? "true" : "false");
  else
    OS << Value;
}

/// \p Unwritten says that the call failed, and so left its outputs alone.
template <typename T>
void parameter(llvm::raw_ostream &OS, const T &Value, bool Unwritten) {
  using Pointee = std::remove_pointer_t<T>;
  if constexpr (!std::is_pointer_v<T> || is_handle_v<T> ||
                std::is_function_v<Pointee>)
    member(OS, Value);
  else if (Unwritten && !std::is_const_v<Pointee>)
    address(OS, Value);
  else
    printPtr(OS, Value);
}

template <typename T>
void sized(llvm::raw_ostream &OS, T *Struct, bool Unwritten) {
  if (Struct && Struct->Size >= sizeof(T))
    parameter(OS, Struct, Unwritten);
  else
    address(OS, Struct);
}

template <typename T>
void answer(llvm::raw_ostream &OS, const void *Ptr, size_t Size) {
  using Element = std::remove_extent_t<T>;
  address(OS, Ptr);
  if (!Ptr || Size < sizeof(Element))
    return;
  OS << " (";
  if constexpr (std::is_same_v<Element, char>) {
    llvm::StringRef Buffer(static_cast<const char *>(Ptr), Size);
    OS << Buffer.take_until([](char Letter) { return Letter == '\0'; });
  } else {
    // The size of the buffer does not tell how much of an array was written.
    Element First;
    std::memcpy(static_cast<void *>(&First), Ptr, sizeof(Element));
    member(OS, First);
    if (std::is_array_v<T> && Size >= 2 * sizeof(Element))
      OS << ", ...";
  }
  OS << ")";
}

} // namespace offload_print

template <typename T>
inline ol_result_t printPtr(llvm::raw_ostream &OS, const T *Ptr) {
  offload_print::address(OS, Ptr);
  if constexpr (!std::is_void_v<T> && !is_handle_v<T *>) {
    if (!Ptr)
      return OL_SUCCESS;
    OS << " (";
    if constexpr (std::is_same_v<T, char>)
      OS << Ptr;
    else
      offload_print::member(OS, *Ptr);
    OS << ")";
  }
  return OL_SUCCESS;
}

#include "OffloadPrintDefinitions.inc"

#endif // OFFLOAD_OFFLOADPRINT_HPP
