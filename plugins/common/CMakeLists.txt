offload_add_component(offload_plugin_common
  Bitcode.cpp
  Cores.cpp
  ELFImage.cpp
  Error.cpp
  FillPlan.cpp
  ImageContainer.cpp
  ParamRecords.cpp
  PluginInterface.cpp
  Settings.cpp
  StridedCopyPlan.cpp
  Strides.cpp
  VendorLibrary.cpp
  Waiting.cpp
  WorkerPool.cpp)
target_include_directories(offload_plugin_common PUBLIC "${PROJECT_SOURCE_DIR}/plugins")
