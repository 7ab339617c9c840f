find_path(OFFLOAD_LEVEL_ZERO_INCLUDE_DIR level_zero/ze_api.h DOC "The folder of level_zero/ze_api.h, of API 1.15 or later")
if(EXISTS "${OFFLOAD_LEVEL_ZERO_INCLUDE_DIR}/level_zero/ze_api.h")
  file(STRINGS "${OFFLOAD_LEVEL_ZERO_INCLUDE_DIR}/level_zero/ze_api.h" recent REGEX "ZE_API_VERSION_1_15 =")
endif()
if(NOT recent)
  offload_leave_out("the Level Zero plugin"
    "no level_zero/ze_api.h of API 1.15 or later was found; set OFFLOAD_LEVEL_ZERO_INCLUDE_DIR")
  return()
endif()

add_library(offload_level_zero_headers INTERFACE)
target_include_directories(offload_level_zero_headers SYSTEM INTERFACE
  "${OFFLOAD_LEVEL_ZERO_INCLUDE_DIR}" "${OFFLOAD_SPIRV_INCLUDE_DIR}")

offload_add_component(offload_plugin_level_zero
  ZeContext.cpp
  ZeDevice.cpp
  ZeDeviceInfo.cpp
  ZeDriver.cpp
  ZeEncoder.cpp
  ZeEvents.cpp
  ZeKernel.cpp
  ZeList.cpp
  ZeLoader.cpp
  ZeMemory.cpp
  ZePins.cpp
  ZePlugin.cpp
  ZeProgram.cpp
  ZeQueue.cpp
  ZeRecording.cpp)
set_target_properties(offload_plugin_level_zero PROPERTIES UNITY_BUILD ${OFFLOAD_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(offload_plugin_level_zero PUBLIC offload_plugin_common PRIVATE offload_level_zero_headers)
