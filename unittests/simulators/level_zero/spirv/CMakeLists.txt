# The interpreter of SPIR-V kernels.

add_library(fake_level_zero_spirv_tools INTERFACE)
target_include_directories(fake_level_zero_spirv_tools SYSTEM INTERFACE "${headers}" "${OFFLOAD_SPIRV_INCLUDE_DIR}")
target_compile_definitions(fake_level_zero_spirv_tools INTERFACE SPV_ENABLE_UTILITY_CODE)
target_link_libraries(fake_level_zero_spirv_tools INTERFACE "${runtime}/lib/libSPIRV-Tools-shared.so")

# These check each of a kernel's accesses themselves. Sanitizers would make them ten times slower, and report the races
# that kernels may have.
add_library(fake_level_zero_steps OBJECT
  Accesses.cpp
  Arithmetic.cpp
  Atomics.cpp
  BuiltIns.cpp
  Composites.cpp
  Conversions.cpp
  Groups.cpp
  Launch.cpp
  Numbers.cpp
  OpenCLIntegers.cpp
  OpenCLMaths.cpp
  OpenCLVectors.cpp
  Pointers.cpp
  Promises.cpp
  Subgroup.cpp
  Variables.cpp)
target_compile_options(fake_level_zero_steps PRIVATE -O2 -fno-sanitize=all -ffp-contract=off)
target_link_libraries(fake_level_zero_steps PRIVATE fake_level_zero_spirv_tools)

add_library(fake_level_zero_interpreter STATIC
  Addresses.cpp
  BlockOrder.cpp
  ControlFlow.cpp
  Module.cpp
  Program.cpp
  Rows.cpp
  Translator.cpp
  Types.cpp)
target_compile_options(fake_level_zero_interpreter PRIVATE -O2)
target_link_libraries(fake_level_zero_interpreter PUBLIC fake_level_zero_spirv_tools PRIVATE fake_level_zero_steps)

set_target_properties(fake_level_zero_steps fake_level_zero_interpreter PROPERTIES CXX_VISIBILITY_PRESET hidden
  UNITY_BUILD ${OFFLOAD_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)

add_subdirectory(tests)
