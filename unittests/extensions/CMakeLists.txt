# The conformance tests of OffloadExt.h.
offload_add_test_program(offload-extension-tests
  ../conformance/Main.cpp
  ErrorHandlerTest.cpp
  GraphTest.cpp
  NativeQueueTest.cpp
  PoolTest.cpp
  ReflectionTest.cpp
  StridedTest.cpp
  TimelineTest.cpp)
# LLVM is for JSON.
target_link_libraries(offload-extension-tests PRIVATE offload_api_test_support offload_llvm)
install(TARGETS offload-extension-tests DESTINATION tests COMPONENT gpu-bundle EXCLUDE_FROM_ALL)

foreach(backend host cuda amdgpu)
  if(backend STREQUAL "host" OR TARGET fake_${backend})
    offload_add_device_test(extensions-${backend} offload-extension-tests ${backend})
    set_property(TEST extensions-${backend} APPEND PROPERTY LABELS extensions)
  endif()
endforeach()
