offload_add_test_program(offload-model-tests ModelTest.cpp Ordering.cpp RandomProgram.cpp Schedule.cpp Sites.cpp Work.cpp
  ../../conformance/Main.cpp)
target_link_libraries(offload-model-tests PRIVATE offload_api_test_support)
if(OFFLOAD_SANITIZE)
  target_compile_definitions(offload-model-tests PRIVATE OFFLOAD_SANITIZED)
else()
  # Long runs would spend most of their time on making the programs.
  target_compile_options(offload-model-tests PRIVATE -O1)
endif()
install(TARGETS offload-model-tests DESTINATION tests COMPONENT gpu-bundle EXCLUDE_FROM_ALL)

foreach(backend host cuda amdgpu level_zero)
  if(backend STREQUAL "host" OR (TARGET fake_${backend} AND TARGET offload_plugin_${backend}))
    offload_add_device_test(model-${backend} offload-model-tests ${backend})
    set_property(TEST model-${backend} APPEND PROPERTY LABELS hardening)
  endif()
endforeach()
