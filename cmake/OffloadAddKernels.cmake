# offload_add_kernels(<target> SOURCE <file>... [OUTPUT <path>] [TARGETS <target>...]
#   [FORMAT container|bitcode|cubin|ptx|host] [INCLUDE_DIRECTORIES <dir>...] [DEFINITIONS <name[=value]>...]
#   [OPTIONS <option>...])
#
# Adds a target that builds an image with offload-compile, by default <target>.bin in the current binary folder.
# The target's property OFFLOAD_IMAGE holds the image's path.

# The function keeps the policies that it is defined under, whatever its caller's are.
cmake_policy(PUSH)
cmake_policy(VERSION 3.21...3.25)

function(offload_add_kernels name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "OUTPUT;FORMAT" "SOURCE;TARGETS;INCLUDE_DIRECTORIES;DEFINITIONS;OPTIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "offload_add_kernels(${name}): unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT arg_SOURCE)
    message(FATAL_ERROR "offload_add_kernels(${name}): SOURCE is missing")
  endif()
  if(NOT arg_OUTPUT)
    set(arg_OUTPUT "${name}.bin")
  endif()
  set(sources "")
  foreach(source IN LISTS arg_SOURCE)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    list(APPEND sources "${source}")
  endforeach()
  cmake_path(ABSOLUTE_PATH arg_OUTPUT BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE)
  cmake_path(GET arg_OUTPUT PARENT_PATH folder)

  set(depfile "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}.d")
  set(options "--depfile=${depfile}")
  if(arg_TARGETS)
    list(JOIN arg_TARGETS "," targets)
    list(APPEND options "--target=${targets}")
  endif()
  if(arg_FORMAT)
    list(APPEND options "--emit=${arg_FORMAT}")
  endif()
  if(OFFLOAD_PTXAS)
    list(APPEND options "--ptxas=${OFFLOAD_PTXAS}")
  endif()
  foreach(directory IN LISTS arg_INCLUDE_DIRECTORIES)
    if(NOT directory MATCHES "^\\$<")
      cmake_path(ABSOLUTE_PATH directory)
    endif()
    list(APPEND options "-I${directory}")
  endforeach()
  list(TRANSFORM arg_DEFINITIONS PREPEND -D)

  add_custom_command(OUTPUT "${arg_OUTPUT}"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
    COMMAND Offload::offload-compile ${sources} -o "${arg_OUTPUT}" ${options} ${arg_DEFINITIONS} ${arg_OPTIONS}
    DEPENDS ${sources} "$<TARGET_FILE:Offload::offload-compile>"
    DEPFILE "${depfile}"
    COMMENT "Building kernels ${name}"
    VERBATIM)
  add_custom_target(${name} ALL DEPENDS "${arg_OUTPUT}")
  set_target_properties(${name} PROPERTIES OFFLOAD_IMAGE "${arg_OUTPUT}")
endfunction()

cmake_policy(POP)
