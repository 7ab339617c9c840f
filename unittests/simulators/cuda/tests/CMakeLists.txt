offload_add_test_program(fake-cuda-tests
  ArithmeticTest.cpp CallTest.cpp ConvergenceTest.cpp DriverTest.cpp InterpreterTest.cpp Main.cpp)
target_link_libraries(fake-cuda-tests PRIVATE fake_cuda)

if(OFFLOAD_PTXAS)
  # In a folder of their own, where the simulator does not look even when it is run from here.
  set(embedded "${CMAKE_CURRENT_BINARY_DIR}/embedded")
  foreach(mark 1 2)
    set(image "${embedded}/Mark${mark}.bin")
    offload_add_kernels(image_Mark${mark} SOURCE Mark.c OUTPUT "${image}" TARGETS sm_90 DEFINITIONS MARK=${mark})
    add_custom_command(OUTPUT "${image}.inc"
      COMMAND "${CMAKE_COMMAND}" "-DINPUT=${image}" "-DOUTPUT=${image}.inc" -P "${PROJECT_SOURCE_DIR}/cmake/ListBytes.cmake"
      DEPENDS image_Mark${mark} "${image}" "${PROJECT_SOURCE_DIR}/cmake/ListBytes.cmake"
      VERBATIM)
    target_sources(fake-cuda-tests PRIVATE "${image}.inc")
  endforeach()
  target_sources(fake-cuda-tests PRIVATE EmbeddedImageTest.cpp)
  target_include_directories(fake-cuda-tests PRIVATE "${embedded}")
else()
  offload_leave_out("the fake CUDA driver's test of embedded cubins" "ptxas was not found")
endif()

add_test(NAME fake-cuda COMMAND "${OFFLOAD_FAKE_CUDA_LAUNCHER}" "$<TARGET_FILE:fake-cuda-tests>")
set_tests_properties(fake-cuda PROPERTIES LABELS cuda)
