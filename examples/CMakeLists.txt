offload_add_kernels(heat_kernel SOURCE heat_kernel.c TARGETS host compute_70 amdgpu spirv64)

function(add_heat_example name)
  add_executable(${name} ${name}.c)
  set_target_properties(${name} PROPERTIES C_STANDARD 99 RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  target_link_libraries(${name} PRIVATE Offload::offload m ${ARGN})
  add_dependencies(${name} heat_kernel)
endfunction()

add_heat_example(heat)

find_package(MPI QUIET COMPONENTS C)
if(MPI_C_FOUND)
  add_heat_example(heat_mpi MPI::MPI_C)
else()
  offload_leave_out("the MPI example" "MPI was not found; install libmpich-dev")
endif()
