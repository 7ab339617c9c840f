add_executable(heat heat.c)
set_target_properties(heat PROPERTIES C_STANDARD 99 RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(heat PRIVATE Offload::offload m)

offload_add_kernels(heat_kernel SOURCE heat_kernel.c TARGETS host compute_70 amdgpu spirv64)
add_dependencies(heat heat_kernel)
