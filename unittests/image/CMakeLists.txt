# The readers of images, without a driver.
offload_add_test_image(Language.spv SOURCE ../level_zero/kernels/Language.cpp TARGETS spirv64 FORMAT spirv
  INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}/device_code/tests")

offload_add_test_program(image-tests CUDAImageTest.cpp ContainerTest.cpp IntelImageTest.cpp)
target_link_libraries(image-tests PRIVATE offload_image GTest::gmock_main)
# LLVM's writer of containers needs it.
target_link_libraries(image-tests PRIVATE "${OFFLOAD_LLVM_LIBDIR}/libLLVMMC.a" offload_llvm)

add_test(NAME images COMMAND image-tests --gtest_brief=1)
set_tests_properties(images PROPERTIES LABELS host TIMEOUT 120)
