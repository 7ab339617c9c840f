# Kernels give the right answer on every device.

set(with_stack host sm_90 ${OFFLOAD_TEST_AMDGPU})
set(everywhere ${with_stack} spirv64)
set(headers INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}/device_code/tests")
set(extensions -Wno-bit-int-extension)

offload_add_test_program(offload-kernel-tests ../conformance/Main.cpp GroupTest.cpp LaneTest.cpp LibraryTest.cpp LitmusTest.cpp
  PlainTest.cpp StoredImageTest.cpp)
target_link_libraries(offload-kernel-tests PRIVATE offload_api_test_support)
install(TARGETS offload-kernel-tests DESTINATION tests COMPONENT gpu-bundle EXCLUDE_FROM_ALL)

function(add_kernels_at_each_level source)
  cmake_path(GET source STEM name)
  list(TRANSFORM extensions PREPEND --clang-arg=)
  foreach(level O0 O2)
    offload_add_test_image(${name}-${level}.bin SOURCE ${source} TARGETS ${ARGN} ${headers} OPTIONS -${level} ${extensions})
  endforeach()
endfunction()

# The reference needs clang's extensions too.
function(add_plain_kernels name)
  add_kernels_at_each_level(plain/${name}.cpp ${ARGN})
  add_custom_command(OUTPUT ${name}.o DEPENDS plain/${name}.cpp plain/Plain.h plain/Item.h VERBATIM
    COMMAND "${OFFLOAD_CLANG}" -c -std=c++20 -O0 -fPIC -fno-rtti -fno-exceptions -ffp-contract=off ${extensions}
      "-DREFERENCE=\"${name}\"" "${CMAKE_CURRENT_SOURCE_DIR}/plain/${name}.cpp" -o ${name}.o)
  target_sources(offload-kernel-tests PRIVATE ${name}.o)
endfunction()

foreach(name Aggregates BackendFaults Control Integers Reals)
  add_plain_kernels(${name} ${everywhere})
endforeach()
add_plain_kernels(Stack ${with_stack})
find_file(OFFLOAD_OCML amdgcn/bitcode/ocml.bc PATHS ENV ROCM_PATH /opt/rocm "/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}")
if(OFFLOAD_PTXAS AND OFFLOAD_OCML)
  add_plain_kernels(Maths ${everywhere})
  add_plain_kernels(Standard ${everywhere})
else()
  offload_leave_out("the tests of maths functions" "they need the CUDA toolkit and rocm-device-libs")
endif()
foreach(level O0 O2)
  offload_add_test_image(Services-${level}.bin SOURCE library/Services.cpp library/Other.c TARGETS ${everywhere} ${headers}
    OPTIONS -${level})
endforeach()
foreach(name Arms Dynamic Lanes Library Memory)
  add_kernels_at_each_level(groups/${name}.cpp ${everywhere})
endforeach()
add_kernels_at_each_level(groups/Apart.cpp host sm_90)
add_kernels_at_each_level(groups/Waiting.cpp host)
offload_add_test_image(Litmus.bin SOURCE litmus/Litmus.cpp TARGETS ${everywhere} ${headers})
configure_file(stored/Version1.bin "${OFFLOAD_TEST_FOLDER}/images/Version1.bin" COPYONLY)
install(FILES stored/Version1.bin DESTINATION tests/images COMPONENT gpu-bundle EXCLUDE_FROM_ALL)

foreach(isa baseline avx2 avx512)
  offload_add_device_test(kernels-host-${isa} offload-kernel-tests host)
  set_property(TEST kernels-host-${isa} APPEND PROPERTY ENVIRONMENT OFFLOAD_HOST_ISA=${isa})
endforeach()
foreach(backend cuda amdgpu level_zero)
  # ThreadSanitizer would take minutes over the interpreters, which run a group on one thread.
  if(TARGET fake_${backend} AND TARGET offload_plugin_${backend} AND NOT OFFLOAD_SANITIZE MATCHES thread)
    offload_add_device_test(kernels-${backend} offload-kernel-tests ${backend})
  endif()
endforeach()
