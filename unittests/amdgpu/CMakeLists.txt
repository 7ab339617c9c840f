if(NOT TARGET fake_amdgpu OR NOT TARGET offload_plugin_amdgpu)
  return()
endif()

set(images "${OFFLOAD_TEST_FOLDER}/images")
set(kernels "${PROJECT_SOURCE_DIR}/device_code/tests")
set(launcher "${PROJECT_BINARY_DIR}/simulators/amdgpu/run")

offload_add_test_program(offload-amdgpu-tests
  CodeObjectTest.cpp
  FailureTest.cpp
  FastPathTest.cpp
  HeapCount.cpp
  InterpreterTest.cpp
  Main.cpp
  MemoryTest.cpp
  NativeRingTest.cpp
  RingTest.cpp
  StartupTest.cpp)
target_link_libraries(offload-amdgpu-tests PRIVATE offload_api_test_support)
target_include_directories(offload-amdgpu-tests SYSTEM PRIVATE "${OFFLOAD_HSA_INCLUDE_DIR}")
# Runtimes that load code objects of version 6 name its generic targets in their headers.
file(STRINGS "${OFFLOAD_HSA_INCLUDE_DIR}/hsa/amd_hsa_elf.h" generic REGEX "GFX9_GENERIC")
list(LENGTH generic generic)
target_compile_definitions(offload-amdgpu-tests PRIVATE "OFFLOAD_ROCR_TAKES_VERSION_6=$<BOOL:${generic}>")
if(OFFLOAD_SANITIZE)
  target_compile_definitions(offload-amdgpu-tests PRIVATE OFFLOAD_SANITIZED)
endif()
offload_add_device_test(amdgpu-simulated offload-amdgpu-tests amdgpu)

# add_image(<file> <argument of offload_add_kernels>...)
function(add_image file)
  offload_add_kernels(image_${file} OUTPUT "${images}/${file}" ${ARGN})
  add_dependencies(offload-amdgpu-tests image_${file})
endfunction()

# Without contraction, the host and the GPU round alike.
set(instructions SOURCE kernels/Instructions.cpp INCLUDE_DIRECTORIES "${kernels}" OPTIONS --clang-arg=-ffp-contract=off)
add_image(Instructions.bin TARGETS host gfx90a ${instructions})
add_image(Instructions-O0.bin TARGETS gfx90a ${instructions} -O0)
add_image(Generic.bin SOURCE "${kernels}/Namesake.cpp" TARGETS gfx9-generic)
add_image(Resources.bin SOURCE kernels/Resources.c TARGETS gfx90a)

# Images as clang and its bundler make them.
set(made "")
function(add_clang_image file source processor)
  add_custom_command(OUTPUT "${images}/${file}"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${images}"
    COMMAND "${OFFLOAD_CLANG}" --target=amdgcn-amd-amdhsa -mcpu=${processor} -nogpulib ${ARGN}
      "${CMAKE_CURRENT_SOURCE_DIR}/kernels/${source}" -o "${images}/${file}"
    DEPENDS kernels/${source}
    VERBATIM)
  set(made ${made} "${images}/${file}" PARENT_SCOPE)
endfunction()

macro(add_report name processor version mark)
  add_clang_image(Report-${name}.hsaco Report.c ${processor} -mcode-object-version=${version} -DMARK=${mark}
    -std=gnu23 -O2 -nostdlibinc)
  set(processor_${name} ${processor})
endmacro()

function(add_bundle file flags)
  set(targets host-x86_64-unknown-linux-gnu)
  set(inputs --input=/dev/null)
  set(parts "")
  foreach(name IN LISTS ARGN)
    string(APPEND targets ",hipv4-amdgcn-amd-amdhsa--${processor_${name}}")
    list(APPEND inputs "--input=${images}/Report-${name}.hsaco")
    list(APPEND parts "${images}/Report-${name}.hsaco")
  endforeach()
  add_custom_command(OUTPUT "${images}/${file}"
    COMMAND "${OFFLOAD_LLVM_BINDIR}/clang-offload-bundler" --type=o --targets=${targets} ${inputs} ${flags}
      "--output=${images}/${file}"
    DEPENDS ${parts}
    VERBATIM)
  set(made ${made} "${images}/${file}" PARENT_SCOPE)
endfunction()

add_clang_image(Handwritten.hsaco Handwritten.s gfx90a -mcode-object-version=5)
add_clang_image(Machine.hsaco Machine.c gfx90a -mcode-object-version=5 -std=gnu23 -O2 -nostdlibinc)
foreach(version 4 5 6)
  add_report(v${version} gfx90a ${version} ${version})
endforeach()
add_report(xnack-off gfx90a:xnack- 5 10)
add_report(xnack-on gfx90a:xnack+ 5 11)
add_report(gfx1100 gfx1100 5 12)
# The bundler takes no target both with and without a feature, so this entry has a false name.
set(processor_v5 gfx908)
add_bundle(Report.bundle --bundle-align=1 gfx1100 v5 xnack-on xnack-off)
add_bundle(Report-compressed.bundle "--compress;--bundle-align=4096" xnack-off v5)
add_bundle(Report-foreign.bundle --bundle-align=8 xnack-on gfx1100)
add_custom_target(amdgpu_clang_images DEPENDS ${made})
add_dependencies(offload-amdgpu-tests amdgpu_clang_images)

if(TARGET heat)
  offload_add_script_test(amdgpu-programs test_amdgpu.py LABELS amdgpu tools CASES Tools
    SETTINGS "LAUNCHER=${launcher}" "INFO=$<TARGET_FILE:offload-info>" "HEAT=$<TARGET_FILE:heat>")
endif()

# Upstream's library cannot run beside a sanitizer.
if(TARGET upstream_22 AND NOT OFFLOAD_SANITIZE)
  foreach(name Basic Cooperation DynamicMemory Globals Lifetime)
    add_image(${name}-gfx90a.hsaco SOURCE "${kernels}/${name}.cpp" TARGETS gfx90a FORMAT hsaco)
  endforeach()
  add_executable(amdgpu-comparison Comparison.cpp)
  set_target_properties(amdgpu-comparison PROPERTIES SKIP_BUILD_RPATH ON
    RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  target_compile_options(amdgpu-comparison PRIVATE -O0)
  target_link_libraries(amdgpu-comparison PRIVATE upstream_22)
  offload_add_script_test(amdgpu-upstream test_amdgpu.py LABELS amdgpu compat CASES Upstream
    SETTINGS "LAUNCHER=${launcher}" "COMPARISON=$<TARGET_FILE:amdgpu-comparison>" "IMAGES=${images}"
      "UPSTREAM=${OFFLOAD_UPSTREAM_22}/lib" "DROP_IN=$<TARGET_FILE_DIR:offload-llvm-22>")
endif()
