# A strict stand-in for NVIDIA's driver. docs/testing.md describes it.

set(folder "${PROJECT_BINARY_DIR}/simulators/cuda")

add_library(fake_cuda_headers INTERFACE)
target_include_directories(fake_cuda_headers INTERFACE .)
target_include_directories(fake_cuda_headers SYSTEM INTERFACE "${OFFLOAD_CUDA_INCLUDE_DIR}")

# The interpreter's inner loops touch only their own registers, so sanitizers have nothing to find there and would make
# them ten times slower. Kernels' memory accesses are checked.
add_library(fake_cuda_warps OBJECT
  ptx/Block.cpp
  ptx/Calls.cpp
  ptx/Convergence.cpp
  ptx/FloatOperations.cpp
  ptx/Floats.cpp
  ptx/IntegerOperations.cpp
  ptx/Interpreter.cpp
  ptx/Meetings.cpp
  ptx/Operations.cpp
  ptx/Warp.cpp)
set_target_properties(fake_cuda_warps PROPERTIES UNITY_BUILD ${OFFLOAD_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
# A fused multiply-add would change what instructions compute.
target_compile_options(fake_cuda_warps PRIVATE -O2 -fno-sanitize=all -ffp-contract=off -fno-semantic-interposition)
target_link_libraries(fake_cuda_warps PRIVATE fake_cuda_headers)

add_library(fake_cuda SHARED
  AddressSpace.cpp
  Containers.cpp
  Driver.cpp
  Gpu.cpp
  ImageLookup.cpp
  api/Call.cpp
  api/Captures.cpp
  api/Contexts.cpp
  api/Control.cpp
  api/Copies.cpp
  api/Devices.cpp
  api/Graphs.cpp
  api/Launches.cpp
  api/Memory.cpp
  api/Modules.cpp
  api/Results.cpp
  api/Streams.cpp
  api/Versions.cpp
  api/VirtualMemory.cpp
  ptx/BodyParser.cpp
  ptx/CallGraph.cpp
  ptx/CodeOrder.cpp
  ptx/Decoder.cpp
  ptx/Lexer.cpp
  ptx/MemoryAccess.cpp
  ptx/Parser.cpp
  ptx/Symbols.cpp
  ptx/SystemCalls.cpp)
set_target_properties(fake_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${folder}"
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_libraries(fake_cuda PUBLIC fake_cuda_headers PRIVATE fake_cuda_warps Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(fake_cuda PROPERTIES UNITY_BUILD ${OFFLOAD_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
# Its threads and exit handlers must survive dlclose.
target_link_options(fake_cuda PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:-z,nodelete LINKER:-Bsymbolic)

configure_file(run "${folder}/run" COPYONLY)
set(OFFLOAD_FAKE_CUDA_LAUNCHER "${folder}/run" CACHE INTERNAL "Runs a command on the fake CUDA driver")

add_subdirectory(tests)
