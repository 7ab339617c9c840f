# offload-report, with the tests that it runs.

configure_file(offload-report.in offload-report @ONLY)

set(tests "${CMAKE_INSTALL_LIBDIR}/offload/tests")
get_property(images GLOBAL PROPERTY OFFLOAD_CONFORMANCE_IMAGES)
get_property(kernels GLOBAL PROPERTY OFFLOAD_CONFORMANCE_KERNELS)
foreach(component "" "COMPONENT;gpu-bundle;EXCLUDE_FROM_ALL")
  install(PROGRAMS "${CMAKE_CURRENT_BINARY_DIR}/offload-report" TYPE BIN ${component})
  install(TARGETS offload-conformance offload-extension-tests DESTINATION "${tests}" ${component})
  install(FILES ${images} DESTINATION "${tests}/images" ${component})
  install(FILES ${kernels} DESTINATION "${tests}/kernels" ${component})
endforeach()
