# A stand-in for the kernel driver, over which Intel's real driver starts. docs/level-zero.md describes it.

set(OFFLOAD_INTEL_DRIVER "" CACHE PATH "A prefix with Intel's GPU driver, all that it needs, and drm/xe_drm.h")
if(NOT TARGET offload_plugin_level_zero OR NOT EXISTS "${OFFLOAD_INTEL_DRIVER}/lib/libze_intel_gpu.so.1")
  offload_leave_out("the tests on Intel's driver" "they need the plugin, and that driver in OFFLOAD_INTEL_DRIVER")
  return()
elseif(OFFLOAD_SANITIZE)
  # A sanitizer's runtime is built for the system's C library.
  return()
endif()

set(folder "${PROJECT_BINARY_DIR}/simulators/intel")
add_library(fake_intel SHARED Batch.cpp Driver.cpp Interpose.cpp Memory.cpp Model.cpp)
set_target_properties(fake_intel PROPERTIES OUTPUT_NAME fake_xe LIBRARY_OUTPUT_DIRECTORY "${folder}"
  UNITY_BUILD ${OFFLOAD_UNITY_BUILD} LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_source_files_properties(Interpose.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(fake_intel SYSTEM PRIVATE "${OFFLOAD_INTEL_DRIVER}/include")
target_link_options(fake_intel PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_libraries(fake_intel PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

configure_file(run "${folder}/run" COPYONLY)
file(CREATE_LINK "${OFFLOAD_INTEL_DRIVER}/lib" "${folder}/lib" SYMBOLIC)
