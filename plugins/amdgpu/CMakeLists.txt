find_program(OFFLOAD_LLD ld.lld HINTS "${OFFLOAD_LLVM_BINDIR}" NO_DEFAULT_PATH DOC "The lld that links code objects")
if(NOT OFFLOAD_HSA_INCLUDE_DIR)
  offload_leave_out("the AMDGPU plugin" "hsa/hsa.h was not found; set OFFLOAD_HSA_INCLUDE_DIR")
  return()
elseif(NOT OFFLOAD_LLD)
  offload_leave_out("the AMDGPU plugin" "ld.lld was not found; install lld-22")
  return()
endif()

# The plugin's own kernels, for what offload-compile calls amdgpu. Generic targets need code objects of version 6.
set(device_code "${PROJECT_SOURCE_DIR}/device_code")
set(arrays "")
set(table "")
set(images "")
foreach(target gfx9-generic gfx906 gfx908 gfx90a gfx942 gfx950 gfx10-1-generic gfx10-3-generic gfx1030 gfx11-generic
    gfx1100 gfx1101 gfx12-generic)
  set(version 5)
  if(target MATCHES generic)
    set(version 6)
  endif()
  add_custom_command(OUTPUT ${target}.inc
    COMMAND "${OFFLOAD_CLANG}" --target=amdgcn-amd-amdhsa -mcpu=${target} -mcode-object-version=${version} -std=gnu23 -O2
      -nogpulib -nostdlibinc -Wall -Wextra -Werror "-I${device_code}" -flto
      "${CMAKE_CURRENT_SOURCE_DIR}/Builtins.c" -o ${target}.hsaco
    COMMAND "${CMAKE_COMMAND}" -DINPUT=${target}.hsaco -DOUTPUT=${target}.inc -P "${PROJECT_SOURCE_DIR}/cmake/ListBytes.cmake"
    DEPENDS Builtins.c "${device_code}/Copy.c" "${device_code}/Fill.c" "${device_code}/StridedCopy.c"
    BYPRODUCTS ${target}.hsaco
    VERBATIM)
  string(MAKE_C_IDENTIFIER "For_${target}" array)
  string(APPEND arrays "alignas(8) constexpr uint8_t ${array}[] = {\n#include \"${target}.inc\"\n};\n")
  string(APPEND table "{\"${target}\", ${array}},\n")
  list(APPEND images ${target}.inc)
endforeach()
file(CONFIGURE OUTPUT Builtins.inc CONTENT "// NOLINTBEGIN\n${arrays}constexpr BuiltinImage BuiltinImages[] = {\n${table}};\n// NOLINTEND\n")

offload_add_component(offload_plugin_amdgpu
  AMDGPUDevice.cpp
  AMDGPUDeviceInfo.cpp
  AMDGPUKernel.cpp
  AMDGPUMarker.cpp
  AMDGPUPlugin.cpp
  AMDGPUProgram.cpp
  AMDGPUQueue.cpp
  Agent.cpp
  CopyEngines.cpp
  Faults.cpp
  HSA.cpp
  HostCalls.cpp
  Ring.cpp
  RingPool.cpp
  SharedRing.cpp
  Slot.cpp
  SpareRings.cpp
  System.cpp
  WorkList.cpp
  ${images})
set_target_properties(offload_plugin_amdgpu PROPERTIES UNITY_BUILD ${OFFLOAD_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(offload_plugin_amdgpu PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(offload_plugin_amdgpu SYSTEM PRIVATE "${OFFLOAD_HSA_INCLUDE_DIR}")
target_link_libraries(offload_plugin_amdgpu PUBLIC offload_plugin_common)
