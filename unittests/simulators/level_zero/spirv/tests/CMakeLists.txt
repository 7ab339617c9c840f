offload_add_test_program(spirv-interpreter-tests
  Assembly.cpp ControlTest.cpp GroupTest.cpp MemoryTest.cpp NumberTest.cpp RefusalTest.cpp)
target_include_directories(spirv-interpreter-tests PRIVATE ..)
target_link_libraries(spirv-interpreter-tests PRIVATE fake_level_zero_interpreter GTest::gmock_main)
# SPIRV-Tools needs the newer C++ library that the launcher brings.
target_link_options(spirv-interpreter-tests PRIVATE LINKER:--allow-shlib-undefined)

add_test(NAME spirv-interpreter COMMAND "${folder}/run" "$<TARGET_FILE:spirv-interpreter-tests>" --gtest_brief=1)
set_tests_properties(spirv-interpreter PROPERTIES LABELS level_zero TIMEOUT 120)
