# A prebuilt compiler is tested where it is built.
if(NOT TARGET offload_compiler)
  return()
endif()

offload_add_test_program(compiler-analysis-tests DivergenceTest.cpp)
target_link_libraries(compiler-analysis-tests PRIVATE offload_compiler GTest::gmock_main)
add_test(NAME compiler-analyses COMMAND compiler-analysis-tests --gtest_brief=1)
set_tests_properties(compiler-analyses PROPERTIES LABELS tools)
