add_subdirectory(custom/config)

if(ASSAY_OPENCL)
  find_package(OpenCL)
  find_path(OpenCL_BINDINGS_DIR CL/opencl.hpp HINTS ${OpenCL_INCLUDE_DIRS})
endif()
if(NOT ASSAY_OPENCL OR NOT OpenCL_FOUND OR NOT OpenCL_BINDINGS_DIR)
  return()
endif()

assay_library(assay_opencl EXCLUDE ^custom/config/)
assay_embed(assay_opencl HEADER backends/opencl/device/program.h FUNCTION assay::opencl::embedded_source LINE_MARKS
  GLOB kernels/* examples/*)
target_include_directories(assay_opencl SYSTEM PRIVATE ${OpenCL_BINDINGS_DIR})
target_link_libraries(assay_opencl PUBLIC assay_engine assay_layer_config PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})

assay_tests(opencl_tests assay_opencl assay_reference)
