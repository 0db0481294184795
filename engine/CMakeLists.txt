find_package(fmt REQUIRED)
find_package(Protobuf REQUIRED)  # ONNX's own config does not look for it.
find_package(ONNX REQUIRED)

assay_library(assay_engine)
target_link_libraries(assay_engine PUBLIC fmt::fmt PRIVATE onnx_proto)
target_compile_definitions(assay_engine PRIVATE ASSAY_VERSION="${PROJECT_VERSION}")

if(ASSAY_TESTS)
  find_package(rapidcheck REQUIRED)
  # The engine holds no arithmetic, so its tests borrow the reference backend.
  assay_tests(engine_tests assay_engine assay_reference rapidcheck)
endif()
