add_subdirectory(common)
add_subdirectory(cuda)
add_subdirectory(host)

# What Plugins.cpp needs: each plugin that could be built.
add_library(offload_plugins INTERFACE)
target_link_libraries(offload_plugins INTERFACE offload_plugin_host)
if(TARGET offload_plugin_cuda)
  target_link_libraries(offload_plugins INTERFACE offload_plugin_cuda)
  target_compile_definitions(offload_plugins INTERFACE OFFLOAD_HAS_CUDA)
endif()
