# A prebuilt compiler is tested where it is built.
if(NOT TARGET offload_compiler)
  return()
endif()

offload_add_test_program(compiler-analysis-tests DivergenceTest.cpp)
target_link_libraries(compiler-analysis-tests PRIVATE offload_compiler GTest::gmock_main)
add_test(NAME compiler-analyses COMMAND compiler-analysis-tests --gtest_brief=1)
set_tests_properties(compiler-analyses PROPERTIES LABELS tools)

offload_add_test_program(random-kernel-tests RandomKernel.cpp RandomKernelTest.cpp)
target_link_libraries(random-kernel-tests PRIVATE offload_api_test_support)
target_compile_definitions(random-kernel-tests PRIVATE "OFFLOAD_COMPILE=\"$<TARGET_FILE:offload-compile>\"")
add_dependencies(random-kernel-tests offload-compile)
add_test(NAME compiler-random-kernels COMMAND random-kernel-tests --gtest_brief=1)

set_tests_properties(compiler-random-kernels PROPERTIES LABELS "host;tools" TIMEOUT 900)
