# The drop-ins for upstream's libLLVMOffload. Each lies in a folder of its own, off the default search path.

foreach(generation 22 23)
  set(target offload-llvm-${generation})
  set(folder offload/llvm-${generation})
  add_library(${target} SHARED Errors.cpp Functions.cpp)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME LLVMOffload SOVERSION ${generation}.1
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${folder}" INSTALL_RPATH "$ORIGIN/../.."
    BUILD_WITH_INSTALL_RPATH ON CXX_VISIBILITY_PRESET hidden LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
  target_compile_definitions(${target} PRIVATE OFFLOAD_LLVM_GENERATION=${generation})
  target_compile_options(${target} PRIVATE -fno-exceptions -fno-plt $<$<CONFIG:>:-O2>)
  target_include_directories(${target} PRIVATE ..)
  target_link_libraries(${target} PRIVATE offload)
  offload_count_lines(${target})
  # nodelete: callers keep errors for ever.
  target_link_options(${target} PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:-z,nodelete LINKER:--as-needed)
endforeach()
