add_library(offload-exit-hook SHARED ExitHook.c)
set_target_properties(offload-exit-hook PROPERTIES C_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
install(TARGETS offload-exit-hook DESTINATION lib COMPONENT gpu-bundle EXCLUDE_FROM_ALL)

offload_add_test_program(offload-scenario-tests
  ExitTest.cpp
  LargeWorkTest.cpp
  LimitTest.cpp
  ManyQueuesTest.cpp
  RepetitionTest.cpp
  UnalignedImageTest.cpp
  ../../conformance/Main.cpp)
# The hook comes last, so that its destructor function runs after the library's.
target_link_libraries(offload-scenario-tests PRIVATE offload_api_test_support offload offload-exit-hook)
add_dependencies(offload-scenario-tests HostPlain)
install(TARGETS offload-scenario-tests DESTINATION tests COMPONENT gpu-bundle EXCLUDE_FROM_ALL)

offload_add_hardening_tests(scenarios offload-scenario-tests)

# The other scenarios lie with the tests of their subject.
foreach(folder amdgpu conformance core cuda level_zero)
  set_property(DIRECTORY ../../${folder} APPEND PROPERTY LABELS hardening)
endforeach()
