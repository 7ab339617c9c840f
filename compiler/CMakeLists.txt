# The runtime inside host images, as bitcode for the compiler to embed.
set(runtime "${CMAKE_CURRENT_SOURCE_DIR}/host/runtime")
add_custom_command(OUTPUT HostRuntime.inc
  COMMAND "${OFFLOAD_CLANG}" -std=c++20 -O1 -fPIC -ffreestanding -fno-exceptions -fno-stack-protector
    -Wall -Wextra -Wno-missing-field-initializers "-I${PROJECT_SOURCE_DIR}/plugins"
    -c -emit-llvm "${runtime}/Groups.cpp" "${runtime}/Regions.cpp" "${runtime}/StandIns.cpp"
  COMMAND "${OFFLOAD_LLVM_BINDIR}/llvm-link" Groups.bc Regions.bc StandIns.bc -o HostRuntime.bc
  COMMAND "${CMAKE_COMMAND}" -DINPUT=HostRuntime.bc -DOUTPUT=HostRuntime.inc
    -P "${PROJECT_SOURCE_DIR}/cmake/ListBytes.cmake"
  DEPENDS "${runtime}/Groups.cpp" "${runtime}/Regions.cpp" "${runtime}/StandIns.cpp"
    "${runtime}/Protocol.h" "${runtime}/WorkItem.h" "${PROJECT_SOURCE_DIR}/plugins/host/HostImageABI.h"
  BYPRODUCTS Groups.bc Regions.bc StandIns.bc HostRuntime.bc
  VERBATIM)

set(common
  AMDGPU.cpp
  Backend.cpp
  KernelMetadata.cpp
  Maths.cpp
  PTX.cpp
  SPIRV.cpp
  SPIRVCalls.cpp
  SPIRVKernels.cpp
  SPIRVMemory.cpp
  SPIRVOperations.cpp
  SPIRVRecords.cpp
  SourceTypes.cpp
  Tools.cpp
  WholeProgram.cpp)
set(host
  host/Bodies.cpp
  host/Calls.cpp
  host/Entries.cpp
  host/GroupMemory.cpp
  host/HostCompiler.cpp
  host/Kernels.cpp
  host/Operations.cpp
  host/Suspensions.cpp
  host/split/Exchanges.cpp
  host/split/ItemFunction.cpp
  host/split/Predicate.cpp
  host/split/Reentry.cpp
  host/split/SplitAtBarriers.cpp
  host/split/SplitKernel.cpp
  host/split/Strides.cpp
  host/split/Uniformity.cpp
  host/split/WideValues.cpp
  host/split/Widen.cpp)
add_library(offload_compiler STATIC ${common} ${host} HostRuntime.inc)
set_target_properties(offload_compiler PROPERTIES UNITY_BUILD ${OFFLOAD_UNITY_BUILD} UNITY_BUILD_MODE GROUP)
set_source_files_properties(${common} PROPERTIES UNITY_GROUP common)
set_source_files_properties(${host} PROPERTIES UNITY_GROUP host)
target_include_directories(offload_compiler
  PUBLIC . "${PROJECT_SOURCE_DIR}/plugins"
  PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(offload_compiler SYSTEM PUBLIC "${OFFLOAD_LLVM_INCLUDEDIR}")
# The time goes by inside libLLVM, so optimising this code would only slow the build.
target_compile_options(offload_compiler PUBLIC -fno-exceptions -O0)
find_library(OFFLOAD_LLVM_LIBRARY NAMES LLVM-22 LLVM HINTS "${OFFLOAD_LLVM_LIBDIR}" NO_DEFAULT_PATH REQUIRED
  DOC "LLVM 22 as a shared library")
target_link_libraries(offload_compiler PUBLIC "${OFFLOAD_LLVM_LIBRARY}")
