# What any test program may use.
add_library(offload_test_support STATIC Images.cpp Process.cpp Watchdog.cpp)
target_include_directories(offload_test_support PUBLIC .. "${PROJECT_SOURCE_DIR}/device_code/tests")
target_link_libraries(offload_test_support PUBLIC GTest::gtest Threads::Threads ${CMAKE_DL_LIBS})

# Adds a GoogleTest program beside the test images. Optimising tests would cost more time than it saves.
function(offload_add_test_program name)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${OFFLOAD_TEST_FOLDER}"
    INSTALL_RPATH "$ORIGIN/../lib" UNITY_BUILD ${OFFLOAD_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 12)
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE offload_test_support)
  add_dependencies(${name} test_images)
endfunction()

# offload_add_script_test(<name> <script> LABELS <label>... [CASES <case>...] [SETTINGS <NAME=value>...])
# Adds a test in Python's unittest. commands.py gives it the settings.
function(offload_add_script_test name script)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "LABELS;CASES;SETTINGS")
  list(TRANSFORM arg_SETTINGS PREPEND TEST_)
  add_test(NAME ${name} COMMAND "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/${script}" ${arg_CASES})
  set_tests_properties(${name} PROPERTIES LABELS "${arg_LABELS}" TIMEOUT 900
    ENVIRONMENT "PYTHONPATH=${CMAKE_CURRENT_FUNCTION_LIST_DIR};${arg_SETTINGS}")
endfunction()

# What tests of the C API use.
add_library(offload_api_test_support STATIC Backends.cpp Checks.cpp Gate.cpp Scale.cpp Session.cpp Workspace.cpp)
target_link_libraries(offload_api_test_support PUBLIC offload_test_support offload offload_headers)
set_target_properties(offload_test_support offload_api_test_support PROPERTIES UNITY_BUILD ${OFFLOAD_UNITY_BUILD})

# Adds a test that runs a program on one device, such as host or cuda:1, with that backend's simulator present.
function(offload_add_device_test name program device)
  string(REGEX REPLACE ":.*" "" backend "${device}")
  set(launcher "")
  if(NOT backend STREQUAL "host")
    set(launcher "${PROJECT_BINARY_DIR}/simulators/${backend}/run")
  endif()
  add_test(NAME ${name} COMMAND ${launcher} "$<TARGET_FILE:${program}>" --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES LABELS ${backend} ENVIRONMENT "OFFLOAD_TEST_DEVICE=${device}")
endfunction()

# The same on each simulator, where only eager batches form, as NAME-BACKEND-batches.
function(offload_add_batching_test name program)
  foreach(backend cuda amdgpu level_zero)
    if(TARGET fake_${backend} AND TARGET offload_plugin_${backend})
      offload_add_device_test(${name}-${backend}-batches ${program} ${backend})
      set_property(TEST ${name}-${backend}-batches APPEND PROPERTY ENVIRONMENT OFFLOAD_BATCHING=eager
        ZEL_ENABLE_BASIC_LEAK_CHECKER=0 ZEL_ENABLE_EVENTS_CHECKER=0)
    endif()
  endforeach()
endfunction()

# The same on the host and on each simulator that is built, as NAME-BACKEND.
function(offload_add_hardening_tests name program)
  foreach(backend host cuda amdgpu level_zero)
    if(backend STREQUAL "host" OR (TARGET fake_${backend} AND TARGET offload_plugin_${backend}))
      offload_add_device_test(${name}-${backend} ${program} ${backend})
      set_property(TEST ${name}-${backend} APPEND PROPERTY LABELS hardening)
    endif()
  endforeach()
  # Two checkers of Level Zero's validation layer take heap for every call. The fake counts its own objects.
  if(TEST ${name}-level_zero)
    set_property(TEST ${name}-level_zero APPEND PROPERTY ENVIRONMENT
      ZEL_ENABLE_BASIC_LEAK_CHECKER=0 ZEL_ENABLE_EVENTS_CHECKER=0)
  endif()
endfunction()
