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
    # These use only the host, whichever device is under test.
    if(NOT backend STREQUAL "host")
      set_property(TEST extensions-${backend} APPEND PROPERTY ENVIRONMENT "GTEST_FILTER=-Host*")
    elseif(OFFLOAD_SANITIZE)
      # It would take a minute, on one thread.
      set_property(TEST extensions-host APPEND PROPERTY ENVIRONMENT "GTEST_FILTER=-HostTimelines.*")
    endif()
  endif()
endforeach()

if(TARGET offload_plugin_cuda AND TARGET offload_plugin_amdgpu AND TARGET offload_plugin_level_zero)
  offload_add_script_test(extensions-tools test_extensions.py LABELS extensions tools CASES Kernels
    SETTINGS "COMPILER=$<TARGET_FILE:Offload::offload-compile>" "INFO=$<TARGET_FILE:offload-info>")
else()
  offload_leave_out("the tests of offload-info on images" "they need every plugin")
endif()

# MPI itself is not built for the sanitizers.
if(TARGET heat_mpi AND NOT OFFLOAD_SANITIZE)
  set(mpi "MPIEXEC=${MPIEXEC_EXECUTABLE}" "HEAT_MPI=$<TARGET_FILE:heat_mpi>")
  offload_add_script_test(extensions-mpi-host test_extensions.py LABELS extensions host CASES MpiOnHost SETTINGS ${mpi})
  if(TARGET fake_cuda)
    offload_add_script_test(extensions-mpi-cuda test_extensions.py LABELS extensions cuda CASES MpiOnFakeCuda
      SETTINGS ${mpi} "LAUNCHER=${OFFLOAD_FAKE_CUDA_LAUNCHER}")
  endif()
endif()
offload_add_batching_test(extensions offload-extension-tests)
