# What offload-bench --kernels needs: the kernels as an image and as text, and the OpenMP loops.

offload_add_kernels(offload-bench-host-kernels SOURCE Kernels.c OUTPUT HostKernels.bin TARGETS host)
set(list_bytes "${PROJECT_SOURCE_DIR}/cmake/ListBytes.cmake")
add_custom_command(OUTPUT HostKernels.bin.inc HostKernels.c.inc
  COMMAND "${CMAKE_COMMAND}" -DINPUT=HostKernels.bin -DOUTPUT=HostKernels.bin.inc -P "${list_bytes}"
  COMMAND "${CMAKE_COMMAND}" "-DINPUT=${CMAKE_CURRENT_SOURCE_DIR}/Kernels.c" -DOUTPUT=HostKernels.c.inc -P "${list_bytes}"
  DEPENDS offload-bench-host-kernels "${CMAKE_CURRENT_BINARY_DIR}/HostKernels.bin" Kernels.c "${list_bytes}"
  VERBATIM)

add_library(offload_bench_kernel_rows OBJECT KernelRows.cpp PoCL.cpp Runners.cpp HostKernels.bin.inc HostKernels.c.inc)
set_target_properties(offload_bench_kernel_rows PROPERTIES UNITY_BUILD ${OFFLOAD_UNITY_BUILD})
target_include_directories(offload_bench_kernel_rows PRIVATE .. "${CMAKE_CURRENT_BINARY_DIR}")

find_path(OFFLOAD_OPENCL_INCLUDE_DIR CL/cl.h DOC "The folder of CL/cl.h")
if(OFFLOAD_OPENCL_INCLUDE_DIR)
  target_compile_definitions(offload_bench_kernel_rows PRIVATE OFFLOAD_HAS_OPENCL)
  target_include_directories(offload_bench_kernel_rows SYSTEM PRIVATE "${OFFLOAD_OPENCL_INCLUDE_DIR}")
else()
  offload_leave_out("offload-bench --pocl" "CL/cl.h was not found")
endif()

# A sanitizer's checks would keep the loops from vectorising.
if(OFFLOAD_SANITIZE)
  return()
endif()
find_package(OpenMP QUIET COMPONENTS C)
if(NOT OpenMP_C_FOUND)
  offload_leave_out("offload-bench --kernels" "the C compiler has no OpenMP")
  return()
endif()
set(levels baseline)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  list(APPEND levels x86-64-v3 x86-64-v4)
endif()
foreach(level IN LISTS levels)
  add_library(bench-loops-${level} MODULE Loops.c)
  set_target_properties(bench-loops-${level} PROPERTIES PREFIX ""
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/offload")
  target_compile_options(bench-loops-${level} PRIVATE -O3 -fno-math-errno
    $<$<NOT:$<STREQUAL:${level},baseline>>:-march=${level}>)
  target_link_libraries(bench-loops-${level} PRIVATE OpenMP::OpenMP_C m)
  add_dependencies(offload-bench bench-loops-${level})
  install(TARGETS bench-loops-${level} DESTINATION "${CMAKE_INSTALL_LIBDIR}/offload")
endforeach()
