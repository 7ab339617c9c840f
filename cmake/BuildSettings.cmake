# What every target of the project is built with.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# The build tree has the layout of an install, so programs find their files the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
# GCC follows null pointers that cannot occur into std::atomic, and reports them as overflows.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overflow>)
if(OFFLOAD_WERROR)
  add_compile_options(-Werror)
endif()
if(OFFLOAD_SANITIZE)
  add_compile_options(-fsanitize=${OFFLOAD_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${OFFLOAD_SANITIZE})
endif()

# Reports a part that cannot be built here.
function(offload_leave_out part reason)
  if(OFFLOAD_REQUIRE_ALL)
    message(FATAL_ERROR "Cannot build ${part}: ${reason}")
  endif()
  message(STATUS "liboffload: leaving out ${part}: ${reason}")
endfunction()

# Has a target count the lines that run, in a build for coverage. The counters are mapped from a file, so those of forked
# children, of exit handlers and of processes that abort are kept.
function(offload_count_lines name)
  if(OFFLOAD_COVERAGE)
    target_compile_options(${name} PRIVATE -fprofile-instr-generate -fcoverage-mapping -fprofile-continuous
      -fprofile-update=atomic)
    target_link_libraries(${name} PRIVATE -fprofile-instr-generate)
  endif()
endfunction()

# Adds a static library that becomes part of liboffload.so.
function(offload_add_component name)
  add_library(${name} STATIC ${ARGN})
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(${name} PRIVATE -fno-exceptions -ffunction-sections -fdata-sections)
  # Speed is the point of the library, also inside a project that sets no build type.
  target_compile_options(${name} PRIVATE $<$<CONFIG:>:-O2>)
  target_link_libraries(${name} PUBLIC offload_headers offload_llvm)
  offload_count_lines(${name})
endfunction()
