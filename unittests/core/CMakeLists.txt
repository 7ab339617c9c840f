# What the C API cannot reach cheaply.
offload_add_test_program(core-tests CapacityTest.cpp ContainerTest.cpp CoresTest.cpp DeviceFailureTest.cpp
  ErrorStoreTest.cpp HandleTableTest.cpp MemoryKindsTest.cpp SettingsTest.cpp
  "${PROJECT_SOURCE_DIR}/plugins/Plugins.cpp")
target_link_libraries(core-tests PRIVATE offload_core offload_plugins GTest::gmock_main)
# LLVM's writer of containers needs it.
target_link_libraries(core-tests PRIVATE "${OFFLOAD_LLVM_LIBDIR}/libLLVMMC.a" offload_llvm)
if(TARGET offload_plugin_cuda)
  target_sources(core-tests PRIVATE CUDAImageTest.cpp)
endif()

add_test(NAME core COMMAND core-tests --gtest_brief=1)
set_tests_properties(core PROPERTIES LABELS host TIMEOUT 120)
