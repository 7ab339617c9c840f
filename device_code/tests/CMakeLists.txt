# The tests' kernels. Each image lies in images/ beside the test programs.

set(OFFLOAD_TEST_AMDGPU gfx90a CACHE STRING "The AMD GPU that the test images are for; the simulator needs gfx90a")

add_custom_target(test_images)

# Takes the arguments of offload_add_kernels after the image's file name.
function(offload_add_test_image file)
  set(image "${OFFLOAD_TEST_FOLDER}/images/${file}")
  offload_add_kernels(image_${file} OUTPUT "${image}" ${ARGN})
  add_dependencies(test_images image_${file})
  install(FILES "${image}" DESTINATION tests/images COMPONENT gpu-bundle EXCLUDE_FROM_ALL)
endfunction()

foreach(name Arguments Basic Cooperation Doomed DynamicMemory Globals LargeArguments Lifetime Namesake
    Reflected RemoteCalls Sequence)
  offload_add_test_image(${name}.bin SOURCE ${name}.cpp TARGETS host sm_90 ${OFFLOAD_TEST_AMDGPU} spirv64)
endforeach()

# Images without a container, each of which suits one backend.
foreach(name Globals Lifetime)
  offload_add_test_image(${name}.so SOURCE ${name}.cpp TARGETS host FORMAT host)
  offload_add_test_image(${name}.ptx SOURCE ${name}.cpp TARGETS sm_90 FORMAT ptx)
  offload_add_test_image(${name}.spv SOURCE ${name}.cpp TARGETS spirv64 FORMAT spirv)
  offload_add_test_image(${name}.hsaco SOURCE ${name}.cpp TARGETS ${OFFLOAD_TEST_AMDGPU} FORMAT hsaco)
endforeach()

offload_add_test_image(OddName.bin SOURCE OddName.cpp TARGETS host)
