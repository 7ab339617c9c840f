offload_add_component(offload_support
  BackgroundWork.cpp
  Cores.cpp
  Error.cpp
  KernelPrintf.cpp
  Mutex.cpp
  Polling.cpp
  Settings.cpp
  Strides.cpp
  VendorLibrary.cpp
  Waiting.cpp
  WorkerPool.cpp)
target_include_directories(offload_support PUBLIC "${PROJECT_SOURCE_DIR}")
if(OFFLOAD_SANITIZE)
  target_compile_definitions(offload_support PUBLIC OFFLOAD_CHECKS)
else()
  target_compile_definitions(offload_support PUBLIC $<$<CONFIG:Debug>:OFFLOAD_CHECKS>)
endif()
