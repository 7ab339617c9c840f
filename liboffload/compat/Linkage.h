// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A drop-in defines functions whose names it also imports. Symbol versions keep
// the two apart.

#ifndef OFFLOAD_COMPAT_LINKAGE_H
#define OFFLOAD_COMPAT_LINKAGE_H

#include <OffloadExt.h>

/// Declares liboffload.so's function as head_<Name>.
#define OFFLOAD_BIND(Name)                                                     \
  extern "C" decltype(::Name) head_##Name;                                     \
  asm(".symver head_" #Name ", " #Name "@LIBOFFLOAD_1.0");

/// The version comes from exports.map. With a .symver here too, GNU ld would
/// silently lose the import of the same name.
#define OFFLOAD_EXPORT(Name, Params)                                           \
  [[gnu::visibility("default")]] ol_result_t dropIn_##Name Params asm(#Name);  \
  ol_result_t dropIn_##Name Params

#define OFFLOAD_AND_LOCATION(...)                                              \
  (__VA_ARGS__ __VA_OPT__(, ) ol_code_location_t * Location)

/// Makes a function of liboffload.so, and its twin, ready for HEAD.
#define IMPORT(Name) OFFLOAD_BIND(Name) OFFLOAD_BIND(Name##WithCodeLoc)

/// Calls a function of liboffload.so, or its twin if there is a `Location`.
#define HEAD(Name, ...)                                                        \
  (Location ? head_##Name##WithCodeLoc(__VA_ARGS__ __VA_OPT__(, ) Location)    \
            : head_##Name(__VA_ARGS__))

/// Exports a function and its twin, which both return \p Result.
#define DROP_IN(Name, Params, Result)                                          \
  IMPORT(Name)                                                                 \
  OFFLOAD_EXPORT(Name, Params) {                                               \
    ol_code_location_t *const Location = nullptr;                              \
    return translateResult(Result);                                            \
  }                                                                            \
  OFFLOAD_EXPORT(Name##WithCodeLoc, OFFLOAD_AND_LOCATION Params) {             \
    return translateResult(Result);                                            \
  }

/// Exports olGet<Object>Info and olGet<Object>InfoSize.
#define DROP_IN_QUERIES(Object, Subject, Enum, ...)                            \
  DROP_IN(olGet##Object##Info,                                                 \
          (Subject, Enum PropName, size_t PropSize, void *PropValue),          \
          HEAD(olGet##Object##Info, __VA_ARGS__, translateQuery(PropName),     \
               PropSize, PropValue))                                           \
  DROP_IN(olGet##Object##InfoSize,                                             \
          (Subject, Enum PropName, size_t *PropSizeRet),                       \
          HEAD(olGet##Object##InfoSize, __VA_ARGS__, translateQuery(PropName), \
               PropSizeRet))

#endif // OFFLOAD_COMPAT_LINKAGE_H
