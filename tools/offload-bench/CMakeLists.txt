# The portable PTX serves every other GPU; the simulated one and the peer want a cubin.
offload_add_kernels(offload-bench-kernels SOURCE Kernels.c OUTPUT Kernels.bin TARGETS host sm_75 sm_90 spirv64)
add_custom_command(OUTPUT Kernels.bin.inc
  COMMAND "${CMAKE_COMMAND}" -DINPUT=Kernels.bin -DOUTPUT=Kernels.bin.inc -P "${PROJECT_SOURCE_DIR}/cmake/ListBytes.cmake"
  DEPENDS offload-bench-kernels "${CMAKE_CURRENT_BINARY_DIR}/Kernels.bin" "${PROJECT_SOURCE_DIR}/cmake/ListBytes.cmake"
  VERBATIM)
offload_add_kernels(offload-bench-bitcode SOURCE Kernels.c OUTPUT Kernels.bc FORMAT bitcode OPTIONS -DWITHOUT_STEPS)
add_custom_command(OUTPUT Kernels.bc.inc
  COMMAND "${CMAKE_COMMAND}" -DINPUT=Kernels.bc -DOUTPUT=Kernels.bc.inc -P "${PROJECT_SOURCE_DIR}/cmake/ListBytes.cmake"
  DEPENDS offload-bench-bitcode "${CMAKE_CURRENT_BINARY_DIR}/Kernels.bc" "${PROJECT_SOURCE_DIR}/cmake/ListBytes.cmake"
  VERBATIM)

add_executable(offload-bench
  ApplicationRows.cpp
  BitcodeRows.cpp
  Driver.cpp
  ExtensionRows.cpp
  LaunchRows.cpp
  Libraries.cpp
  Main.cpp
  Measure.cpp
  MemoryRows.cpp
  ProcessRows.cpp
  Report.cpp
  Row.cpp
  ScaleRows.cpp
  SequenceRows.cpp
  Kernels.bc.inc
  Kernels.bin.inc)
set_target_properties(offload-bench PROPERTIES UNITY_BUILD ${OFFLOAD_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(offload-bench PRIVATE . "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(offload-bench PRIVATE offload offload_llvm)
if(TARGET offload_plugin_cuda)
  target_compile_definitions(offload-bench PRIVATE OFFLOAD_HAS_CUDA)
  target_include_directories(offload-bench SYSTEM PRIVATE "${OFFLOAD_CUDA_INCLUDE_DIR}")
endif()

add_subdirectory(host)
target_link_libraries(offload-bench PRIVATE offload_bench_kernel_rows)

# Lies beside the library, where offload-bench looks for it.
add_executable(offload-start-probe StartProbe.c)
set_target_properties(offload-start-probe PROPERTIES OUTPUT_NAME start-probe
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/offload")
target_link_libraries(offload-start-probe PRIVATE offload_headers ${CMAKE_DL_LIBS})
add_dependencies(offload-bench offload-compiler offload-start-probe)
