offload_add_test_image(HostSemantics-O0.so SOURCE kernels/Semantics.cpp FORMAT host OPTIONS -O0 -g)
offload_add_test_image(HostSemantics-O2.so SOURCE kernels/Semantics.cpp FORMAT host)
offload_add_test_image(HostLifetime.so SOURCE kernels/Lifetime.cpp FORMAT host)

# As a user would build it: without our sanitizers. It cannot be unloaded, like many C++ libraries.
add_library(HostPlain MODULE kernels/Plain.c)
set_target_properties(HostPlain PROPERTIES PREFIX "" COMPILE_OPTIONS "" LINK_OPTIONS LINKER:-z,nodelete
  LIBRARY_OUTPUT_DIRECTORY "${OFFLOAD_TEST_FOLDER}/images")
install(TARGETS HostPlain DESTINATION tests/images COMPONENT gpu-bundle EXCLUDE_FROM_ALL)

offload_add_test_program(host-plugin-tests KernelTest.cpp ProgramTest.cpp QueueTest.cpp)
target_link_libraries(host-plugin-tests PRIVATE offload_plugin_host GTest::gmock_main)
add_dependencies(host-plugin-tests HostPlain)
install(TARGETS host-plugin-tests DESTINATION tests COMPONENT gpu-bundle EXCLUDE_FROM_ALL)

add_test(NAME host-plugin COMMAND host-plugin-tests --gtest_brief=1)
set_tests_properties(host-plugin PROPERTIES LABELS host TIMEOUT 120)

offload_add_test_program(host-process-tests ProcessTest.cpp ../conformance/Main.cpp)
target_link_libraries(host-process-tests PRIVATE offload_api_test_support)
add_dependencies(host-process-tests HostPlain)
install(TARGETS host-process-tests DESTINATION tests COMPONENT gpu-bundle EXCLUDE_FROM_ALL)
offload_add_device_test(host-process host-process-tests host)
