# For find_package(Offload): Offload::offload, Offload::offload-compile and offload_add_kernels().

include("${CMAKE_CURRENT_LIST_DIR}/OffloadTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/OffloadAddKernels.cmake")
