cmake_minimum_required(VERSION 3.25)
project(liboffload VERSION 1.0.0 LANGUAGES C CXX)

option(OFFLOAD_BUILD_TESTS "Build the tests and the simulators" ${PROJECT_IS_TOP_LEVEL})
option(OFFLOAD_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(OFFLOAD_WERROR "Treat warnings as errors" OFF)
option(OFFLOAD_REQUIRE_ALL "Fail, instead of leaving a part out, if a dependency is missing" OFF)
option(OFFLOAD_UNITY_BUILD "Compile the core as one unit" ON)
option(OFFLOAD_COVERAGE "Count the lines of the library that run; needs clang" OFF)
set(OFFLOAD_SANITIZE "" CACHE STRING "The value of -fsanitize, such as address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/BuildSettings.cmake)
include(cmake/Dependencies.cmake)

include(cmake/OffloadAddKernels.cmake)

add_subdirectory(include)
add_subdirectory(plugins)
add_subdirectory(liboffload)
add_subdirectory(tools)
if(OFFLOAD_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
include(cmake/Install.cmake)

if(OFFLOAD_BUILD_TESTS)
  enable_testing()
  add_subdirectory(unittests)
endif()
