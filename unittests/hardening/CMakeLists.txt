if(NOT TARGET offload_plugin_cuda OR NOT TARGET offload_plugin_amdgpu OR NOT TARGET offload_plugin_level_zero)
  offload_leave_out("the fuzzer of images and fault injection" "they need every plugin")
  return()
endif()

add_subdirectory(faults)

add_library(image_fuzzing OBJECT ImageFuzzer.cpp "${PROJECT_SOURCE_DIR}/plugins/Plugins.cpp")
target_link_libraries(image_fuzzing PUBLIC offload_core offload_plugins)

offload_add_test_program(image-corpus-tests CorpusTest.cpp)
target_link_libraries(image-corpus-tests PRIVATE image_fuzzing GTest::gtest_main)
target_compile_definitions(image-corpus-tests PRIVATE "CORPUS_FOLDER=\"${CMAKE_CURRENT_SOURCE_DIR}/corpus\"")
add_test(NAME hardening-corpus COMMAND image-corpus-tests --gtest_brief=1)
set_tests_properties(hardening-corpus PROPERTIES LABELS hardening TIMEOUT 120)

if(OFFLOAD_SANITIZE MATCHES "fuzzer-no-link")
  add_executable(image-fuzzer)
  set_target_properties(image-fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${OFFLOAD_TEST_FOLDER}")
  target_link_libraries(image-fuzzer PRIVATE image_fuzzing)
  target_link_options(image-fuzzer PRIVATE -fsanitize=fuzzer)
endif()
