if(NOT OFFLOAD_CUDA_INCLUDE_DIR)
  offload_leave_out("the CUDA plugin" "cuda.h was not found; set OFFLOAD_CUDA_INCLUDE_DIR")
  return()
endif()

# Old PTX, which every driver can compile for every GPU.
foreach(kernel Fill Small StridedCopy)
  set(source "${PROJECT_SOURCE_DIR}/device_code/${kernel}.c")
  add_custom_command(OUTPUT ${kernel}.ptx.inc
    COMMAND "${OFFLOAD_CLANG}" --target=nvptx64-nvidia-cuda -march=sm_52 --cuda-feature=+ptx70 -std=gnu23 -O2
      -fno-jump-tables -nogpulib -nostdlibinc -Wall -Wextra -Werror -S "${source}" -o ${kernel}.ptx
    COMMAND "${CMAKE_COMMAND}" -DINPUT=${kernel}.ptx -DOUTPUT=${kernel}.ptx.inc
      -P "${PROJECT_SOURCE_DIR}/cmake/ListBytes.cmake"
    DEPENDS "${source}" "${PROJECT_SOURCE_DIR}/cmake/ListBytes.cmake"
    VERBATIM)
endforeach()

offload_add_component(offload_plugin_cuda
  CUDADevice.cpp
  CUDADeviceInfo.cpp
  CUDADriver.cpp
  CUDAGraph.cpp
  CUDAPlugin.cpp
  CUDAProgram.cpp
  CUDAQueue.cpp
  CUDATransfers.cpp
  Fill.ptx.inc
  Small.ptx.inc
  StridedCopy.ptx.inc)
set_target_properties(offload_plugin_cuda PROPERTIES UNITY_BUILD ${OFFLOAD_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(offload_plugin_cuda PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(offload_plugin_cuda SYSTEM PRIVATE "${OFFLOAD_CUDA_INCLUDE_DIR}")
target_link_libraries(offload_plugin_cuda PUBLIC offload_plugin_common)
