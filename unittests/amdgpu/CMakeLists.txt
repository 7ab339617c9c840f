if(NOT TARGET fake_amdgpu OR NOT TARGET offload_plugin_amdgpu)
  return()
endif()

set(images "${OFFLOAD_TEST_FOLDER}/images")
set(kernels "${PROJECT_SOURCE_DIR}/device_code/tests")
set(launcher "${PROJECT_BINARY_DIR}/simulators/amdgpu/run")

offload_add_test_program(offload-amdgpu-tests
  BatchTest.cpp
  CodeObjectTest.cpp
  FailureTest.cpp
  FastPathTest.cpp
  HeapCount.cpp
  InterpreterTest.cpp
  Main.cpp
  MemoryTest.cpp
  NativeRingTest.cpp
  RingTest.cpp
  SharingTest.cpp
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

# Adds a test on the first GPU, with more environment variables.
function(add_amdgpu_test name program)
  offload_add_device_test(${name} ${program} amdgpu)
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT ${ARGN})
endfunction()

add_amdgpu_test(amdgpu-simulated offload-amdgpu-tests OFFLOAD_BATCHING=0)
# A sanitizer's runtime is built for the system's C library, which ROCr 7 does not take.
if(EXISTS "${OFFLOAD_ROCR_7}/lib" AND NOT OFFLOAD_SANITIZE)
  add_amdgpu_test(amdgpu-simulated-rocr-7 offload-amdgpu-tests FAKE_KFD_ROCR=7 OFFLOAD_BATCHING=0)
  foreach(program conformance extension-tests)
    add_amdgpu_test(amdgpu-${program}-rocr-7 offload-${program} FAKE_KFD_ROCR=7 FAKE_KFD_SHARING=hmm)
  endforeach()
endif()
if(NOT OFFLOAD_SANITIZE)
  foreach(program conformance extension-tests)
    add_amdgpu_test(amdgpu-${program}-apu offload-${program} FAKE_KFD_SHARING=apu)
  endforeach()
endif()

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
set(for --target=amdgcn-amd-amdhsa -mcpu=)
function(add_clang_image file source)
  add_custom_command(OUTPUT "${images}/${file}"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${images}"
    COMMAND "${OFFLOAD_CLANG}" -nogpulib -Qunused-arguments ${ARGN}
      "${CMAKE_CURRENT_SOURCE_DIR}/kernels/${source}" -o "${images}/${file}"
    DEPENDS kernels/${source}
    VERBATIM)
  set(made ${made} "${images}/${file}" PARENT_SCOPE)
endfunction()

macro(add_report name processor version mark)
  add_clang_image(Report-${name}.hsaco Report.c ${for}${processor} -mcode-object-version=${version} -DMARK=${mark}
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

add_clang_image(Handwritten.hsaco Handwritten.s ${for}gfx90a -mcode-object-version=5)
add_clang_image(Machine.hsaco Machine.c ${for}gfx90a -mcode-object-version=5 -std=gnu23 -O2 -nostdlibinc)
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

# HIP without its headers, on AMD's real device library.
find_path(OFFLOAD_ROCM_BITCODE ockl.bc PATHS ENV ROCM_PATH /opt/rocm "/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}"
  PATH_SUFFIXES amdgcn/bitcode)
if(OFFLOAD_ROCM_BITCODE)
  set(hip -x hip --offload-arch=gfx90a --offload-device-only -nogpuinc -mcode-object-version=5 -O2 -w)
  foreach(name opencl ockl oclc_isa_version_90a oclc_wavefrontsize64_on oclc_abi_version_500)
    list(APPEND hip -Xclang -mlink-builtin-bitcode -Xclang "${OFFLOAD_ROCM_BITCODE}/${name}.bc")
  endforeach()
  add_clang_image(Hip.bundle Services.hip ${hip})
  add_clang_image(Hip-buffered.bundle Services.hip ${hip} -DONLY_PRINTF -mprintf-kind=buffered)
  add_clang_image(Hip-grid.bundle Services.hip ${hip} -DONLY_PRINTF -DGRID_SYNC)
  target_sources(offload-amdgpu-tests PRIVATE HipTest.cpp)
else()
  offload_leave_out("the tests of HIP's services" "they need rocm-device-libs")
endif()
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
