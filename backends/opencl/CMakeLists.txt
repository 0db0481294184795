add_subdirectory(custom/config)

if(ASSAY_OPENCL)
  find_package(OpenCL)
  find_path(OpenCL_BINDINGS_DIR CL/opencl.hpp HINTS ${OpenCL_INCLUDE_DIRS})
endif()
if(NOT ASSAY_OPENCL OR NOT OpenCL_FOUND OR NOT OpenCL_BINDINGS_DIR)
  return()
endif()

file(GLOB kernel_files CONFIGURE_DEPENDS kernels/* examples/*)
add_custom_command(
  OUTPUT sources.cpp
  COMMAND ${CMAKE_COMMAND} "-DFILES=${kernel_files}" -DOUTPUT=sources.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/Embed.cmake
  DEPENDS ${kernel_files} Embed.cmake
  COMMENT "Embedding the OpenCL kernels"
  VERBATIM)

assay_library(assay_opencl EXCLUDE ^custom/config/)
target_sources(assay_opencl PRIVATE sources.cpp)
target_include_directories(assay_opencl SYSTEM PRIVATE ${OpenCL_BINDINGS_DIR})
target_link_libraries(assay_opencl PUBLIC assay_engine assay_layer_config PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})

assay_tests(opencl_tests assay_opencl assay_reference)
