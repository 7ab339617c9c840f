add_executable(offload-info Devices.cpp Kernels.cpp Main.cpp)
target_link_libraries(offload-info PRIVATE Offload::offload offload_llvm)
