# What `cmake --install` and `cpack` give. The folders are fixed, since the programs find their data from where they are.
include(CMakePackageConfigHelpers)
set(package_sources ${CMAKE_CURRENT_LIST_DIR}/package)
set(package_folder lib/cmake/Assay)

# The same names and function serve a project that holds Assay through FetchContent or add_subdirectory.
include(${package_sources}/AssayTests.cmake)
add_executable(Assay::assay ALIAS assay)
foreach(library plugin engine reference serve)
  add_library(Assay::${library} ALIAS assay_${library})
  set_target_properties(assay_${library} PROPERTIES EXPORT_NAME ${library})
endforeach()
target_compile_features(assay_engine INTERFACE cxx_std_20)
target_include_directories(assay_serve INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include/assay_worker_core>)

set_target_properties(assay assay-worker PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS assay assay-worker assay_plugin EXPORT AssayTargets RUNTIME DESTINATION bin INCLUDES DESTINATION include)
install(FILES backends/plugin/include/assay_plugin.h DESTINATION include)

# Apart, so that a project in C needs none of what these link.
install(TARGETS assay_engine assay_reference assay_serve EXPORT AssayEngineTargets
  ARCHIVE DESTINATION lib INCLUDES DESTINATION include/assay)
file(GLOB public_headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  engine/backend/*.h engine/base/*.h engine/op/*.h engine/ops/*.h engine/tensor/*.h)
list(APPEND public_headers
  engine/graph/builder.h engine/graph/dot.h engine/graph/export.h engine/graph/graph.h engine/graph/import.h
  engine/graph/inference.h engine/graph/order.h engine/model/model.h engine/model/npy.h engine/model/onnx.h
  engine/session/engine_runtime.h engine/session/options.h engine/session/profile.h engine/session/session.h
  backends/reference/reference.h backends/worker/serve.h)
foreach(header IN LISTS public_headers)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES ${header} DESTINATION include/assay/${folder})
endforeach()

# The build lays out adapters and golden cases as an installation has them.
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/assay DESTINATION share PATTERN __pycache__ EXCLUDE)
install(DIRECTORY backends/plugin/example/ DESTINATION share/assay/examples/plugin)
install(DIRECTORY backends/opencl/examples/ DESTINATION share/assay/examples/custom-layers)
install(DIRECTORY reports/schemas DESTINATION share/assay)
install(FILES README.md DESTINATION share/doc/assay)
install(DIRECTORY docs DESTINATION share/doc/assay PATTERN __pycache__ EXCLUDE)

foreach(targets AssayTargets AssayEngineTargets)
  install(EXPORT ${targets} NAMESPACE Assay:: DESTINATION ${package_folder})
endforeach()
write_basic_package_version_file(AssayConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(DIRECTORY ${package_sources}/ DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/AssayConfigVersion.cmake DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_NAME assay)
  set(CPACK_PACKAGE_CONTACT "The Assay project")
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Conformance harness for neural-network inference backends")
  set(CPACK_PACKAGE_DESCRIPTION
    "Finds the layers that a backend computes wrongly, and hands over a small\nONNX case that shows each.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "python3, oclgrind, libfmt-dev, libonnx-dev, libprotobuf-dev")
  include(CPack)
endif()
