# The public headers, and everything that is derived from them. Generating while configuring lets linters and
# editors work before the first build.

set(generator "${PROJECT_SOURCE_DIR}/liboffload/api/generator")
file(GLOB generator_inputs "${generator}/*.py" offload/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${generator_inputs})
execute_process(
  COMMAND "${Python3_EXECUTABLE}" -B "${generator}/generate.py" "${CMAKE_CURRENT_SOURCE_DIR}/offload"
    "${PROJECT_BINARY_DIR}/generated"
  COMMAND_ERROR_IS_FATAL ANY)

add_library(offload_headers INTERFACE)
target_include_directories(offload_headers INTERFACE
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>"
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/offload>"
  "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/generated/include/offload>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/offload>")

install(DIRECTORY offload "${PROJECT_BINARY_DIR}/generated/include/offload"
  DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")

if(PROJECT_IS_TOP_LEVEL)
  add_custom_target(update-api-reference
    COMMAND "${CMAKE_COMMAND}" -E copy "${PROJECT_BINARY_DIR}/generated/api/api.md" "${PROJECT_SOURCE_DIR}/docs/api.md")
endif()
