find_package(GTest REQUIRED)

set(OFFLOAD_TEST_FOLDER "${PROJECT_BINARY_DIR}/tests")

add_subdirectory(../device_code/tests device_code)
add_subdirectory(support)
add_subdirectory(simulators)
add_subdirectory(conformance)
add_subdirectory(core)
add_subdirectory(cuda)
add_subdirectory(host)
add_subdirectory(compat)
add_subdirectory(tools)
add_subdirectory(install)
