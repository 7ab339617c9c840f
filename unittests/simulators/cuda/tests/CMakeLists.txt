offload_add_test_program(fake-cuda-tests DriverTest.cpp InterpreterTest.cpp Main.cpp)
target_link_libraries(fake-cuda-tests PRIVATE fake_cuda)

add_test(NAME fake-cuda COMMAND "${OFFLOAD_FAKE_CUDA_LAUNCHER}" "$<TARGET_FILE:fake-cuda-tests>")
set_tests_properties(fake-cuda PROPERTIES LABELS cuda)
