# A stand-in for AMD's kernel driver and GPUs, below the real ROCr. docs/amdgpu.md describes it.

find_file(OFFLOAD_HSA_LIBRARY libhsa-runtime64.so.1 HINTS "${OFFLOAD_HSA_INCLUDE_DIR}/.."
  PATH_SUFFIXES lib lib64 lib/${CMAKE_LIBRARY_ARCHITECTURE} NO_DEFAULT_PATH NO_CACHE)
find_library(OFFLOAD_LLVM_LIBRARY NAMES LLVM-22 LLVM HINTS "${OFFLOAD_LLVM_LIBDIR}" NO_DEFAULT_PATH
  DOC "LLVM 22 as a shared library")
if(NOT OFFLOAD_HSA_INCLUDE_DIR OR NOT OFFLOAD_HSA_LIBRARY OR NOT OFFLOAD_LLVM_LIBRARY)
  offload_leave_out("the simulated AMD GPUs" "ROCr or libLLVM was not found; set OFFLOAD_HSA_INCLUDE_DIR")
  return()
endif()

set(folder "${PROJECT_BINARY_DIR}/simulators/amdgpu")

# <linux/kfd_ioctl.h> includes a header that Debian has elsewhere, only for its integer types.
file(CONFIGURE OUTPUT include/drm/drm.h CONTENT "#include <linux/types.h>\n")

add_library(fake_amdgpu SHARED
  AddressSpace.cpp
  Complaints.cpp
  ComputeEngine.cpp
  CopyEngine.cpp
  Driver.cpp
  Engine.cpp
  Events.cpp
  Interpose.cpp
  PacketRules.cpp
  Tool.cpp
  Topology.cpp
  isa/Arithmetic.cpp
  isa/ArithmeticDecoder.cpp
  isa/Assembly.cpp
  isa/Control.cpp
  isa/Decoder.cpp
  isa/Dispatch.cpp
  isa/FloatOperations.cpp
  isa/Floats.cpp
  isa/IntegerOperations.cpp
  isa/Memory.cpp
  isa/MemoryDecoder.cpp
  isa/OperationTable.cpp)
set_target_properties(fake_amdgpu PROPERTIES OUTPUT_NAME fake_kfd LIBRARY_OUTPUT_DIRECTORY "${folder}" UNITY_BUILD ${OFFLOAD_UNITY_BUILD}
  UNITY_BUILD_BATCH_SIZE 0 LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_source_files_properties(Interpose.cpp isa/FloatOperations.cpp isa/IntegerOperations.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(fake_amdgpu PRIVATE .)
target_include_directories(fake_amdgpu SYSTEM PRIVATE
  "${CMAKE_CURRENT_BINARY_DIR}/include" "${OFFLOAD_HSA_INCLUDE_DIR}" "${OFFLOAD_LLVM_INCLUDEDIR}")
target_compile_definitions(fake_amdgpu PRIVATE "FAKE_KFD_LLVM=\"${OFFLOAD_LLVM_LIBRARY}\"")
# It is preloaded into programs that have no sanitizer too. A fused multiply-add would change what instructions compute.
target_compile_options(fake_amdgpu PRIVATE -O2 -fno-sanitize=all -ffp-contract=off -fno-semantic-interposition)
target_link_options(fake_amdgpu PRIVATE -fno-sanitize=all "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_libraries(fake_amdgpu PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

file(MAKE_DIRECTORY "${folder}/nodes/0" "${folder}/nodes/1" "${folder}/nodes/2")
# A ROCr outside the system brings its own libraries. Only these take the place of the system's.
cmake_path(GET OFFLOAD_HSA_LIBRARY PARENT_PATH libraries)
foreach(name hsa-runtime64.so.1 hsakmt.so.1 drm.so.2 drm_amdgpu.so.1 elf.so.1 numa.so.1 stdc++.so.6)
  file(REMOVE "${folder}/lib${name}")
  if(EXISTS "${libraries}/lib${name}")
    file(CREATE_LINK "${libraries}/lib${name}" "${folder}/lib${name}" SYMBOLIC)
  endif()
endforeach()
# The name that upstream's liboffload opens.
file(CREATE_LINK libhsa-runtime64.so.1 "${folder}/libhsa-runtime64.so" SYMBOLIC)
set(OFFLOAD_ROCR_7 "" CACHE PATH "A prefix with ROCr 7 and all that it needs, to test on as well")
if(EXISTS "${OFFLOAD_ROCR_7}/lib/libhsa-runtime64.so.1")
  file(CREATE_LINK "${OFFLOAD_ROCR_7}/lib" "${folder}/rocr-7" SYMBOLIC)
else()
  offload_leave_out("the tests on ROCr 7" "set OFFLOAD_ROCR_7")
endif()
foreach(file leaks.txt run threads.txt)
  configure_file(${file} "${folder}/${file}" COPYONLY)
endforeach()
