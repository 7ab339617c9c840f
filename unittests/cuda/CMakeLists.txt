if(NOT TARGET fake_cuda OR NOT TARGET offload_plugin_cuda)
  return()
endif()

# These watch and steer the fake driver.
offload_add_test_program(offload-cuda-simulated-tests
  BatchTest.cpp DriverFailureTest.cpp ExtensionCallsTest.cpp FastPathTest.cpp Main.cpp StartupTest.cpp TwoGpuTest.cpp)
target_link_libraries(offload-cuda-simulated-tests PRIVATE offload_api_test_support fake_cuda_headers)
offload_add_device_test(cuda-simulated offload-cuda-simulated-tests cuda)
# All but those of batches count the driver's calls one by one.
set_property(TEST cuda-simulated APPEND PROPERTY ENVIRONMENT OFFLOAD_BATCHING=0)

# These run on a real GPU too.
offload_add_test_program(offload-cuda-tests
  EmbeddingTest.cpp InteropTest.cpp LargeWorkTest.cpp Main.cpp ../conformance/ApiCalls.cpp)
target_link_libraries(offload-cuda-tests PRIVATE offload_api_test_support fake_cuda_headers)
offload_add_device_test(cuda offload-cuda-tests cuda)
install(TARGETS offload-cuda-tests DESTINATION tests COMPONENT gpu-bundle EXCLUDE_FROM_ALL)

include(NvccImages.cmake)
if(TARGET nvcc_images)
  target_sources(offload-cuda-tests PRIVATE ForeignImageTest.cpp)
  target_compile_definitions(offload-cuda-tests PRIVATE NVCC_VERSION=${nvcc_version})
  add_dependencies(offload-cuda-tests nvcc_images)
endif()

install(PROGRAMS triton_test.py DESTINATION tests COMPONENT gpu-bundle EXCLUDE_FROM_ALL)
# Python cannot load a sanitized library.
if(NOT OFFLOAD_SANITIZE)
  add_test(NAME triton COMMAND "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/triton_test.py"
    "--library=$<TARGET_FILE:offload>")
  set_tests_properties(triton PROPERTIES LABELS cuda TIMEOUT 300 SKIP_REGULAR_EXPRESSION "^Skipped")
endif()
