find_package(nlohmann_json REQUIRED)
target_link_libraries(assay_conformance PRIVATE nlohmann_json::nlohmann_json)

# Faults are planted in copies of these.
file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/backends/opencl/examples/*)
foreach(example IN LISTS examples)
  cmake_path(GET example FILENAME name)
  configure_file(${example} ${PROJECT_BINARY_DIR}/share/assay/examples/${name} COPYONLY)
endforeach()
