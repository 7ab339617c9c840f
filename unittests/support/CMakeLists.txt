# What any test program may use.
add_library(offload_test_support STATIC Images.cpp Process.cpp Watchdog.cpp)
target_include_directories(offload_test_support PUBLIC .. "${PROJECT_SOURCE_DIR}/device_code/tests")
target_link_libraries(offload_test_support PUBLIC GTest::gtest Threads::Threads ${CMAKE_DL_LIBS})

# Adds a GoogleTest program beside the test images. Optimising tests would cost more time than it saves.
function(offload_add_test_program name)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${OFFLOAD_TEST_FOLDER}"
    INSTALL_RPATH "$ORIGIN/../lib")
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE offload_test_support)
  add_dependencies(${name} test_images)
endfunction()
