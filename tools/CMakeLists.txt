add_subdirectory(offload-compile)
add_subdirectory("${PROJECT_SOURCE_DIR}/compiler/module" "${PROJECT_BINARY_DIR}/compiler-module")
add_subdirectory(offload-info)
add_subdirectory(offload-bench)
