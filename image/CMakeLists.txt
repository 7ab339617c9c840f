find_library(OFFLOAD_ZSTD_LIBRARY libzstd.a REQUIRED DOC "For compressed images, from libzstd-dev")
find_library(OFFLOAD_LZ4_LIBRARY liblz4.a REQUIRED DOC "For compressed fatbins, from liblz4-dev")

offload_add_component(offload_image
  Bitcode.cpp
  Bundle.cpp
  CUDAImage.cpp
  CodeObject.cpp
  CodeObjectMetadata.cpp
  Compression.cpp
  Cubin.cpp
  ELFImage.cpp
  Fatbin.cpp
  Formats.cpp
  HostImage.cpp
  Image.cpp
  ImageContainer.cpp
  IntelImage.cpp
  PTX.cpp
  ParamRecords.cpp
  SPIRVModule.cpp
  SPIRVTypes.cpp
  TargetId.cpp)
set_target_properties(offload_image PROPERTIES UNITY_BUILD ${OFFLOAD_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(offload_image SYSTEM PUBLIC "${OFFLOAD_SPIRV_INCLUDE_DIR}")
target_link_libraries(offload_image PUBLIC offload_support PRIVATE "${OFFLOAD_ZSTD_LIBRARY}" "${OFFLOAD_LZ4_LIBRARY}")
