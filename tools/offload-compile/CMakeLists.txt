# Builds that differ only in how the library is compiled can share one offload-compile.
set(OFFLOAD_PREBUILT_COMPILER "" CACHE FILEPATH "An offload-compile to use, instead of building one")
if(OFFLOAD_PREBUILT_COMPILER)
  add_executable(Offload::offload-compile IMPORTED GLOBAL)
  set_target_properties(Offload::offload-compile PROPERTIES IMPORTED_LOCATION "${OFFLOAD_PREBUILT_COMPILER}")
  return()
endif()

add_subdirectory("${PROJECT_SOURCE_DIR}/compiler" "${PROJECT_BINARY_DIR}/compiler")

add_executable(offload-compile Main.cpp)
add_executable(Offload::offload-compile ALIAS offload-compile)
target_compile_definitions(offload-compile PRIVATE "OFFLOAD_VERSION=\"${PROJECT_VERSION}\"")
target_link_libraries(offload-compile PRIVATE offload_compiler offload_headers)
set_target_properties(offload-compile PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON
  UNITY_BUILD ${OFFLOAD_UNITY_BUILD})
