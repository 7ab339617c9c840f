if(NOT TARGET offload_plugin_level_zero)
  return()
endif()

set(headers "${PROJECT_SOURCE_DIR}/device_code/tests")
foreach(name Language Parameters)
  offload_add_test_image(${name}.bin SOURCE kernels/${name}.cpp TARGETS spirv64 INCLUDE_DIRECTORIES "${headers}")
endforeach()

# These run on a real GPU too.
offload_add_test_program(offload-level-zero-tests KernelTest.cpp Main.cpp NativeTest.cpp)
target_link_libraries(offload-level-zero-tests PRIVATE offload_api_test_support offload_level_zero_headers)
install(TARGETS offload-level-zero-tests DESTINATION tests COMPONENT gpu-bundle EXCLUDE_FROM_ALL)

if(TARGET fake_intel)
  offload_add_test_program(offload-intel-driver-tests IntelDriverTest.cpp Main.cpp)
  target_link_libraries(offload-intel-driver-tests PRIVATE offload_api_test_support offload_level_zero_headers)
  foreach(model b580 lunar-lake a770 max)
    offload_add_script_test(intel-${model} test_intel_driver.py LABELS level_zero intel
      SETTINGS MODEL=${model} "LAUNCHER=${PROJECT_BINARY_DIR}/simulators/intel/run" "PROGRAMS=${OFFLOAD_TEST_FOLDER}")
  endforeach()
endif()

if(NOT TARGET fake_level_zero)
  return()
endif()

# Adds a run on the simulator, with more environment variables. The validation layer's checkers only print. Its count of
# leaks goes below zero for a context of zeContextCreateEx, which it does not know.
function(add_level_zero_test name program device)
  offload_add_device_test(${name} ${program} ${device})
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 FAIL_REGULAR_EXPRESSION "LEAK = [0-9];event deadlock")
endfunction()

# These watch and steer the fake driver.
offload_add_test_program(offload-level-zero-simulated-tests
  FailureTest.cpp IndirectAccessTest.cpp Main.cpp QueueTest.cpp QuirkTest.cpp RecordingTest.cpp SimulatorTest.cpp StartupTest.cpp)
target_link_libraries(offload-level-zero-simulated-tests PRIVATE offload_api_test_support offload_level_zero_headers)
add_level_zero_test(level-zero-simulated offload-level-zero-simulated-tests level_zero OFFLOAD_BATCHING=0)

set(mode LIBOMPTARGET_LEVEL_ZERO_COMMAND_MODE)
add_level_zero_test(conformance-level-zero-inorder offload-conformance level_zero:0)
add_level_zero_test(level-zero-inorder offload-level-zero-tests level_zero)
# The others run the same core, so they would show a sanitizer little that is new.
if(NOT OFFLOAD_SANITIZE)
  add_level_zero_test(conformance-level-zero-async offload-conformance level_zero:1 ${mode}=async)
  add_level_zero_test(level-zero-async offload-level-zero-tests level_zero ${mode}=async)
  add_level_zero_test(conformance-level-zero-sync offload-conformance level_zero:0 ${mode}=sync)
  add_level_zero_test(conformance-level-zero-old-driver offload-conformance level_zero:0
    FAKE_ZE_VERSION=1.6 FAKE_ZE_SYSTEM_MEMORY=1 FAKE_ZE_PEER_ACCESS=0)
endif()

if(TARGET heat)
  offload_add_script_test(level-zero-programs test_level_zero.py LABELS tools level_zero
    SETTINGS "INFO=$<TARGET_FILE:offload-info>" "HEAT=$<TARGET_FILE:heat>"
      "LAUNCHER=${PROJECT_BINARY_DIR}/simulators/level_zero/run")
endif()

add_level_zero_test(extensions-level-zero-inorder offload-extension-tests level_zero)
set_property(TEST extensions-level-zero-inorder APPEND PROPERTY LABELS extensions)
if(NOT OFFLOAD_SANITIZE)
  add_level_zero_test(extensions-level-zero-async offload-extension-tests level_zero:1 ${mode}=async)
  set_property(TEST extensions-level-zero-async APPEND PROPERTY LABELS extensions)
endif()
