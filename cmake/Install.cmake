# What an install holds. Every path in it is relative, so it can be moved.

include(CMakePackageConfigHelpers)

foreach(kind bindir libdir includedir)
  string(TOUPPER ${kind} upper)
  file(RELATIVE_PATH relative_${kind} "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_${upper}}")
endforeach()

file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set(runtime_tools offload-info offload-bench)
set_target_properties(${runtime_tools} PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
install(TARGETS ${runtime_tools})
install(TARGETS offload-start-probe DESTINATION "${CMAKE_INSTALL_LIBDIR}/offload")
install(TARGETS offload offload_headers EXPORT OffloadTargets)
foreach(generation 22 23)
  set(folder "${CMAKE_INSTALL_LIBDIR}/offload/llvm-${generation}")
  install(TARGETS offload-llvm-${generation} LIBRARY DESTINATION "${folder}")
  install(TARGETS offload-llvm-${generation} LIBRARY DESTINATION "${folder}" COMPONENT gpu-bundle EXCLUDE_FROM_ALL)
endforeach()
if(TARGET offload-compile)
  install(TARGETS offload-compile EXPORT OffloadTargets)
endif()

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/Offload")
install(EXPORT OffloadTargets NAMESPACE Offload:: DESTINATION "${package_folder}")
write_basic_package_version_file(OffloadConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/OffloadConfig.cmake cmake/OffloadAddKernels.cmake "${PROJECT_BINARY_DIR}/OffloadConfigVersion.cmake"
  DESTINATION "${package_folder}")

set(pkgconfig_to_prefix "${CMAKE_INSTALL_PREFIX}")
cmake_path(RELATIVE_PATH pkgconfig_to_prefix BASE_DIRECTORY "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig")
configure_file(cmake/offload.pc.in offload.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/offload.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
install(FILES LICENSE TYPE DOC)

# The component gpu-bundle is what `tools/dev gpu-bundle` packs. The tests add themselves to it.
set(in_bundle COMPONENT gpu-bundle EXCLUDE_FROM_ALL)
install(TARGETS offload ${runtime_tools} LIBRARY ${in_bundle} NAMELINK_SKIP RUNTIME ${in_bundle})
install(TARGETS offload-start-probe DESTINATION "${CMAKE_INSTALL_LIBDIR}/offload" ${in_bundle})
install(PROGRAMS tools/dev.d/run-tests DESTINATION . ${in_bundle})
if(TARGET heat)
  set_target_properties(heat PROPERTIES INSTALL_RPATH "$ORIGIN/../${relative_libdir}")
  install(TARGETS heat DESTINATION examples ${in_bundle})
  install(PROGRAMS examples/torch_stream.py DESTINATION examples ${in_bundle})
  install(FILES "$<TARGET_PROPERTY:heat_kernel,OFFLOAD_IMAGE>" DESTINATION examples ${in_bundle})
endif()
