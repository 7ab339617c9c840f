add_subdirectory(offload-compile)
add_subdirectory(offload-info)
add_subdirectory(offload-bench)
