offload_add_kernels(host-semantics-O0 SOURCE kernels/Semantics.cpp OUTPUT semantics-O0.so FORMAT host OPTIONS -O0 -g)
offload_add_kernels(host-semantics-O2 SOURCE kernels/Semantics.cpp OUTPUT semantics-O2.so FORMAT host)
offload_add_kernels(host-lifetime SOURCE kernels/Lifetime.cpp OUTPUT lifetime.so FORMAT host)

add_library(host-plain MODULE kernels/Plain.c)
# As a user would build it: without our sanitizers. It cannot be unloaded, like many C++ libraries.
set_target_properties(host-plain PROPERTIES PREFIX "" OUTPUT_NAME plain COMPILE_OPTIONS "" LINK_OPTIONS LINKER:-z,nodelete
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

add_executable(host-plugin-tests KernelTest.cpp ProgramTest.cpp QueueTest.cpp)
set_target_properties(host-plugin-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}"
  UNITY_BUILD ${OFFLOAD_UNITY_BUILD})
target_compile_definitions(host-plugin-tests PRIVATE "IMAGE_FOLDER=\"${CMAKE_CURRENT_BINARY_DIR}\"")
target_compile_options(host-plugin-tests PRIVATE -O0)
target_link_libraries(host-plugin-tests PRIVATE offload_plugin_host GTest::gmock_main)
add_dependencies(host-plugin-tests host-semantics-O0 host-semantics-O2 host-lifetime host-plain)

add_test(NAME host.plugin COMMAND host-plugin-tests)
set_tests_properties(host.plugin PROPERTIES LABELS host TIMEOUT 120)
