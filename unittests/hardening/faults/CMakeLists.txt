# A library, so that the linker meets the hooks before libgcc's own __wrap_pthread_create.
add_library(offload_fault_hooks SHARED DriverHooks.cpp Fault.cpp SystemHooks.cpp)
set_target_properties(offload_fault_hooks PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}"
  UNITY_BUILD ${OFFLOAD_UNITY_BUILD})
target_compile_options(offload_fault_hooks PRIVATE -O0)
# The hooks follow the plugins' lists of the drivers' functions.
target_include_directories(offload_fault_hooks PRIVATE ../.. "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/plugins")
target_include_directories(offload_fault_hooks SYSTEM PRIVATE
  "${OFFLOAD_CUDA_INCLUDE_DIR}" "${OFFLOAD_HSA_INCLUDE_DIR}" "${OFFLOAD_LEVEL_ZERO_INCLUDE_DIR}")
target_link_libraries(offload_fault_hooks PRIVATE offload_headers offload_llvm Threads::Threads ${CMAKE_DL_LIBS})

# The library's own objects, linked once more so that their calls out of it go to the test's hooks. Calls of the
# simulators, the vendors' libraries and the sanitizers are left alone.
add_library(offload_hooked SHARED "${PROJECT_SOURCE_DIR}/plugins/Plugins.cpp")
set(exports "${PROJECT_BINARY_DIR}/generated/api/exports.map")
set_target_properties(offload_hooked PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}"
  CXX_VISIBILITY_PRESET hidden LINK_DEPENDS "${exports}")
target_link_libraries(offload_hooked PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,offload_core>" offload_plugins offload_fault_hooks)
set(hooked close dlclose dlopen dlsym madvise memfd_create mmap munmap open pthread_create pthread_join write)
list(TRANSFORM hooked PREPEND LINKER:--wrap=)
target_link_options(offload_hooked PRIVATE "LINKER:--version-script=${exports}" ${hooked})

offload_add_test_image(Workload.bin SOURCE Kernels.cpp TARGETS host sm_90 ${OFFLOAD_TEST_AMDGPU} spirv64
  INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}/device_code/tests")

offload_add_test_program(offload-fault-tests Attempts.cpp SweepTest.cpp Workload.cpp)
# The hooked library comes first, and so takes the place of the one that the support code names.
target_link_libraries(offload-fault-tests PRIVATE offload_hooked offload_fault_hooks offload_api_test_support)
target_include_directories(offload-fault-tests SYSTEM PRIVATE "${OFFLOAD_CUDA_INCLUDE_DIR}")
target_link_options(offload-fault-tests PRIVATE LINKER:--as-needed)

# Adds the sweeps on one backend, with more environment variables.
function(add_fault_test name backend)
  if(NOT backend STREQUAL "host" AND NOT TARGET fake_${backend})
    return()
  endif()
  offload_add_device_test(${name} offload-fault-tests ${backend})
  # Odd, since some calls come in pairs.
  if(OFFLOAD_SANITIZE AND NOT backend STREQUAL "host")
    list(APPEND ARGN OFFLOAD_TEST_FAULT_STRIDE=9)
  endif()
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT ${ARGN})
  set_property(TEST ${name} APPEND PROPERTY LABELS hardening)
  # The checkers of Level Zero's validation layer only print. They miss zeContextCreateEx, and so count below zero.
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 FAIL_REGULAR_EXPRESSION "LEAK = [0-9];event deadlock")
endfunction()

add_fault_test(faults-host host)
add_fault_test(faults-cuda cuda OFFLOAD_BATCHING=0)
add_fault_test(faults-cuda-batches cuda OFFLOAD_BATCHING=eager
  "GTEST_FILTER=*/cuGraph*:*/cuLaunchKernelEx:*/cuEventRecord:*/cuStreamWriteValue32_v2:*/cuMemHostAlloc:*/pthread_create")
add_fault_test(faults-amdgpu amdgpu)
add_fault_test(faults-level-zero level_zero)
# An old driver takes other calls, and queues that are ordered by events.
if(NOT OFFLOAD_SANITIZE)
  add_fault_test(faults-level-zero-old-driver level_zero FAKE_ZE_VERSION=1.6 FAKE_ZE_SYSTEM_MEMORY=1 FAKE_ZE_PEER_ACCESS=0)
endif()
