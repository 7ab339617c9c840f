find_package(GTest REQUIRED)

add_subdirectory(simulators)
add_subdirectory(conformance)
add_subdirectory(core)
add_subdirectory(cuda)
add_subdirectory(host)
add_subdirectory(tools)
add_subdirectory(install)
