# OpenMP programs, which are built for upstream's runtime and then run on that and on ours.

if(NOT TARGET offload_openmp)
  return()
endif()
if(NOT EXISTS "${OFFLOAD_LLVM_LIBDIR}/libomptarget.so" OR NOT EXISTS "${OFFLOAD_LLVM_LIBDIR}/libomp.so"
   OR NOT EXISTS "${OFFLOAD_LLVM_BINDIR}/clang-linker-wrapper")
  offload_leave_out("the OpenMP tests" "they need libomp-22-dev, liboffload-22-dev and clang-tools-22")
  return()
endif()
if(OFFLOAD_SANITIZE AND NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  offload_leave_out("the OpenMP tests" "clang's programs cannot load another compiler's sanitizers")
  return()
endif()

set(OFFLOAD_UPSTREAM_19 "${PROJECT_BINARY_DIR}/upstream/llvm-19/usr/lib/llvm-19" CACHE PATH
  "An install of clang 19 with its libomp and libomptarget")

set(case_sources Cases.c Execution.c Mapping.c Objects.cpp Processes.c Routines.c Structs.c Threads.c)

# add_program(<file> SOURCES <source>... [OPTIONS <link option>...] [DEPENDS <target>...])
# Uses the caller's clang, flags and folder, and adds to its outputs. Only the runtime is sanitized.
function(add_program file)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;OPTIONS;DEPENDS")
  set(objects "")
  foreach(source ${arg_SOURCES})
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source STEM stem)
    set(object "${folder}/${stem}.o")
    list(APPEND objects "${object}")
    if(NOT object IN_LIST outputs)
      list(APPEND outputs "${object}")
      add_custom_command(OUTPUT "${object}" DEPENDS "${source}" Cases.h VERBATIM
        COMMAND "${clang}" ${flags} -fopenmp-version=51 -fopenmp-extensions -fPIC -fno-exceptions -gline-tables-only
          "-I${PROJECT_SOURCE_DIR}/include/offload" "-I${PROJECT_BINARY_DIR}/generated/include/offload"
          -c "${source}" -o "${object}")
    endif()
  endforeach()
  set(link COMMAND "${clang}" ${flags} ${objects})
  if(OFFLOAD_SANITIZE AND NOT "-shared" IN_LIST arg_OPTIONS)
    # In one step, clang would link the sanitizer's runtime into the image too.
    list(APPEND link -r -Xoffload-linker "${upstream}/libomp.so" -o ${file}.whole.o
      COMMAND "${clang}" --driver-mode=g++ -fopenmp -fsanitize=${OFFLOAD_SANITIZE} ${file}.whole.o -lomptarget)
  endif()
  set(keep_ptx "")
  if("-DFOR_GPU" IN_LIST flags)
    # The fake driver runs the PTX that lies beside a copy of the cubin.
    set(keep_ptx -Wl,--save-temps
      COMMAND "${CMAKE_COMMAND}" -E rename ${file}.nvptx64.sm_90.img ${file}.cubin
      COMMAND "${CMAKE_COMMAND}" -E rename ${file}.nvptx64-nvidia-cuda.sm_90.s ${file}.ptx)
  endif()
  add_custom_command(OUTPUT "${folder}/${file}" DEPENDS ${objects} ${arg_DEPENDS} WORKING_DIRECTORY "${folder}" VERBATIM
    ${link} "-L${upstream}" ${arg_OPTIONS} -o ${file} ${keep_ptx})
  set(outputs ${outputs} "${folder}/${file}" PARENT_SCOPE)
endfunction()

function(add_openmp_tests generation clang upstream)
  set(folder "${OFFLOAD_TEST_FOLDER}/openmp-${generation}")
  file(MAKE_DIRECTORY "${folder}")
  set(flags -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu)
  set(outputs "")
  set(cases OnOurs)
  if(NOT OFFLOAD_SANITIZE)
    # Upstream's library cannot run beside a sanitizer.
    list(APPEND cases OnBoth)
    add_program(unified SOURCES Cases.c Unified.c)
    add_program(saxpy SOURCES "${PROJECT_SOURCE_DIR}/examples/openmp_saxpy.c")
  endif()
  add_program(cases SOURCES ${case_sources})
  add_program(library.so SOURCES Library.c OPTIONS -shared)
  add_program(together SOURCES Cases.c Together.c DEPENDS offload
    OPTIONS "$<TARGET_LINKER_FILE:offload>" "-Wl,-rpath,$<TARGET_FILE_DIR:offload>")
  add_custom_target(openmp-${generation}-programs ALL DEPENDS ${outputs})
  add_dependencies(openmp-${generation}-programs omptarget-${generation} offload-llvm-22)

  offload_add_script_test(openmp-${generation}-host test_openmp.py LABELS openmp host CASES ${cases}
    SETTINGS GENERATION=${generation} "PROGRAMS=${folder}" "UPSTREAM=${upstream}" "SANITIZE=${OFFLOAD_SANITIZE}"
      "DROP_IN=$<TARGET_FILE_DIR:omptarget-${generation}>" "API_DROP_IN=$<TARGET_FILE:offload-llvm-22>")
endfunction()

function(add_openmp_tests_on_fake_gpu clang upstream)
  get_filename_component(toolkit "${OFFLOAD_PTXAS}/../.." ABSOLUTE)
  if(NOT TARGET fake_cuda OR NOT TARGET offload_plugin_cuda OR NOT EXISTS "${toolkit}/bin/nvlink"
     OR NOT EXISTS "${toolkit}/include/cuda.h" OR NOT EXISTS "${toolkit}/nvvm/libdevice/libdevice.10.bc")
    offload_leave_out("the OpenMP tests on the fake GPU" "they need nvlink and libdevice")
    return()
  endif()
  set(folder "${OFFLOAD_TEST_FOLDER}/openmp-19-cuda")
  file(MAKE_DIRECTORY "${folder}")
  set(flags -O2 -fopenmp --offload-arch=sm_90 -foffload-lto -nocudainc "--cuda-path=${toolkit}"
    -Wno-unknown-cuda-version -DFOR_GPU)
  set(outputs "")
  add_program(cases SOURCES ${case_sources})
  add_program(library.so SOURCES Library.c OPTIONS -shared)
  add_custom_target(openmp-19-cuda-programs ALL DEPENDS ${outputs})
  add_dependencies(openmp-19-cuda-programs omptarget-19 fake_cuda)
  offload_add_script_test(openmp-19-cuda test_openmp.py LABELS openmp cuda CASES OnFakeGPU
    SETTINGS "PROGRAMS=${folder}" "UPSTREAM=${upstream}" "DROP_IN=$<TARGET_FILE_DIR:omptarget-19>"
      "LAUNCHER=${OFFLOAD_FAKE_CUDA_LAUNCHER}")
endfunction()

add_openmp_tests(22 "${OFFLOAD_CLANG}" "${OFFLOAD_LLVM_LIBDIR}")
# The drop-ins differ in one small function, so the sanitizers need only one.
if(NOT OFFLOAD_SANITIZE)
  if(EXISTS "${OFFLOAD_UPSTREAM_19}/bin/clang")
    add_openmp_tests(19 "${OFFLOAD_UPSTREAM_19}/bin/clang" "${OFFLOAD_UPSTREAM_19}/lib")
    add_openmp_tests_on_fake_gpu("${OFFLOAD_UPSTREAM_19}/bin/clang" "${OFFLOAD_UPSTREAM_19}/lib")
  else()
    offload_leave_out("the OpenMP tests with clang 19" "it is not in ${OFFLOAD_UPSTREAM_19}")
  endif()
endif()
