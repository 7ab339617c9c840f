# A strict Level Zero driver for the real loader. docs/level-zero.md describes it.

set(OFFLOAD_LEVEL_ZERO_RUNTIME "" CACHE PATH "A prefix with the Level Zero loader and SPIRV-Tools")
set(runtime "${OFFLOAD_LEVEL_ZERO_RUNTIME}")
if(NOT TARGET offload_plugin_level_zero OR NOT EXISTS "${runtime}/lib/libze_loader.so.1"
    OR NOT EXISTS "${runtime}/lib/libSPIRV-Tools-shared.so")
  offload_leave_out("the Level Zero simulator"
    "it needs the plugin, and the loader and SPIRV-Tools in OFFLOAD_LEVEL_ZERO_RUNTIME")
  return()
endif()

# Links to just what is needed, since the prefix has its own builds of many of the system's headers and libraries.
set(folder "${PROJECT_BINARY_DIR}/simulators/level_zero")
set(headers "${CMAKE_CURRENT_BINARY_DIR}/include")
file(MAKE_DIRECTORY "${folder}" "${headers}")
file(CREATE_LINK "${runtime}/include/spirv-tools" "${headers}/spirv-tools" SYMBOLIC)
# The loader and SPIRV-Tools need the prefix's newer C++ library, which the program must then start with.
foreach(name libze_validation_layer.so.1 libstdc++.so.6 libgcc_s.so.1)
  file(CREATE_LINK "${runtime}/lib/${name}" "${folder}/${name}" SYMBOLIC)
endforeach()

file(CREATE_LINK "${runtime}/lib/libze_loader.so.1" "${folder}/libze_real_loader.so" SYMBOLIC)

# An empty library, linked only to make the serializer depend on the real loader by that name.
file(CONFIGURE OUTPUT Empty.c CONTENT "typedef int Empty;")
add_library(ze_real_loader SHARED "${CMAKE_CURRENT_BINARY_DIR}/Empty.c")
set_target_properties(ze_real_loader PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
add_library(fake_level_zero_serializer SHARED Serializer.cpp)
set_target_properties(fake_level_zero_serializer PROPERTIES OUTPUT_NAME ze_loader SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY "${folder}" SKIP_BUILD_RPATH ON)
target_link_options(fake_level_zero_serializer PRIVATE LINKER:--no-as-needed)
target_link_libraries(fake_level_zero_serializer PRIVATE ze_real_loader offload_level_zero_headers ${CMAKE_DL_LIBS})

add_subdirectory(spirv)

add_library(fake_level_zero SHARED
  Devices.cpp
  Driver.cpp
  Events.cpp
  Execution.cpp
  Kernels.cpp
  Lists.cpp
  Memory.cpp
  Modules.cpp
  NativeBinary.cpp)
set_target_properties(fake_level_zero PROPERTIES OUTPUT_NAME ze_fake_driver LIBRARY_OUTPUT_DIRECTORY "${folder}"
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map" UNITY_BUILD ${OFFLOAD_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
add_dependencies(fake_level_zero fake_level_zero_serializer)
# The time goes by in the interpreter.
target_compile_options(fake_level_zero PRIVATE -O0)
target_link_libraries(fake_level_zero PRIVATE offload_image offload_level_zero_headers fake_level_zero_interpreter)
# Its threads and exit handlers must survive dlclose.
target_link_options(fake_level_zero PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:-z,nodelete LINKER:-Bsymbolic)

configure_file(run "${folder}/run" COPYONLY)
