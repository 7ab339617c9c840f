# Finds what the project is built from.

find_package(Threads REQUIRED)
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

# llvm-config instead of LLVM's CMake package, which demands every library and tool that LLVM was built with.
find_program(OFFLOAD_LLVM_CONFIG NAMES llvm-config-22 llvm-config HINTS /usr/lib/llvm-22/bin REQUIRED
  DOC "LLVM 22's llvm-config")
foreach(question version includedir libdir bindir)
  string(TOUPPER ${question} upper)
  execute_process(COMMAND "${OFFLOAD_LLVM_CONFIG}" --${question} OUTPUT_VARIABLE OFFLOAD_LLVM_${upper}
    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endforeach()
if(NOT OFFLOAD_LLVM_VERSION MATCHES "^22\\.")
  message(FATAL_ERROR "liboffload needs LLVM 22, but ${OFFLOAD_LLVM_CONFIG} is of ${OFFLOAD_LLVM_VERSION}. "
    "Install llvm-22-dev, or set OFFLOAD_LLVM_CONFIG.")
endif()
string(REGEX REPLACE "^(22\\.[0-9]+).*" "libLLVM.so.\\1" OFFLOAD_LLVM_SONAME "${OFFLOAD_LLVM_VERSION}")
execute_process(COMMAND "${OFFLOAD_LLVM_CONFIG}" --assertion-mode OUTPUT_VARIABLE llvm_asserts
  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
if(llvm_asserts)
  message(FATAL_ERROR "${OFFLOAD_LLVM_CONFIG} is of an LLVM with assertions, which could abort the application. "
    "Set OFFLOAD_LLVM_CONFIG to that of a release build.")
endif()
find_program(OFFLOAD_CLANG clang HINTS "${OFFLOAD_LLVM_BINDIR}" NO_DEFAULT_PATH REQUIRED
  DOC "The clang 22 that builds kernels")

add_library(offload_llvm INTERFACE)
target_include_directories(offload_llvm SYSTEM INTERFACE "${OFFLOAD_LLVM_INCLUDEDIR}")
foreach(library Object BinaryFormat TargetParser Support Demangle)
  target_link_libraries(offload_llvm INTERFACE "${OFFLOAD_LLVM_LIBDIR}/libLLVM${library}.a")
endforeach()
target_link_libraries(offload_llvm INTERFACE Threads::Threads ${CMAKE_DL_LIBS})
# Most of what those archives refer to is never reached.
target_link_options(offload_llvm INTERFACE LINKER:--gc-sections)

find_path(OFFLOAD_SPIRV_INCLUDE_DIR spirv/unified1/spirv.hpp REQUIRED
  DOC "The folder of Khronos's SPIR-V headers, from the package spirv-headers")
find_path(OFFLOAD_CUDA_INCLUDE_DIR cuda.h
  HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda /opt/cuda PATH_SUFFIXES include
  DOC "The folder of cuda.h")
find_program(OFFLOAD_PTXAS ptxas HINTS "${OFFLOAD_CUDA_INCLUDE_DIR}/../bin"
  DOC "The ptxas that offload_add_kernels uses")
find_path(OFFLOAD_HSA_INCLUDE_DIR hsa/hsa_ext_amd.h HINTS ENV ROCM_PATH PATHS /opt/rocm PATH_SUFFIXES include
  DOC "The folder of ROCr's hsa/hsa.h")
