if(NOT TARGET fake_level_zero)
  return()
endif()

# Adds a run on the simulator, with more environment variables. The validation layer's checkers only print.
function(add_level_zero_test name program device)
  offload_add_device_test(${name} ${program} ${device})
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 FAIL_REGULAR_EXPRESSION "LEAK =;event deadlock")
endfunction()

set(mode LIBOMPTARGET_LEVEL_ZERO_COMMAND_MODE)
add_level_zero_test(conformance-level-zero-inorder offload-conformance level_zero:0)
# The others run the same core, so they would show a sanitizer little that is new.
if(NOT OFFLOAD_SANITIZE)
  add_level_zero_test(conformance-level-zero-async offload-conformance level_zero:1 ${mode}=async)
  add_level_zero_test(conformance-level-zero-sync offload-conformance level_zero:0 ${mode}=sync)
  add_level_zero_test(conformance-level-zero-old-driver offload-conformance level_zero:0
    FAKE_ZE_VERSION=1.6 FAKE_ZE_SYSTEM_MEMORY=1 FAKE_ZE_PEER_ACCESS=0)
endif()
