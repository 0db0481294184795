# find_package(Assay) gives the command as Assay::assay, the header Assay::plugin, and assay_add_tests().
# Where C++ is enabled and their dependencies are installed, it also gives Assay::engine, Assay::reference and
# Assay::serve. COMPONENTS engine demands those.
include(${CMAKE_CURRENT_LIST_DIR}/AssayTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/AssayTests.cmake)

set(Assay_engine_FOUND FALSE)
if(CMAKE_CXX_COMPILER_LOADED)
  find_package(fmt QUIET)
  find_package(Protobuf QUIET)
  if(fmt_FOUND AND Protobuf_FOUND)
    find_package(ONNX QUIET)
  endif()
  if(fmt_FOUND AND Protobuf_FOUND AND ONNX_FOUND)
    include(${CMAKE_CURRENT_LIST_DIR}/AssayEngineTargets.cmake)
    set(Assay_engine_FOUND TRUE)
  endif()
endif()

foreach(assay_component IN LISTS Assay_FIND_COMPONENTS)
  if(Assay_FIND_REQUIRED_${assay_component} AND NOT Assay_${assay_component}_FOUND)
    set(Assay_FOUND FALSE)
    string(CONCAT Assay_NOT_FOUND_MESSAGE "The component '${assay_component}' is not available. The only one is "
      "'engine', which needs the language CXX and the packages libfmt-dev, libprotobuf-dev and libonnx-dev.")
  endif()
endforeach()
