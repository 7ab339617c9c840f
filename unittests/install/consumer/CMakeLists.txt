# A user's project, which gets liboffload from an install or from a git repository.

cmake_minimum_required(VERSION 3.21)
project(consumer C)

if(OFFLOAD_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(Offload GIT_REPOSITORY "${OFFLOAD_REPOSITORY}" GIT_TAG main)
  FetchContent_MakeAvailable(Offload)
else()
  find_package(Offload 1.0 REQUIRED)
endif()

offload_add_kernels(kernels SOURCE Kernel.c TARGETS host INCLUDE_DIRECTORIES include DEFINITIONS FACTOR=2)
get_target_property(image kernels OFFLOAD_IMAGE)

add_executable(consumer Main.c)
set_target_properties(consumer PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(consumer PRIVATE -Wall -Wextra -pedantic -Werror)
target_compile_definitions(consumer PRIVATE "IMAGE=\"${image}\"")
target_link_libraries(consumer PRIVATE Offload::offload)
