# The drop-ins for upstream's libLLVMOffload. Each lies in a folder of its own, off the default search path.

foreach(generation 22 23 24)
  set(target offload-llvm-${generation})
  set(folder offload/llvm-${generation})
  if(generation LESS 24)
    add_library(${target} SHARED Errors.cpp Functions.cpp)
  else()
    add_library(${target} SHARED Forwarders.cpp)
  endif()
  set_target_properties(${target} PROPERTIES OUTPUT_NAME LLVMOffload SOVERSION ${generation}.1
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${folder}" INSTALL_RPATH "$ORIGIN/../.."
    BUILD_WITH_INSTALL_RPATH ON CXX_VISIBILITY_PRESET hidden LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
  target_compile_definitions(${target} PRIVATE OFFLOAD_LLVM_GENERATION=${generation})
  target_compile_options(${target} PRIVATE -fno-exceptions -fno-plt $<$<CONFIG:>:-O2>)
  target_include_directories(${target} PRIVATE .. "${PROJECT_BINARY_DIR}/generated")
  target_link_libraries(${target} PRIVATE offload)
  offload_count_lines(${target})
  # nodelete: callers keep errors for ever.
  target_link_options(${target} PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:-z,nodelete LINKER:--as-needed)
endforeach()

# Until its release, LLVM 24's library has these names: in a build from source, and in the nightly packages.
set(folder "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/offload/llvm-24")
file(MAKE_DIRECTORY "${folder}")
foreach(version 24.0git 24.0)
  file(CREATE_LINK libLLVMOffload.so.24.1 "${folder}/libLLVMOffload.so.${version}" SYMBOLIC)
  set_property(TARGET offload-llvm-24 APPEND PROPERTY OFFLOAD_ALIASES "${folder}/libLLVMOffload.so.${version}")
endforeach()
