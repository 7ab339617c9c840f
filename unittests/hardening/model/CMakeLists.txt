offload_add_test_program(offload-model-tests ModelTest.cpp Ordering.cpp RandomProgram.cpp Schedule.cpp Sites.cpp Work.cpp
  ../../conformance/Main.cpp)
target_link_libraries(offload-model-tests PRIVATE offload_api_test_support)
if(NOT OFFLOAD_SANITIZE)
  # Long runs would spend most of their time on making the programs.
  target_compile_options(offload-model-tests PRIVATE -O1)
endif()
install(TARGETS offload-model-tests DESTINATION tests COMPONENT gpu-bundle EXCLUDE_FROM_ALL)

offload_add_hardening_tests(model offload-model-tests)
offload_add_batching_test(model offload-model-tests)
