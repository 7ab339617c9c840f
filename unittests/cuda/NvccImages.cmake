# Builds one kernel with nvcc, in each form that the plugin takes or must refuse.

find_program(OFFLOAD_NVCC nvcc HINTS "${OFFLOAD_CUDA_INCLUDE_DIR}/../bin" DOC "For the tests of nvcc's images")
if(NOT OFFLOAD_NVCC)
  offload_leave_out("the tests of nvcc's images" "nvcc was not found")
  return()
endif()
execute_process(COMMAND "${OFFLOAD_NVCC}" --version OUTPUT_VARIABLE nvcc_banner COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "release ([0-9]+)\\.([0-9]+)" nvcc_banner "${nvcc_banner}")
math(EXPR nvcc_version "${CMAKE_MATCH_1} * 1000 + ${CMAKE_MATCH_2}")

# The fake driver runs Nvcc.ptx in place of any image whose name starts the same way.
set(nvcc_ptx "${OFFLOAD_TEST_FOLDER}/images/Nvcc.ptx")
set(nvcc_images "")
macro(add_nvcc_image suffix source)
  set(image "${OFFLOAD_TEST_FOLDER}/images/Nvcc.${suffix}")
  add_custom_command(OUTPUT "${image}"
    COMMAND "${OFFLOAD_NVCC}" --allow-unsupported-compiler ${ARGN} "${source}" -o "${image}"
    DEPENDS "${source}" VERBATIM)
  list(APPEND nvcc_images "${image}")
endmacro()

add_nvcc_image(ptx "${PROJECT_SOURCE_DIR}/device_code/tests/Nvcc.cu" -ptx -arch=compute_80)
set(architectures sm_80 sm_90 sm_90a)
set(fatbin -fatbin -arch=compute_80 -code=sm_80,sm_90,compute_80)
if(nvcc_version GREATER_EQUAL 12008)
  list(APPEND architectures sm_100)
  add_nvcc_image(lz4.fatbin "${nvcc_ptx}" ${fatbin} -Xfatbin=-compress-all -compress-mode=speed)
endif()
foreach(architecture IN LISTS architectures)
  add_nvcc_image(${architecture}.cubin "${nvcc_ptx}" -cubin -arch=${architecture})
endforeach()
add_nvcc_image(plain.fatbin "${nvcc_ptx}" ${fatbin} -no-compress)
add_nvcc_image(compressed.fatbin "${nvcc_ptx}" ${fatbin} -Xfatbin=-compress-all)
add_nvcc_image(text.fatbin "${nvcc_ptx}" -fatbin -arch=compute_80 -code=compute_80)
add_nvcc_image(sm_80.fatbin "${nvcc_ptx}" -fatbin -arch=compute_80 -code=sm_80)

add_custom_target(nvcc_images DEPENDS ${nvcc_images})
install(FILES ${nvcc_images} DESTINATION tests/images COMPONENT gpu-bundle EXCLUDE_FROM_ALL)
