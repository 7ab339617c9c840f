# The optional compiler module: a small library that liboffload.so opens, and the program in which it runs LLVM.

set(folder "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/offload")
set(soname "OFFLOAD_LLVM_SONAME=\"${OFFLOAD_LLVM_SONAME}\"")

add_library(offload-compiler MODULE ../base/Tools.cpp Child.cpp DiskCache.cpp Files.cpp Module.cpp)
set_target_properties(offload-compiler PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${folder}" CXX_VISIBILITY_PRESET hidden
  UNITY_BUILD ${OFFLOAD_UNITY_BUILD} LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_include_directories(offload-compiler PRIVATE .. "${PROJECT_SOURCE_DIR}")
target_compile_definitions(offload-compiler PRIVATE ${soname}
  "OFFLOAD_CLANG=\"${OFFLOAD_CLANG}\"" "OFFLOAD_LLVM_LIBDIR=\"${OFFLOAD_LLVM_LIBDIR}\"")
target_compile_options(offload-compiler PRIVATE -fno-exceptions)
target_link_libraries(offload-compiler PRIVATE offload_headers offload_llvm)
target_link_options(offload-compiler PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:--as-needed)
if(NOT OFFLOAD_SANITIZE)
  target_link_options(offload-compiler PRIVATE -static-libstdc++ -static-libgcc LINKER:--no-undefined)
endif()

if(OFFLOAD_PREBUILT_COMPILER)
  cmake_path(GET OFFLOAD_PREBUILT_COMPILER PARENT_PATH prebuilt)
  file(MAKE_DIRECTORY "${folder}")
  file(CREATE_LINK "${prebuilt}/../lib/offload/compiler-worker" "${folder}/compiler-worker" SYMBOLIC)
  return()
endif()

add_executable(offload-compiler-worker Child.cpp Files.cpp Retarget.cpp Worker.cpp)
set_target_properties(offload-compiler-worker PROPERTIES OUTPUT_NAME compiler-worker RUNTIME_OUTPUT_DIRECTORY "${folder}"
  UNITY_BUILD ${OFFLOAD_UNITY_BUILD} INSTALL_RPATH_USE_LINK_PATH ON)
target_compile_definitions(offload-compiler-worker PRIVATE ${soname})
target_link_libraries(offload-compiler-worker PRIVATE offload_compiler offload_headers ${CMAKE_DL_LIBS})
add_dependencies(offload-compiler offload-compiler-worker)
