# The drop-ins for upstream's libomptarget, beside those for its libLLVMOffload.

find_library(OFFLOAD_LIBOMP NAMES libomp.so.5 HINTS "${OFFLOAD_LLVM_LIBDIR}" DOC "LLVM's OpenMP runtime for the host")
if(NOT OFFLOAD_LIBOMP)
  offload_leave_out("the OpenMP drop-ins" "libomp was not found; install libomp-22-dev")
  return()
endif()

function(configure_openmp_target target)
  set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(${target} PRIVATE -fno-exceptions -fno-plt $<$<CONFIG:>:-O2>)
  target_link_libraries(${target} PRIVATE offload)
endfunction()

add_library(offload_openmp OBJECT
  Construct.cpp
  Copies.cpp
  Device.cpp
  Diagnostics.cpp
  Directives.cpp
  Grid.cpp
  Handles.cpp
  Libomp.cpp
  MapItems.cpp
  MappingTable.cpp
  Planner.cpp
  Program.cpp
  Region.cpp
  Registry.cpp
  Routines.cpp
  StridedSection.cpp)
configure_openmp_target(offload_openmp)
set_target_properties(offload_openmp PROPERTIES UNITY_BUILD ${OFFLOAD_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)

foreach(generation 19 22)
  set(target omptarget-${generation})
  set(folder offload/llvm-${generation})
  add_library(${target} SHARED Entries.cpp)
  configure_openmp_target(${target})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME omptarget SOVERSION ${generation}.1
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${folder}" INSTALL_RPATH "$ORIGIN/../.."
    BUILD_WITH_INSTALL_RPATH ON LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
  target_compile_definitions(${target} PRIVATE OFFLOAD_LLVM_GENERATION=${generation})
  target_link_libraries(${target} PRIVATE offload_openmp "${OFFLOAD_LIBOMP}")
  # nodelete: mappings outlive the library that made them.
  target_link_options(${target} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
    LINKER:-z,nodelete LINKER:--as-needed LINKER:--gc-sections)
  if(NOT OFFLOAD_SANITIZE)
    target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc LINKER:--no-undefined)
  endif()
endforeach()
