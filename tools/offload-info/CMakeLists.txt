add_executable(offload-info Main.cpp)
target_link_libraries(offload-info PRIVATE Offload::offload offload_llvm)
