# Tests of the drop-ins. Upstream's headers and libraries are needed to build most of them, but only the comparisons
# run upstream's code.

set(OFFLOAD_UPSTREAM_22 "${OFFLOAD_LLVM_LIBDIR}/.." CACHE PATH "An install of LLVM 22's liboffload")
set(OFFLOAD_UPSTREAM_23 "${PROJECT_BINARY_DIR}/upstream/llvm-23" CACHE PATH "An install of LLVM 23's liboffload")

add_library(compat_test_main OBJECT Main.cpp)
target_link_libraries(compat_test_main PRIVATE offload_test_support)

offload_add_test_program(drop-in-coexistence-tests CoexistenceTest.cpp)
target_link_libraries(drop-in-coexistence-tests PRIVATE compat_test_main offload_headers)
add_dependencies(drop-in-coexistence-tests offload-llvm-22 offload-llvm-23)
install(TARGETS drop-in-coexistence-tests DESTINATION tests COMPONENT gpu-bundle EXCLUDE_FROM_ALL)
set(no_gpus CUDA_VISIBLE_DEVICES= ROCR_VISIBLE_DEVICES=-1 ZE_AFFINITY_MASK=9999)
add_test(NAME compat-coexistence-host COMMAND drop-in-coexistence-tests)
set_tests_properties(compat-coexistence-host PROPERTIES LABELS "compat;host" ENVIRONMENT "${no_gpus}")

set(has_fake_gpu OFF)
if(TARGET fake_cuda AND TARGET offload_plugin_cuda)
  set(has_fake_gpu ON)
  add_test(NAME compat-coexistence-cuda
    COMMAND "${OFFLOAD_FAKE_CUDA_LAUNCHER}" "$<TARGET_FILE:drop-in-coexistence-tests>")
  set_tests_properties(compat-coexistence-cuda PROPERTIES LABELS "compat;cuda")
endif()

# Upstream's libraries cannot run beside a sanitizer, and take only cubins.
set(compares OFF)
if(has_fake_gpu AND OFFLOAD_PTXAS AND NOT OFFLOAD_SANITIZE)
  set(compares ON)
  foreach(name Basic Globals)
    offload_add_test_image(${name}.cubin SOURCE "${PROJECT_SOURCE_DIR}/device_code/tests/${name}.cpp"
      TARGETS sm_90 FORMAT cubin)
  endforeach()
endif()

foreach(generation 22 23)
  set(upstream "${OFFLOAD_UPSTREAM_${generation}}")
  set(library "${upstream}/lib/libLLVMOffload.so.${generation}.1")
  if(NOT EXISTS "${library}" OR NOT EXISTS "${upstream}/include/offload/OffloadAPI.h")
    offload_leave_out("the tests of the drop-in for LLVM ${generation}" "its liboffload is not in ${upstream}")
    continue()
  endif()
  add_library(upstream_${generation} INTERFACE)
  target_include_directories(upstream_${generation} SYSTEM INTERFACE "${upstream}/include/offload")
  target_compile_definitions(upstream_${generation} INTERFACE LLVM_GENERATION=${generation})
  target_link_libraries(upstream_${generation} INTERFACE "${library}")
  # It may be of a newer system than this one.
  target_link_options(upstream_${generation} INTERFACE LINKER:--allow-shlib-undefined)
  set(drop_in "$<TARGET_FILE_DIR:offload-llvm-${generation}>")

  set(client llvm-${generation}-client-tests)
  offload_add_test_program(${client} ClientTest.cpp)
  target_link_libraries(${client} PRIVATE compat_test_main upstream_${generation})
  set_target_properties(${client} PROPERTIES SKIP_BUILD_RPATH ON INSTALL_RPATH "")
  add_dependencies(${client} offload-llvm-${generation} HostPlain)
  install(TARGETS ${client} DESTINATION tests COMPONENT gpu-bundle EXCLUDE_FROM_ALL)

  add_test(NAME compat-${generation}-host COMMAND ${client} --gtest_filter=Host/*)
  set_tests_properties(compat-${generation}-host PROPERTIES LABELS "compat;host"
    ENVIRONMENT "LD_LIBRARY_PATH=${drop_in};${no_gpus}")
  if(has_fake_gpu)
    add_test(NAME compat-${generation}-cuda
      COMMAND "${OFFLOAD_FAKE_CUDA_LAUNCHER}" "$<TARGET_FILE:${client}>" --gtest_filter=Cuda/*)
    set_tests_properties(compat-${generation}-cuda PROPERTIES LABELS "compat;cuda"
      ENVIRONMENT "LD_LIBRARY_PATH=${drop_in}")
  endif()

  if(compares)
    set(answers llvm-${generation}-answers)
    add_executable(${answers} Answers.cpp)
    set_target_properties(${answers} PROPERTIES SKIP_BUILD_RPATH ON
      RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
    target_compile_options(${answers} PRIVATE -O0)
    target_link_libraries(${answers} PRIVATE upstream_${generation})
    offload_add_script_test(compat-${generation}-upstream test_upstream.py LABELS compat cuda
      SETTINGS GENERATION=${generation} "UPSTREAM=${upstream}" "DROP_IN=$<TARGET_FILE:offload-llvm-${generation}>"
        "ANSWERS=$<TARGET_FILE:${answers}>" "IMAGES=${OFFLOAD_TEST_FOLDER}/images"
        "LAUNCHER=${OFFLOAD_FAKE_CUDA_LAUNCHER}" "BENCH=$<TARGET_FILE:offload-bench>")
  endif()
endforeach()
