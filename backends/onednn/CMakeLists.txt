if(NOT ASSAY_ONEDNN)
  return()
endif()

find_package(dnnl CONFIG QUIET)
if(NOT dnnl_FOUND OR dnnl_VERSION VERSION_LESS 2.6)
  message(STATUS "oneDNN 2.6 or later was not found, so the onednn backend is left out (install libdnnl-dev)")
  return()
endif()

assay_library(assay_onednn)
target_link_libraries(assay_onednn PUBLIC assay_engine PRIVATE DNNL::dnnl)
# A oneDNN under another prefix, such as conda-forge's, needs the newer C++ runtime that lies beside it.
get_target_property(dnnl_library DNNL::dnnl LOCATION)
cmake_path(GET dnnl_library PARENT_PATH dnnl_folder)
target_link_directories(assay_onednn INTERFACE ${dnnl_folder})
if(DNNL_CPU_THREADING_RUNTIME STREQUAL "OMP")
  target_link_libraries(assay_onednn PRIVATE gomp)
endif()

assay_tests(onednn_tests assay_onednn assay_reference)
