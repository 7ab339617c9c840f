# What the C API cannot reach cheaply.
offload_add_test_program(core-tests CapacityTest.cpp CoresTest.cpp DeviceFailureTest.cpp
  ErrorStoreTest.cpp HandleTableTest.cpp LockOrderTest.cpp MemoryKindsTest.cpp SettingsTest.cpp
  "${PROJECT_SOURCE_DIR}/plugins/Plugins.cpp")
target_link_libraries(core-tests PRIVATE offload_core offload_plugins GTest::gmock_main)

add_test(NAME core COMMAND core-tests --gtest_brief=1)
set_tests_properties(core PROPERTIES LABELS host TIMEOUT 120)
