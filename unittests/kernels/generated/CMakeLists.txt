# Each folder is one unit of a unity build.
set(sources DeviceTest.cpp GeneratorTest.cpp)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP tests)
macro(add_sources folder)
  foreach(name ${ARGN})
    list(APPEND sources ${folder}/${name}.cpp)
    set_source_files_properties(${folder}/${name}.cpp PROPERTIES UNITY_GROUP ${folder})
  endforeach()
endmacro()
add_sources(tree Build Printer Tree Types)
add_sources(generator Arithmetic Atomics Calls ControlFlow Declarations Features Kernels LaneOperations Pointers Regions
  Statements Values)
add_sources(reference Expressions Floats Lanes Memory Numbers Statements)
add_sources(runner Campaign Child Compiler Device ImageFolder Layout Reducer)

set(backends host cuda amdgpu level_zero)
set(first_seeds 0 1000 2000 3000)
set(seed_counts 192 96 96 96)
set(seeds_per_test 32)
list(JOIN first_seeds "," listed_seeds)

add_executable(generated-kernel-tests ${sources})
set_target_properties(generated-kernel-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${OFFLOAD_TEST_FOLDER}"
  INSTALL_RPATH "$ORIGIN/../lib" UNITY_BUILD ${OFFLOAD_UNITY_BUILD} UNITY_BUILD_MODE GROUP)
# The reference is an interpreter, and must round each operation on its own.
target_compile_options(generated-kernel-tests PRIVATE -O1 -ffp-contract=off)
target_compile_definitions(generated-kernel-tests PRIVATE "OFFLOAD_COMPILE=\"$<TARGET_FILE:Offload::offload-compile>\""
  "OFFLOAD_TEST_AMDGPU=\"${OFFLOAD_TEST_AMDGPU}\"" "OFFLOAD_FIRST_SEEDS=${listed_seeds}")
target_link_libraries(generated-kernel-tests PRIVATE offload_api_test_support GTest::gmock_main)

# A prebuilt compiler is tested where it is built. The program can still be built by name.
if(NOT TARGET offload-compile)
  set_target_properties(generated-kernel-tests PROPERTIES EXCLUDE_FROM_ALL ON)
  return()
endif()
add_dependencies(generated-kernel-tests offload-compile)
install(TARGETS generated-kernel-tests DESTINATION tests COMPONENT gpu-bundle EXCLUDE_FROM_ALL)

add_test(NAME kernel-generator COMMAND generated-kernel-tests --gtest_brief=1 --gtest_filter=-GeneratedKernels.*)
set_tests_properties(kernel-generator PROPERTIES LABELS "host;tools")

foreach(device IN ZIP_LISTS backends first_seeds seed_counts)
  set(backend ${device_0})
  if(NOT backend STREQUAL "host" AND NOT (TARGET fake_${backend} AND TARGET offload_plugin_${backend}))
    continue()
  endif()
  math(EXPR last "${device_1} + ${device_2} - 1")
  foreach(seed RANGE ${device_1} ${last} ${seeds_per_test})
    set(name generated-kernels-${backend}-${seed})
    offload_add_device_test(${name} generated-kernel-tests ${backend})
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT GTEST_FILTER=GeneratedKernels.* OFFLOAD_TEST_SEED=${seed}
      OFFLOAD_TEST_PROGRAMS=${seeds_per_test})
    set_property(TEST ${name} APPEND PROPERTY LABELS tools)
  endforeach()
endforeach()
